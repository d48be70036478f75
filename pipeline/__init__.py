"""From a video to episodes: sources, decoding, the stages that each clip goes through, and the gates."""
