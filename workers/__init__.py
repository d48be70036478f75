"""Starting Ray, and ingest on it."""
