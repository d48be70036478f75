"""Episodes in the formats of other tools. Each module imports its own tool, so none is imported here."""
