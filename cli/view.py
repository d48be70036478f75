"""`view`."""

import webbrowser
from dataclasses import dataclass

from tyro.conf import Positional

from ..sim.settings import Settings
from .config import ConfigFile, parse_configured
from .evaluate import EVALUATION
from .terminal import UsageError, printable


@dataclass(frozen=True)
class Arguments:
    """Write a site that shows a dataset and works offline, and open it. A rerun writes only what has changed."""

    dataset: Positional[str]
    """A path, or any URI that fsspec opens."""
    out: str = "site"
    """A folder on this machine: new, empty, or an earlier site. Its videos show faces."""
    no_open: bool = False
    """Start no browser."""
    episodes: int = 20_000
    """The most episodes that can be played. Every clip is listed anyway."""
    videos: int = 16
    """How many clips get a copy of their video, with masks. The rest play from their source's own file."""
    clips: tuple[str, ...] = ()
    """Clip ids, or names of sources, that get their episode and a copy of their video in any case."""
    fetch_videos: bool = False
    """Also read source videos that are on other machines."""
    policies: tuple[str, ...] = ()
    """One or two policies, named as for `footfall eval`, whose rollouts to show side by side."""
    rollouts: int = 200
    """The most episodes that each policy plays."""
    split: str | None = None
    """The split that they play, or all. By default as for `footfall eval`."""
    seed: int = 0
    config: ConfigFile = None
    settings: Settings = EVALUATION


def view(arguments: list[str]) -> int:
    given: Arguments = parse_configured(Arguments, "view", arguments)
    _check(given)
    from .view_site import write_site

    page = write_site(given)
    print(printable(str(page)))
    if not given.no_open:
        webbrowser.open(page.absolute().as_uri())
    return 0


def _check(given: Arguments) -> None:
    if "://" in given.out:
        raise UsageError(f"--out must be a folder on this machine, not {given.out}")
    if len(given.policies) > 2:
        raise UsageError(f"--policies takes one or two policies, not {len(given.policies)}")
    for name, least in (("episodes", 0), ("videos", 0), ("rollouts", 1)):
        if getattr(given, name) < least:
            raise UsageError(f"--{name} must be at least {least}")
