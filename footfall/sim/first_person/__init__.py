"""A camera on the robot: it draws a map and its people as a street or a building."""
