"""Scoring the safety signal and the planner."""
