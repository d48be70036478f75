"""Networks that find walkable ground."""
