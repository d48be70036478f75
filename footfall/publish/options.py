"""The settings of merging and of publishing."""

from dataclasses import dataclass

from footfall.config.settings import Config


@dataclass(frozen=True)
class Filter(Config):
    split: tuple[str, ...] = ()
    """Keep only these splits."""
    where: tuple[str, ...] = ()
    """Keep only clips that meet all of these, such as 'scale_spread<0.05' 'city=Lisbon' 'accepted=true'."""
    without: tuple[str, ...] = ()
    """Sources to leave out: ids, paths, URLs or file names."""
    mix_settings: bool = False
    """Allow clips of video that were ingested with different settings."""


@dataclass(frozen=True)
class Options(Config):
    title: str | None = None
    """For the data card. By default the last release's, or the destination's name."""
    description: str | None = None
    """A paragraph for the data card. By default the last release's."""
    licence: str | None = None
    """Your licence for the whole, such as CC-BY-4.0. By default the last release's, or unknown."""
    withdraw: tuple[str, ...] = ()
    """Sources to leave out of this release and later ones: ids, paths, URLs or file names."""
    restore: tuple[str, ...] = ()
    """Withdrawn sources to publish again."""
    public: bool = False
    """Make a new Hub repository public. One that exists keeps its visibility."""
