"""Writes reference.md from the docstrings, signatures and settings of the public names. `make reference` runs it."""

import inspect
import re
from annotationlib import Format
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import footfall
from footfall.cli.commands import COMMANDS
from footfall.config.calls import REQUIRED, Call, Option
from footfall.config.settings import Config, meanings
from footfall.config.values import described

PAGE = Path(__file__).with_name("reference.md")
# What the guides use besides the package's own names.
ELSEWHERE = (
    "footfall.pipeline.pixels:Framing",
    "footfall.schemas:Grid",
    "footfall.sim.env:ReplayVectorEnv",
    "footfall.policy.trained:TrainedPolicy",
    "footfall.robot.onnx_policy:OnnxPolicy",
    "footfall.robot.navigator:Navigator",
    "footfall.robot.command:Command",
    *(f"footfall.robot.messages:{name}" for name in ("Odometry", "Scan", "RgbdFrame", "OwnMap", "OwnTracks")),
    *(f"footfall.robot.messages:{name}" for name in ("mounting", "camera_mounting")),
    "footfall.worldmodel.planner:Planner",
)
INTRODUCTION = """# Reference

`make reference` writes this page from the code. To change it, edit the docstrings.

Each command is one call. The keyword `clip_seconds` is also the flag `--clip-seconds`, and the line `clip_seconds: 10`
of a YAML or JSON file of up to 4 MiB that is given as `config=` or `--config`. Keywords and flags override the file. A
switch such as `--video` has the opposite `--no-video`. Wherever a dataset, a run or a policy is taken, a path, an
fsspec URI and the object that a call returned all serve."""


def page() -> str:
    calls = {command: resolve_name(target) for command, (target, _) in COMMANDS.items()}
    users = Counter(type(section) for function in calls.values() for section in _sections(function.call))
    shared = [kind for kind, count in users.items() if count > 1]
    things = {f"footfall.{name}": getattr(footfall, name) for name in dir(footfall) if not name.startswith("_")}
    things |= {name.replace(":", "."): resolve_name(name) for name in ELSEWHERE}
    index = [(f"`{command}`", _link(_name_of(command)), summary) for command, (_, summary) in COMMANDS.items()]
    parts = [
        INTRODUCTION,
        _table(("Command", "Call", "What it does"), index),
        "## Calls",
        *(part for command, function in calls.items() for part in _call(command, function.call, shared)),
        "## Settings that calls share",
        *(part for kind in shared for part in _thing(_path(kind), kind)),
        "## Types and functions",
        *(part for name, thing in things.items() if not _listed(thing) for part in _thing(name, thing)),
        "## Errors",
        _table(("In `footfall.errors`", "A kind of", "Meaning"), map(_error, _family(footfall.FootfallError))),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _call(command: str, call: Call, shared: Sequence[type]) -> Iterator[str]:
    options = call.options({}, explained=True)
    arguments = [each.name for each in call.parameters.values() if each.positional]
    returned = inspect.get_annotations(call.function, format=Format.STRING)["return"]
    yield f"### `{_name_of(command)}`"
    yield call.summary
    traits = [f"The command is `{' '.join(['footfall', command, *map(str.upper, arguments)])}`."]
    traits += [f"The call returns `{returned}`.", "`--json` prints that for programs." * call.as_json]
    yield " ".join(filter(None, [*traits, f"It needs the extra `{call.extra}`." * bool(call.extra)]))

    linked = [type(section) for section in _sections(call) if type(section) in shared]
    usual = {name: value for kind in linked for name, value in kind().own().items()}
    yield _options(each for each in options.values() if each.name not in usual or not each.section)
    if linked:
        yield (
            f"It also takes {', '.join(_link(_path(kind)) for kind in linked)}"
            + "".join(f", {'but not' if number == 0 else 'nor'} `{name}`" for number, name in enumerate(call.without))
            + "."
        )
    if call.presets:
        names = list(dict.fromkeys(name for preset in call.presets.values() for name in preset))
        values = [call.settings.flat() | dict(preset) for preset in call.presets.values()] if call.settings else []
        rows = [(f"`{name}`", *(_value(each[name]) for each in values)) for name in names if name in options]
        yield _table(("Its presets set", *(f"`{preset}`" for preset in call.presets)), rows)
    elif differing := [name for name in usual if name in options and options[name].default != usual[name]]:
        yield "Defaults here: " + ", ".join(f"`{name}` {_value(options[name].default)}" for name in differing) + "."


def _thing(name: str, thing: Any) -> Iterator[str]:
    yield f"### `{name}`"
    if not inspect.isclass(thing):
        yield from (f"`{thing.__name__}{_signature(thing)}`", _prose(thing))
    elif issubclass(thing, Config):
        texts, own = meanings(thing), thing().own()
        shown = [each for each in fields(thing) if each.name in own and not each.metadata.get("hidden")]
        yield _prose(thing)
        yield _options(Option(each.name, each.type, own[each.name], texts.get(each.name, "")) for each in shown)
    else:
        yield from (f"`{thing.__name__}{_signature(thing)}`", _prose(thing))
        yield _table(("Member", "Meaning"), _members(thing))


def _members(kind: type) -> Iterator[tuple[str, str]]:
    own = [each for each in reversed(kind.__mro__) if each.__module__.startswith("footfall.")]
    for each in own:
        for name, remark in re.findall(r"(?m)^    (\w+): .*  # (.*)", inspect.getsource(each)):
            yield f"`{name}`", remark
    for name, member in {name: member for each in own for name, member in vars(each).items()}.items():
        if name.startswith("_") or name == "flaw":  # the Navigator's own check of a message
            continue
        if isinstance(member, property | cached_property):
            yield f"`{name}`", member.__doc__ or ""
        elif isinstance(member, classmethod) or inspect.isfunction(member):
            yield f"`{name}{_signature(getattr(kind, name))}`", member.__doc__ or ""


def _options(options: Iterable[Option]) -> str:
    rows = [
        (f"`{each.name}`", "" if each.positional else described(each.kind), _value(each.default), each.meaning)
        for each in options
    ]
    return _table(("Name", "Takes", "Default", "Meaning"), rows)


def _value(value: Any) -> str:
    if value is REQUIRED:
        return "required"
    return "" if value in (None, (), "") else f"`{value}`"


def _signature(function: Any) -> str:
    """Without annotations, whose aliases would mean little here."""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    bare = [each.replace(annotation=REQUIRED) for each in signature.parameters.values() if each.name != "self"]
    return re.sub(r"=<factory>|=\w+\(\w+=[^()]*\)", "=...", str(inspect.Signature(bare)))


def _prose(thing: Any) -> str:
    """Its docstring, with the lines that explain a name as a list."""
    text = thing.__doc__ or ""
    if (is_dataclass(thing) or hasattr(thing, "_fields")) and text.startswith(f"{thing.__name__}("):
        return ""  # Python wrote it
    return re.sub(r"(?m)^([a-z]\w*(?:, \w+)*): ", r"- `\1`: ", inspect.cleandoc(text))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    if not (cells := [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]):
        return ""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells))


def _sections(call: Call) -> list[Config]:
    taken = {each.section for each in call.options({}).values()}
    return [each for each in (call.settings.sections() if call.settings else ()) if type(each).__name__ in taken]


def _name_of(command: str) -> str:
    return COMMANDS[command][0].replace(":", ".")


def _path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def _link(name: str) -> str:
    return f"[`{name}`](#{name.replace('.', '').lower()})"


def _listed(thing: Any) -> bool:
    """Among the calls or the errors."""
    return hasattr(thing, "call") or (inspect.isclass(thing) and issubclass(thing, Exception))


def _family(kind: type) -> list[type]:
    children = [each for each in kind.__subclasses__() if each.__module__ == kind.__module__]
    return [kind, *(each for child in children for each in _family(child))]


def _error(kind: type) -> tuple[str, str, str]:
    return f"`{kind.__name__}`", ", ".join(f"`{each.__name__}`" for each in kind.__bases__), kind.__doc__ or ""


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
