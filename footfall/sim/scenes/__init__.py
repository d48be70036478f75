"""Generated episodes: a layout, a crowd and a walker in it, and the map that the walker's camera would give."""
