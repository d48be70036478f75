"""Training the world model with RLlib."""
