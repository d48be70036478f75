"""How people move: the second rule of a step. In every model they come and go when the recording says."""
