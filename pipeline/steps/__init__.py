"""The steps that take a clip from frames to an episode. Each result's type stands beside the step that makes it."""
