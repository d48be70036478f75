"""The folders of training runs, for both learners: settings, checkpoints, resuming and curves."""
