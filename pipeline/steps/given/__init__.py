"""The steps that stand in for others where a video comes with its poses, its lens or its boxes."""
