"""From cameras in any units to the episode's world: which way is up, where the ground is, and how long a metre is."""
