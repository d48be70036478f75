"""From a policy's action to a safe command."""
