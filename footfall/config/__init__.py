"""Settings, the environment of libraries, and users' extensions."""
