"""What the simulator refuses. A dataset that cannot be read raises DatasetError instead."""


class SetupError(ValueError):
    """A setting, a policy or a choice of episodes cannot be used."""


class ActionError(ValueError):
    """A batch of actions is misshapen, or is not all finite numbers."""
