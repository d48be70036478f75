"""The compiled rules of a step, and the state that they work on."""
