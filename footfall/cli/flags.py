"""A call's parameters and settings as flags. Values stay text, and only those that were typed are passed on."""

import inspect
import re
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from functools import cache
from types import UnionType
from typing import Any, Literal

from footfall.config.calls import ADDED_THRESHOLD, PRESET_NAMES, REQUIRED, Call, Option
from footfall.config.files import keyword_of, read_config
from footfall.config.values import ReadBy, read, taken_apart


def parse(name: str, call: Call, arguments: list[str]) -> tuple[dict[str, Any], bool]:
    """The call's keywords, and whether to print JSON."""
    arguments = [re.sub(r"^--\w[\w-]*", lambda flag: flag[0].replace("_", "-"), word) for word in arguments]
    early = ArgumentParser(f"footfall {name}", add_help=False, allow_abbrev=False, argument_default=SUPPRESS)
    for each in ("config", *PRESET_NAMES):
        early.add_argument(f"--{each}")
    chosen = vars(early.parse_known_args(arguments)[0])
    chosen = (read_config(chosen["config"]) if "config" in chosen else {}) | chosen

    parser = ArgumentParser(f"footfall {name}", description=call.summary, allow_abbrev=False, argument_default=SUPPRESS)
    options, group = (
        call.options(chosen, explained=not {"-h", "--help"}.isdisjoint(arguments)),
        cache(parser.add_argument_group),
    )
    for option in options.values():
        names, traits = _argument(option)
        (group(option.section) if option.section else parser).add_argument(*names, **traits)
    for flag in {word.partition("=")[0] for word in arguments if word.startswith("--")} if call.thresholds else ():
        if ADDED_THRESHOLD.fullmatch(keyword_of(flag)) and keyword_of(flag) not in options:
            parser.add_argument(flag)
    parser.add_argument("--config", metavar="FILE", help="A YAML or JSON file of any of these. Flags override it.")
    if call.as_json:
        parser.add_argument("--json", action="store_true", help="Print JSON, for programs.")
    required = [each.name.upper() + " ..." * _is_plural(each) for each in options.values() if each.positional]
    parser.usage = " ".join(
        ["%(prog)s", *required, *["--out PATH"] * (options.get("out", _OPTIONAL).default is REQUIRED), "[OPTIONS]"]
    )
    keywords = vars(parser.parse_intermixed_args(arguments))
    return keywords, call.as_json and read("json", bool, keywords.pop("json", chosen.get("json", False)))


_OPTIONAL = Option("", str, None, "")


def _is_plural(option: Option) -> bool:
    return option.name.endswith("s")


def _argument(option: Option) -> tuple[list[str], dict[str, Any]]:
    """What `add_argument` takes."""
    required, default = option.default is REQUIRED, option.default
    shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
    text = option.meaning + (f" (default: {shown})" if not required and shown not in (None, "") else "")
    traits: dict[str, Any] = {"help": inspect.cleandoc(text).replace("%", "%%") or " "}
    if option.positional:
        counts = ("+", "*") if _is_plural(option) else (None, "?")
        return [option.name], traits | {"nargs": counts[not required], "metavar": option.name.upper()}
    flag, forms = "--" + option.name.rstrip("_").replace("_", "-"), _forms(option.kind)
    traits |= {"dest": option.name, "required": required}
    if forms[0][0] is bool:
        return [flag], traits | {"action": BooleanOptionalAction}
    if lists := [parts for outer, parts, _ in forms if outer is tuple]:
        traits |= (
            {"nargs": "*", "action": "extend"}
            if ... in lists[0]
            else {"nargs": "+" if float in forms[0] or int in forms[0] else 2}
        )
    outer, parts, note = _forms(forms[0][1][0])[0] if forms[0][0] is tuple else forms[0]
    if outer is Literal:
        return [flag], traits | {"metavar": "{" + ",".join(map(str, parts)) + "}"}
    return [flag], traits | {"metavar": note.metavar if isinstance(note, ReadBy) else outer.__name__.upper()}


def _forms(kind: Any) -> list[tuple[Any, tuple[Any, ...], Any]]:
    outer, parts, note = taken_apart(kind)
    return (
        list(map(taken_apart, parts)) if outer is UnionType and not isinstance(note, ReadBy) else [(outer, parts, note)]
    )
