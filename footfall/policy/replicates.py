"""Finding runs that repeat one experiment under other seeds."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from os.path import commonprefix
from typing import TYPE_CHECKING

from footfall.errors import DatasetError
from footfall.storage.folder import Folder

if TYPE_CHECKING:
    from footfall.policy.training.run import Record

MOST_STEPS_RATIO = 1.5  # a run records no budget, and runs of the same minutes differ in their steps


def join_replicates(names: Sequence[str], places: Mapping[str, str]) -> dict[str, list[str]]:
    """The names of policies in groups, each under a name of its own. places: where the trained ones are."""
    records = {name: record for name, place in places.items() if (record := _record_at(place))}
    groups: list[list[str]] = []
    for name in names:
        for group in groups:
            if all(_repeats(records.get(name), records.get(other)) for other in group):
                group.append(name)
                break
        else:
            groups.append([name])
    named: dict[str, list[str]] = {}
    for group in groups:
        pattern = commonprefix(group) + "*"  # noqa: RUF071
        title = pattern if pattern != "*" and pattern not in (*named, *names) else f"{group[0]} et al."
        named[title if len(group) > 1 else group[0]] = group
    return named


def _repeats(one: Record | None, other: Record | None) -> bool:
    if one is None or other is None or one.recipe.get("seed") == other.recipe.get("seed"):
        return False
    first, second = ((each.recipe | {"seed": 0}, set(each.datasets), each.start) for each in (one, other))
    fewer, more = sorted(each.progress.steps for each in (one, other))
    return first == second and more <= MOST_STEPS_RATIO * fewer


def _record_at(place: str) -> Record | None:
    """None for any policy but a run's folder."""
    if not place.lower().endswith((".safetensors", ".onnx")):
        from footfall.policy.training.run import RECORD, Record  # it needs torch, as such a policy did
        from footfall.runs.records import read_json

        with suppress(DatasetError):
            return read_json(Folder(place), RECORD, Record)
    return None
