"""What rejects a clip, and at which thresholds."""
