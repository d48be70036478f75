"""Reading video: containers, decoding, pixels and edits."""
