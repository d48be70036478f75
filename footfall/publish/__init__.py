"""Releases, data cards and exports."""
