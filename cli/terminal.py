"""Arguments in and text out, alike for every command."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path


class UsageError(Exception):
    """The command cannot be carried out as it was given."""


def parse[T](arguments_class: Callable[..., T], name: str, arguments: list[str]) -> T:
    import tyro

    options = (tyro.conf.OmitArgPrefixes, tyro.conf.FlagCreatePairsOff)
    try:
        return tyro.cli(arguments_class, prog=f"footfall {name}", args=arguments, config=options)
    except ValueError as error:  # from a dataclass that checks its own fields
        raise UsageError(str(error)) from error


def prepare_output(flag: str, path: Path | None, suffix: str = "") -> None:
    """Check the name of a file that is to be written, and make its folder, before work that may be long."""
    if path is None:
        return
    if path.is_dir():
        raise UsageError(f"{path} is a folder: name a file")
    if suffix and path.suffix.lower() != suffix:
        raise UsageError(f"{flag} must end in {suffix}, but is {path}")
    path.parent.mkdir(parents=True, exist_ok=True)


def list_choices(usage: str, summaries: Mapping[str, str], given: str) -> int:
    """The answer to a word that names no command, and its exit status: 0 if it asked for help."""
    asked, lines = given in ("-h", "--help"), [f"  {name:9}{summary}" for name, summary in summaries.items()]
    print(f"usage: footfall {usage} [--help]", "", *lines, sep="\n", file=sys.stdout if asked else sys.stderr)
    return 0 if asked else 2


def printable(text: str) -> str:
    """A file's name may hold control codes, which a terminal would obey."""
    if text.isprintable():
        return text
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)


def complain(message: str) -> None:
    print(f"footfall: {printable(message)}", file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never wrapped or cut, so that grep and a pager work on them."""
    lines = [header, *([printable(str(cell)) for cell in row] for row in rows)]
    layout = "  ".join(f"{{:{max(map(len, column))}}}" for column in zip(*lines, strict=True))
    print(*(layout.format(*line).rstrip() for line in lines), sep="\n")
