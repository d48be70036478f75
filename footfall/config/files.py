"""`--config FILE`: any settings of a call, kept in YAML or JSON."""

import json
from keyword import iskeyword
from pathlib import Path

from footfall.config.values import Location
from footfall.errors import SetupError

MOST_BYTES = 4 * 2**20  # room to exclude a hundred thousand clips


def keyword_of(flag: str) -> str:
    name = flag.lower().lstrip("-").replace("-", "_")
    return name + "_" * iskeyword(name)


def read_config(path: Location) -> dict[str, object]:
    """Values stay as they were typed, for their settings to read. To YAML, 010 would be 8 and 1:30 would be 90."""
    import yaml

    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise ValueError(f"it is larger than {MOST_BYTES >> 20} MiB")
        text = content.decode(json.detect_encoding(content))
        # JSON may be indented with tabs, which YAML forbids.
        document = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise SetupError(f"{path}: {' '.join(str(error).split())}") from error
    if document is None or document.tag.endswith(":null"):
        return {}
    if not isinstance(document, yaml.MappingNode):
        raise SetupError(f"{path}: expected lines such as `name: value`")
    values: dict[str, object] = {}
    for key, node in document.value:
        place, is_list = f"{path}: line {key.start_mark.line + 1}", isinstance(node, yaml.SequenceNode)
        parts = node.value if is_list else [node]
        if not all(isinstance(part, yaml.ScalarNode) for part in (key, *parts)):
            raise SetupError(f"{place}: expected a setting's name, and a value or a list of values")
        if (name := keyword_of(key.value)) in values:
            raise SetupError(f"{place}: {key.value} is given twice")
        texts = [_text(part.tag.rpartition(":")[2], part.value) for part in parts]
        values[name] = texts if is_list else texts[0]
    return values


def _text(tag: str, typed: str) -> str | None:
    if tag == "float":
        return typed.lower().replace(".inf", "inf")
    # JSON escapes some signs in pairs.
    return None if tag == "null" else typed.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
