"""Policies that need no training. They see the paper's observation and nothing else."""
