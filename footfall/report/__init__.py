"""Pictures of episodes, and the viewer: a static site, whose pages are in `web`."""
