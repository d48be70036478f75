"""From walkable masks to the causal map."""
