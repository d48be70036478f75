"""Datasets for the tests of this folder."""

from footfall.schemas import Clip, DatasetWriter, open_dataset

from ..schemas.samples import assert_same_episode, make_episode

SPLITS = {"rome": "train", "oslo": "test"}


def write_walks(path, *cities, seed=0, **columns):
    """Two episodes of one video for each city."""
    with DatasetWriter(path) as writer:
        for city in cities:
            writer.describe(sources={f"id-{city}": {"location": f"/home/anna/{city}.mp4"}})
            for clip_id in (f"{city}-0", f"{city}-1"):
                own = {"source": f"/home/anna/{city}.mp4", "source_id": f"id-{city}", "split": SPLITS.get(city, "val")}
                writer.add(Clip(clip_id, **own | {"origin": "video"} | columns), make_episode(clip_id, seed))
    return path


def assert_holds(address, *cities):
    dataset = open_dataset(address)
    assert sorted(dataset.clips) == sorted(f"{city}-{number}" for city in cities for number in (0, 1))
    for clip_id, episode in dataset.items():
        assert_same_episode(episode, make_episode(clip_id))
        assert dataset.clips[clip_id].split == SPLITS.get(clip_id[:-2], "val")
