"""One row of the catalogue, and the rule that gives it a split."""

import hashlib
import math
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np

from footfall.errors import SetupError

Origin = Literal["video", "crowds", "generated", "custom"]
type Measurement = float | str | None

MAX_ID_LENGTH = 200
EXCLUDED = "excluded"  # by the user. It follows any other reasons, so that taking it away restores the verdict.
LOST = "lost"  # its episode was in a damaged shard

SPLITS = ("train", "val", "test")
_SPLIT_NAMES = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}


def usual_split(name: str) -> str:
    """A split's name however it is typed: `Test`, `validation`."""
    word = name.strip().casefold()
    return _SPLIT_NAMES.get(word, word)


def splits_called(name: str, present: Iterable[str]) -> set[str]:
    """Those of the present splits that a name means. It may be `all`, or one of the usual three that is empty."""
    present = set(present)
    found = {each for each in present if usual_split(name) in ("all", usual_split(each))}
    if not found and usual_split(name) not in ("all", *SPLITS):
        raise SetupError(f"there is no split called {name!r}, only {', '.join(sorted(present))} and all")
    return found


def split_of(key: str) -> str:
    """Train, val or test (80/10/10) for a city or a source, whatever its case, outer spaces or Unicode form."""
    canonical = unicodedata.normalize("NFC", key.strip().casefold())
    tenth = int.from_bytes(hashlib.sha256(canonical.encode()).digest()) % 10
    return {8: "val", 9: "test"}.get(tenth, "train")


@dataclass(frozen=True, eq=False)
class Clip:
    """A stretch of a source, what was measured in it, and the verdict.

    source: where it came from, ending with the file's name.
    source_id: a hash of the source's content.
    reasons: the names of the gates that rejected it; empty exactly when it is accepted.
    split: if omitted, `split_of` the first given of city, source_id, source and clip_id.
    recipe: a hash of the settings that made it.
    measurements: flat columns of the catalogue. None, NaN and absence all mean "not measured".

    The writer sets the rest, which describe the stored episode and take no part in comparing clips.

    shard: the shard that holds it; None if there is none, or until it is packed.
    frames, tracks: how many it has.
    complete: whether it is fit to be accepted (see `Episode.defect`).
    digest: a hash of its content; None if there is no episode.
    """

    clip_id: str
    source: str = ""
    source_id: str = ""
    start_s: float = 0.0
    end_s: float = 0.0
    accepted: bool = True
    reasons: tuple[str, ...] = ()
    split: str = ""
    origin: Origin = "custom"
    city: str | None = None
    licence: str | None = None
    recipe: str = ""
    shard: str | None = None
    measurements: Mapping[str, Measurement] = field(default_factory=dict)
    frames: int = 0
    tracks: int = 0
    complete: bool = False
    digest: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.reasons, str):
            raise self._error(f"reasons must be a tuple of names, not the string {self.reasons!r}")
        for name, convert in (("start_s", float), ("end_s", float), ("accepted", bool), ("reasons", tuple)):
            object.__setattr__(self, name, convert(getattr(self, name)))
        optional = [text for text in (self.city, self.licence) if text is not None]
        for text in (self.clip_id, self.source, self.source_id, self.split, self.recipe, *self.reasons, *optional):
            self._check_text(text)
        if not 0 < len(self.clip_id) <= MAX_ID_LENGTH:
            raise self._error(f"clip_id must have from 1 to {MAX_ID_LENGTH} characters")
        if not 0 <= self.start_s <= self.end_s < math.inf:
            raise self._error(f"start_s ({self.start_s}) must lie between 0 and a finite end_s ({self.end_s})")
        if self.accepted == bool(self.reasons):
            raise self._error("a rejected clip needs reasons, and an accepted clip must have none")
        if self.origin not in get_args(Origin):
            raise self._error(f"origin must be one of {get_args(Origin)}, not {self.origin!r}")

        measurements = {name: self._measurement(name, value) for name, value in self.measurements.items()}
        object.__setattr__(self, "measurements", measurements)
        if not self.split:
            key = (self.city or "").strip() or self.source_id or self.source or self.clip_id
            object.__setattr__(self, "split", split_of(key))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Clip) and self._compared() == other._compared()

    def __hash__(self) -> int:
        return hash(self.clip_id)

    def _compared(self) -> dict[str, object]:
        measured = {name: value for name, value in self.measurements.items() if value is not None}
        return measured | {name: getattr(self, name) for name in COLUMNS if name not in WRITER_COLUMNS}

    def _measurement(self, name: str, value: object) -> Measurement:
        self._check_text(name)
        # SQL engines ignore the case of column names.
        if not name or name.lower() in COLUMNS:
            raise self._error(f"a measurement cannot be named {name!r}: the catalogue reserves {', '.join(COLUMNS)}")
        if value is None:
            return None
        if isinstance(value, str):
            self._check_text(value)
            return str(value)
        if isinstance(value, float | Real | np.bool_):
            return None if math.isnan(value) else float(value)
        raise self._error(f"measurement {name} must be a number, a string or None, not {value!r}")

    def _check_text(self, text: object) -> None:
        # A file name in another encoding reaches Python with lone surrogates, which Parquet cannot hold.
        if not isinstance(text, str) or not (text.isascii() or text.encode(errors="replace").decode() == text):
            raise self._error(f"{text!r} is not a valid Unicode string")

    def _error(self, cause: str) -> ValueError:
        return ValueError(f"Clip {self.clip_id!r}: {cause}")


def unchecked_clip(values: Mapping[str, Any]) -> Clip:
    """A clip from all of its fields, which have passed its checks before. The checks are most of a clip's cost."""
    clip = object.__new__(Clip)
    vars(clip).update(values)
    return clip


COLUMNS = tuple(column.name for column in fields(Clip) if column.name != "measurements")
WRITER_COLUMNS = ("shard", "frames", "tracks", "complete", "digest")


def with_exclusion(clip: Clip, excluded: bool) -> Clip:
    return with_reasons(clip, tuple(reason for reason in clip.reasons if reason != EXCLUDED) + (EXCLUDED,) * excluded)


def with_reasons(clip: Clip, reasons: tuple[str, ...]) -> Clip:
    return clip if reasons == clip.reasons else replace(clip, accepted=not reasons, reasons=reasons)
