"""The `footfall` command. It reads flags, makes one call, and prints the result."""

import atexit
import gc
import json
import logging
import os
import signal
import sys
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

from footfall import __version__
from footfall.cli.commands import COMMANDS, find_command, list_choices
from footfall.config.display import LOG, notify
from footfall.errors import FootfallError, IncompleteError, RefusedError, SetupError


def main(arguments: Sequence[str] | None = None) -> int:
    """Exits with 0 when all was done, 1 when some input failed, 2 on bad usage, and 130 when it is interrupted."""
    if arguments is None:  # the process is the command's own
        arguments = sys.argv[1:]
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # as schedulers end a job
        os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # or a call after shutdown starts a default Ray
        gc.set_threshold(*gc.get_threshold()[:2], 100)  # or large imports search all objects for garbage many times
        # Python's last search for garbage is a quarter of a short command. Triton reports leaks if it is left out.
        atexit.register(lambda: None if "triton" in sys.modules else gc.freeze())
    if list(arguments) == ["--version"]:
        print(__version__)
        return 0
    name, rest = find_command(arguments)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("footfall: %(message)s"))
    LOG.handlers, LOG.propagate = [handler], False
    try:
        return _run(name, rest) if name in COMMANDS else list_choices(name, rest)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it flushes
        return 0
    except (FootfallError, OSError) as error:
        notify(str(error))
        return 2 if isinstance(error, SetupError | RefusedError) else 1
    finally:
        LOG.handlers, LOG.propagate = [], True


def _run(name: str, arguments: list[str]) -> int:
    function: Any = None
    try:
        from footfall.cli.flags import parse

        function = resolve_name(COMMANDS[name][0])
        keywords, as_json = parse(name, function.call, arguments)
        result = function(**keywords)
        failures = getattr(result, "failures", ())
    except IncompleteError as error:
        result, failures = error.result, [f"failed: {each}" for each in error.failures]
    except KeyboardInterrupt:
        notify("Interrupted." + " The same command carries on from here." * bool(function and function.call.resumes))
        return 130
    if shown := json.dumps(result.to_json()) if as_json else str(result):
        print(shown)
    for failure in () if as_json else failures:
        notify(failure)
    return int(bool(failures))
