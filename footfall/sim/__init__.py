"""The replay simulator. Importing it registers `Footfall/Replay-v0`, if gymnasium is installed."""

from contextlib import suppress

ENV_ID = "Footfall/Replay-v0"

with suppress(ModuleNotFoundError):
    import gymnasium

    gymnasium.register(ENV_ID, f"{__name__}.env:ReplayEnv", vector_entry_point=f"{__name__}.env:ReplayVectorEnv")
