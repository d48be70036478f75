"""From what the user names to videos: lists, links and downloads."""
