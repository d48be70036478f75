"""`--config FILE`: any flags of a command, kept in a file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import tyro
import yaml

from .terminal import UsageError, complain, parse

MOST_BYTES = 4 * 2**20  # room to exclude a hundred thousand clips

ConfigFile = Annotated[
    Path | None, tyro.conf.arg(help="A YAML or JSON file of settings, by the names of their flags. Flags override it.")
]


def parse_configured(arguments_class: Any, name: str, arguments: list[str], defaults: Mapping[str, Any] = {}) -> Any:
    """For a class with a field `config`. Flags come first, then the file, then `defaults`, then the class's own."""
    given = parse(arguments_class, name, arguments)
    values = {_flag(key): value for key, value in defaults.items()} | (_read(given.config) if given.config else {})
    typed = {_flag(argument.partition("=")[0]) for argument in arguments if argument.startswith("--")}
    extra = [word for flag, value in values.items() if flag not in typed for word in _words(flag, value)]
    try:
        return parse(arguments_class, name, [*arguments, *extra]) if extra else given
    except SystemExit, UsageError:
        if given.config:
            complain(f"in {given.config}:")
        raise


def parse_preset(arguments_class: Any, name: str, arguments: list[str], presets: Mapping[Any, Mapping]) -> Any:
    """For a class that also has a field `preset`, which picks the defaults."""
    given = parse_configured(arguments_class, name, arguments)
    defaults = presets.get(given.preset)
    return parse_configured(arguments_class, name, arguments, defaults) if defaults else given


def _read(path: Path) -> dict[str, object]:
    """Values stay as they were typed, for their flags to read. To YAML, 010 would be 8 and 1:30 would be 90."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise ValueError(f"it is larger than {MOST_BYTES >> 20} MiB")
        text = content.decode(json.detect_encoding(content))
        # JSON may be indented with tabs, which YAML forbids.
        document = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise UsageError(f"{path}: {' '.join(str(error).split())}") from error
    if document is None or document.tag.endswith(":null"):
        return {}
    if not isinstance(document, yaml.MappingNode):
        raise UsageError(f"{path}: expected lines such as `name: value`")
    values: dict[str, object] = {}
    for key, node in document.value:
        place, is_list = f"{path}: line {key.start_mark.line + 1}", isinstance(node, yaml.SequenceNode)
        parts = node.value if is_list else [node]
        if not all(isinstance(part, yaml.ScalarNode) for part in (key, *parts)):
            raise UsageError(f"{place}: expected a flag's name, and a value or a list of values")
        if (flag := _flag(key.value)) in values or flag == "--help":
            raise UsageError(f"{place}: {key.value} is {'given twice' if flag in values else 'not a setting'}")
        values[flag] = [_value(part) for part in parts] if is_list else _value(node)
    return values


def _value(node: yaml.ScalarNode) -> object:
    match node.tag.rpartition(":")[2]:
        case "null":
            return None
        case "bool":
            return node.value.lower() in ("true", "yes", "on")
        case "float":
            return node.value.lower().replace(".inf", "inf")
    return node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # JSON escapes some signs in pairs


def _flag(key: str) -> str:
    return "--" + key.lower().lstrip("-").replace("_", "-")


def _words(flag: str, value: object) -> list[str]:
    """Every switch is off unless it is given."""
    if isinstance(value, bool):
        return [flag] * value
    return [flag, *map(str, value)] if isinstance(value, list | tuple) else [f"{flag}={value}"]
