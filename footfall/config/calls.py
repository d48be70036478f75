"""What every public call shares: how it reads its keywords, and that it leaves the caller's process as it was.

A call's parameters and docstring are also its command's flags and help, and its page of the reference.
"""

import inspect
import re
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property, wraps
from typing import Any, NamedTuple

from footfall.config.environment import borrowed_process
from footfall.config.extras import naming_extras
from footfall.config.files import read_config
from footfall.config.settings import Config, check_known, meanings
from footfall.config.values import read
from footfall.errors import SetupError

REQUIRED = inspect.Parameter.empty
PRESET_NAMES = ("preset", "profile")
ADDED_THRESHOLD = re.compile(r"(min|max)_\w+")


class Option(NamedTuple):
    name: str
    kind: Any
    default: Any
    meaning: str
    section: str = ""
    positional: bool = False


@dataclass(frozen=True)
class Call:
    """settings: the defaults of what the function takes as `**settings`. It is handed only those that were given.

    presets: values that its parameter `preset` or `profile` stands for.
    extra: the one that brings its libraries.
    thresholds: whether it also takes those of users' gates, whose names cannot be known beforehand.
    resumes: whether the same call carries on after an interruption.
    as_json: whether its result has `to_json`, and so its command `--json`.
    without: settings that it does not take.
    """

    function: Callable[..., Any]
    settings: Config | None = None
    presets: Mapping[Any, Mapping[str, Any]] = field(default_factory=dict)
    extra: str = ""
    thresholds: bool = False
    resumes: bool = False
    as_json: bool = False
    without: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        return re.split(r"\n\n(?=\w+: )", inspect.getdoc(self.function) or "")[0]

    @cached_property
    def parameters(self) -> dict[str, Option]:
        texts = dict(re.findall(r"(?m)^(\w+): (.*(?:\n    .*)*)", inspect.getdoc(self.function) or ""))
        return {
            name: Option(
                name,
                each.annotation,
                each.default,
                " ".join(texts.get(name, "").split()),
                "",
                each.kind != each.KEYWORD_ONLY,
            )
            for name, each in inspect.signature(self.function, annotation_format=Format.FORWARDREF).parameters.items()
            if each.kind != each.VAR_KEYWORD
        }

    def options(self, given: Mapping[str, Any], explained: bool = False) -> dict[str, Option]:
        """Every one, with the default that it has under the preset that is given."""
        options, preset = dict(self.parameters), self._preset(given)
        for section in self.settings.sections() if self.settings else ():
            texts, own = meanings(type(section)) if explained else {}, section.own()
            options |= {
                each.name: Option(
                    each.name,
                    each.type,
                    preset.get(each.name, own[each.name]),
                    texts.get(each.name, ""),
                    type(section).__name__,
                )
                for each in fields(section)
                if each.name in own and each.name not in (*options, *self.without) and not each.metadata.get("hidden")
            }
        return options

    def keywords(self, given: dict[str, Any]) -> dict[str, Any]:
        """Those that are given come first, and then those of their `config` file."""
        if path := given.pop("config", None):
            values = read_config(path)
            values.pop("json", None)  # it tells a command how to print
            try:
                given = self._read(values) | given
            except SetupError as error:
                raise SetupError(f"{path}: {error}") from error
        return self._read(given)

    def _read(self, values: Mapping[str, Any]) -> dict[str, Any]:
        options, known = self.options({}), {}
        for name, value in values.items():
            if name not in options and name.removeprefix("no_") in options:
                name, value = name.removeprefix("no_"), not read(name, bool, value)
            if name not in options and self.thresholds and ADDED_THRESHOLD.fullmatch(name):
                known[name] = read(name, float, value)
                continue
            check_known([name], options)
            known[name] = value if options[name].positional else read(name, options[name].kind, value)
        return known

    def _preset(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        for name in self.parameters.keys() & PRESET_NAMES if self.presets else ():
            return self.presets.get(
                read(name, self.parameters[name].kind, given.get(name, self.parameters[name].default)), {}
            )
        return {}


def call[**P, R](settings: Config | None = None, **traits: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Makes a function public. Its `Call` becomes its attribute `call`."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        described = Call(function, settings, **traits)

        @wraps(function)
        def public(*arguments: Any, **given: Any) -> R:
            with borrowed_process(), naming_extras(described.extra):
                return function(*arguments, **described.keywords(given))

        public.call = described  # type: ignore[attr-defined]
        return public

    return decorate
