"""Which episode each rollout plays, from which start to which goal."""
