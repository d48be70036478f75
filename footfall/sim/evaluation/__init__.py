"""Playing each episode once, and scoring what came of it."""
