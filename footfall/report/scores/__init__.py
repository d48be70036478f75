"""The table of results that compares policies: its numbers, its texts and its figure."""
