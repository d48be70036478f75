"""The camera's path and lens, from corners followed through the clip."""
