"""The networks, and the model that holds them all."""
