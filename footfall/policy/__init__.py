"""Robot policies: their networks, training and files. Only `rllib` needs Ray."""
