"""Reading and writing datasets: files, shards, commits and verification."""
