"""Which episodes a policy trains on, and which ones judge its checkpoints. The test split is in neither."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial

from footfall.errors import SetupError
from footfall.policy.recipe import Recipe
from footfall.policy.training.remixing import with_remixes
from footfall.schemas import Episode, People, Walker
from footfall.sim.core.chance import key_of
from footfall.sim.scenes.batch import SEEDS
from footfall.sim.scenes.mix import Mix
from footfall.sim.source import Entry, Episodes, Source
from footfall.sim.tasks.playable import Playable

# Neither `generate` nor a suite can name these seeds, so no test episode is ever among the scenes that they give.
TRAINING_SEED, VALIDATION_SEED = 2 * SEEDS, 2 * SEEDS + 1
GENERATED_SCENES = 20_000
CROWD_SCALES = (0.9, 1.0, 1.15, 1.3)  # a recording, enlarged, is a looser and faster crowd
MOST_TASKS, TRIED_CLIPS = 50, 20
PLENTY = 400  # episodes, beyond which an origin's share of the batch stops growing


class Curriculum:
    """training: sources, each with its share of the environments.

    validation: a source for each origin.
    notices: what the user should know of choices that were made for want of a split.
    """

    def __init__(self, datasets: Sequence[Episodes], recipe: Recipe) -> None:
        given, balanced = Source(datasets).clips if datasets else [], recipe.mix == "balanced"
        train, val = ([entry for entry in given if entry.split == split] for split in ("train", "val"))
        self.notices: list[str] = []
        if not train and val:
            train, val = val, []
            self.notices.append("the train split is empty, so this trains on val")
        elif not train and balanced:
            self.notices.append("only test episodes were given, so this trains on generated scenes alone")
        elif not train:
            raise SetupError("the splits train and val are empty, and test episodes are never trained on")

        origins, held_out = _by_origin(_share_of(train, recipe.source_share)), _by_origin(val)
        if "video" in origins and not recipe.imitation_share:  # the walker made way only for the real crowd
            origins["video"] = with_remixes(origins["video"], recipe.remixes)
        if balanced:
            origins["generated"] = origins.pop("generated", []) or _generated(TRAINING_SEED, GENERATED_SCENES)
            held_out.setdefault("generated", _generated(VALIDATION_SEED, recipe.validation_episodes))
            weights = [math.sqrt(min(len(entries), PLENTY)) for entries in origins.values()]
            if "crowds" in origins:
                origins["crowds"] = [_resized(entry, scale) for entry in origins["crowds"] for scale in CROWD_SCALES]
            sources = map(Source.of, origins.values())
            self.training = [(source, weight / sum(weights)) for source, weight in zip(sources, weights, strict=True)]
        else:
            self.training = [(Source.of([entry for entries in origins.values() for entry in entries]), 1.0)]
        if not val:
            instead = "generated scenes choose the checkpoint" if balanced else "the last checkpoint is kept"
            self.notices.append(f"no episode is left to validate on, so {instead}")
        self.validation = {origin: _some(entries, recipe.validation_episodes) for origin, entries in held_out.items()}
        self._recipe = recipe

    def roams(self, source: Source) -> bool:
        """Whether it is video, and rollouts are to start anywhere in it. Its first clips must have room for that."""
        if not self._recipe.anywhere_share or any(entry.origin != "video" for entry in source.clips):
            return False
        settings = self._recipe.simulator.changed(starts="anywhere")
        playables = (Playable(entry.read(), settings) for entry in source.clips[:TRIED_CLIPS])
        return any(len(each.tasks(0, MOST_TASKS, settings.as_record())[0]) == MOST_TASKS for each in playables)

    def validation_tasks(self, origin: str) -> int:
        """For each episode. A few clips of video say little by the walker's own task alone."""
        source = self.validation[origin]
        each = min(max(self._recipe.validation_episodes // len(source.clips), 2), MOST_TASKS)
        return each if self.roams(source) else 1


def _by_origin(entries: list[Entry]) -> dict[str, list[Entry]]:
    origins = defaultdict(list)
    for entry in entries:
        origins[entry.origin].append(entry)
    return dict(sorted(origins.items()))


def _share_of(entries: list[Entry], share: float) -> list[Entry]:
    """Whole sources, at least one of each origin. A smaller share is part of a larger one."""
    kept = []
    for origin, own in _by_origin(entries).items():
        names = [entry.clip_id if origin == "generated" else entry.source_id or entry.clip_id for entry in own]
        ranked = sorted(set(names), key=lambda name: (key_of(name), name))
        chosen = set(ranked[: math.ceil(share * len(ranked))])
        kept += [entry for entry, name in zip(own, names, strict=True) if name in chosen]
    return kept


def _some(entries: list[Entry], most: int) -> Source:
    """They are played in every round, so they stay in memory."""
    chosen = Source.of(entries).sample(most).clips
    return Source.of([entry._replace(read=cache(entry.read)) for entry in chosen])


def _resized(entry: Entry, scale: float) -> Entry:
    def read() -> Episode:
        episode = entry.read()
        if len(episode.map.frame):  # its walls would stay where they are
            return episode
        walker, people = episode.walker, episode.people
        walker = Walker(walker.source_time_s, scale * walker.xy, walker.yaw)
        return Episode(
            entry.clip_id, walker, People(people.frame, people.track_id, scale * people.xy, scale * people.velocity)
        )

    return entry._replace(clip_id=f"{entry.clip_id}*{scale}", read=read)


def _generated(seed: int, count: int) -> list[Entry]:
    """Each is drawn when its turn comes."""
    return [Entry(f"{seed}-{index}", "generated", "", partial(_draw, seed, index)) for index in range(count)]


def _draw(seed: int, index: int) -> Episode:
    from footfall.sim.scenes.scene import draw_scene

    return draw_scene(seed, index, Mix()).episode(f"{seed}-{index}")
