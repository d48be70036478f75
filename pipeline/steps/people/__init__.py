"""People: detected in frames, linked in the image, placed on the ground, and tracked there."""
