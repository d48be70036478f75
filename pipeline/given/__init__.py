"""Reading what the user already has of a video: its camera path, its lens, and boxes round its people."""
