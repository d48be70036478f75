"""`--config FILE`: any flags of a command, kept in a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import tyro
import yaml

from .terminal import UsageError, complain, parse

ConfigFile = Annotated[
    Path | None, tyro.conf.arg(help="A YAML or JSON file of settings, by the names of their flags. Flags override it.")
]


def parse_configured(arguments_class: Any, name: str, arguments: list[str], defaults: Mapping[str, Any] = {}) -> Any:
    """For a class with a field `config`. Flags come first, then the file, then `defaults`, then the class's own."""
    given = parse(arguments_class, name, arguments)
    values = {_flag(key): value for source in (defaults, _read(given.config)) for key, value in source.items()}
    typed = {_flag(argument.partition("=")[0]) for argument in arguments if argument.startswith("--")}
    extra = [word for flag, value in values.items() if flag not in typed for word in _words(flag, value)]
    try:
        return parse(arguments_class, name, [*arguments, *extra]) if extra else given
    except (SystemExit, UsageError):
        complain(f"in {given.config}:")
        raise


def _read(path: Path | None) -> dict[str, Any]:
    try:
        values = (yaml.safe_load(path.read_bytes()) if path else None) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"{path}: {' '.join(str(error).split())}") from error
    if not isinstance(values, dict):
        raise UsageError(f"{path}: expected lines such as `name: value`")
    return values


def _flag(key: object) -> str:
    return "--" + str(key).lower().lstrip("-").replace("_", "-")


def _words(flag: str, value: object) -> list[str]:
    """Every switch is off unless it is given."""
    if isinstance(value, bool):
        return [flag] * value
    return [flag, *map(str, value)] if isinstance(value, list | tuple) else [f"{flag}={value}"]
