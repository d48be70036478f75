"""Social-WM: a world model that foresees which commands are unsafe."""
