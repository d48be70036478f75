"""The replay simulator. Importing it registers `Footfall/Replay-v0`, if gymnasium is installed."""

from importlib.util import find_spec

ENV_ID = "Footfall/Replay-v0"

if find_spec("gymnasium"):
    import gymnasium

    gymnasium.register(ENV_ID, f"{__name__}.env:ReplayEnv", vector_entry_point=f"{__name__}.env:ReplayVectorEnv")
