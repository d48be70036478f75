"""Episodes from recordings that other people have already reduced to tracks."""
