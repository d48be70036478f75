"""Changing a dataset: the writer, and what it holds until a commit."""
