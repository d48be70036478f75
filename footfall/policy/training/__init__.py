"""PPO, as a plain loop and on RLlib."""
