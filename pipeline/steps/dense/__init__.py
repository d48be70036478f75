"""The paper's route: the camera, the ground, the map and people's places, all from dense depth."""
