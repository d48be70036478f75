"""What the planner keeps track of on the way to a goal."""
