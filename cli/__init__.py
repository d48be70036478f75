"""The `footfall` command. A command imports its libraries only when it runs, so that `--help` answers at once."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from keyword import iskeyword

from ..workers.environment import keep_quiet
from .extras import advice
from .terminal import UsageError, complain, list_choices

COMMANDS = {
    "ingest": ("ingest", "Turn videos into a dataset of episodes."),
    "judge": ("ingest", "Judge a dataset's clips again under other thresholds."),
    "ls": ("datasets", "List a dataset's clips."),
    "stats": ("datasets", "Sum a dataset up."),
    "verify": ("datasets", "Check every file of a dataset."),
    "import": ("scenes", "Make episodes from recordings of crowds."),
    "generate": ("scenes", "Make episodes from generated scenes."),
    "train": ("train", "Train a robot policy on datasets."),
    "eval": ("evaluate", "Drive a policy through a dataset's episodes, and score it."),
    "wm": ("wm", "Collect for, train and score the world model."),
    "view": ("view", "Look through a dataset, or through rollouts, in a browser."),
    "publish": ("publish", "Make a release of a dataset."),
    "merge": ("publish", "Join and filter datasets."),
    "export": ("export", "Write a policy as ONNX, or episodes in the formats of other tools."),
    "replay": ("replay", "Play a ROS bag to a policy, and see what it would have done."),
    "doctor": ("doctor", "Check that this machine can run a profile."),
    "picture": ("pictures", "Draw clips: a frame beside the map and the tracks."),
    "sample": ("benchmarks", "Render a street walk to try Footfall on."),
    "bench": ("benchmarks", "Measure accuracy and speed."),
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Exits with 0 when all was done, 1 when some input failed, and 2 on bad usage."""
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or [""]
    if name not in COMMANDS:
        return list_choices("COMMAND", {command: summary for command, (_, summary) in COMMANDS.items()}, name)

    from ..schemas import DatasetError, RefusedError

    keep_quiet(local=False)
    # Python's last search for garbage is a quarter of a short command. Triton reports leaks if it is left out.
    atexit.register(lambda: "triton" in sys.modules or gc.freeze())
    try:
        module = import_module(f".{COMMANDS[name][0]}", __name__)
        command: Callable[[list[str]], int] = getattr(module, name + "_" * iskeyword(name))
        return command(rest)
    except ModuleNotFoundError as error:
        if not (message := advice(error, name)):
            raise
        complain(message)
        return 2
    except (UsageError, RefusedError) as error:
        complain(str(error))
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it flushes
        return 0
    except (DatasetError, OSError) as error:
        complain(str(error))
        return 1
    except ValueError as error:
        return _refused_by_simulator(error)
    except KeyboardInterrupt:
        complain("Interrupted. The same command carries on from here.")
        return 130


def _refused_by_simulator(error: ValueError) -> int:
    """The exit status for one of the simulator's errors. Any other is raised again."""
    from ..sim.errors import ActionError, SetupError  # this imports gymnasium, which most commands can do without

    if isinstance(error, SetupError):
        complain(str(error))
        return 2
    if isinstance(error, ActionError):
        complain(f"the policy failed: {error}")
        return 1
    raise error
