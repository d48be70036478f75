"""One writer at a time, on a disk or an object store."""
