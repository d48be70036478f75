"""The accuracy, speed and scale of ingest."""
