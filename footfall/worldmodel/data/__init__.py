"""Collecting transitions, and their files."""
