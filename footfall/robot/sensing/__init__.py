"""From sensors to a map and people's tracks."""
