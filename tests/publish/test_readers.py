"""Other tools read a release, with no Footfall."""

import re
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest

from footfall.schemas import open_dataset

from .made import write_walks


@pytest.fixture
def release(walks, tmp_path, run):
    """The second release, so that a reader which finds the first one's shards counts too many rows."""
    run("publish", walks, tmp_path / "out")
    write_walks(walks, "lima", measurements={"people/m² (mean)": 0.5})
    run("publish", walks, tmp_path / "out", "--licence", "CC BY 4.0", "--title", 'Walks "<b>" {{x}}')
    return tmp_path / "out"


def map_rows(release):
    return sum(len(episode.map.frame) for episode in open_dataset(release).values())


def test_pandas_and_duckdb(release):
    assert pd.read_parquet(release / "clips.parquet")["split"].value_counts().tolist() == [2, 2, 2]
    query = "SELECT split, count(*) FROM read_parquet(?) JOIN read_parquet(?) USING (clip_id) GROUP BY split"
    counts = duckdb.execute(query, [f"{release}/shards/*/people.parquet", f"{release}/clips.parquet"]).fetchall()
    assert dict(counts) == {"train": 24, "val": 24, "test": 24}


def test_the_cards_lines_read_everything_with_pandas_alone(release, tmp_path):
    code = "\n".join(re.findall(r"(?s)```python\n(.*?)```", (release / "README.md").read_text()))
    start = f"import sys; sys.modules.update(footfall=None, zarr=None); root = {str(release)!r}"
    end = "pd.to_pickle((clips, walker, people, maps, grid), 'read.pickle')"
    subprocess.run([sys.executable, "-c", "\n".join([start, code, end])], cwd=tmp_path, check=True)

    clips, walker, people, maps, grid = pd.read_pickle(tmp_path / "read.pickle")
    assert (len(clips), len(walker), len(people)) == (6, 36, 72)
    for clip_id, episode in open_dataset(release).items():
        expected = np.c_[episode.map.frame, episode.map.cell, episode.map.value]
        np.testing.assert_array_equal(maps[maps.clip_id == clip_id].drop(columns="clip_id"), expected)
    cells = grid.stack().dropna()
    centres = (np.array(cells.index.tolist()) + 0.5) / 10
    assert len(cells) and cells.to_numpy() / 255 == pytest.approx(
        open_dataset(release)[clips.clip_id[0]].walkability(100, centres)
    )


def test_load_dataset(release, datasets):
    assert list(datasets.load_dataset(str(release))["full"]["clip_id"]) == list(open_dataset(release))
    assert len(datasets.load_dataset(str(release), "walker", split="full")) == 36
    assert len(datasets.load_dataset(str(release), "maps", split="full")) == map_rows(release)
    people = datasets.load_dataset(str(release), "people", split="full").to_pandas()
    np.testing.assert_array_equal(
        people[people.clip_id == "lima-1"][["x", "y"]], open_dataset(release)["lima-1"].people.xy
    )


def test_croissant_passes_the_validator_and_leads_to_every_row(release):
    import mlcroissant

    described = mlcroissant.Dataset(release / "croissant.json")
    assert not described.metadata.issues.errors
    assert described.metadata.name == 'Walks "<b>" {{x}}'
    counts = {name: sum(1 for _ in described.records(name)) for name in ("clips", "walker", "people", "maps")}
    assert counts == {"clips": 6, "walker": 36, "people": 72, "maps": map_rows(release)}
