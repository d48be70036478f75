"""Seeded damage to each kind of file that Footfall parses. It may be read or refused, but must raise nothing else.

FOOTFALL_FUZZ=20 makes twenty times as many tries.
"""

import json
import os
import random
import shutil
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from footfall import judge
from footfall.cli import main
from footfall.errors import SetupError, SourceError
from footfall.pipeline.sources.links import public_url
from footfall.pipeline.sources.lists import read_list
from footfall.publish.privacy import public_place

from ..pipeline import films
from ..report.samples import write_filmed, write_video
from ..schemas.samples import reseal

TIMES = int(os.environ.get("FOOTFALL_FUZZ", "1"))
SIGNS = [*(bytes([each]) for each in b"0189,;.: \t\n\r\"'#e-|[]{}&*!?@/\\%\0\xff"), "\u0663".encode(), b"9" * 400]
ODD_VALUES = [None, True, -1, 0, 0.5, 10**12, 1e308, "", "..", "a\0b", "no://where", [], [[]], {}, {"a": None}]


def mutants(content, count, signs=SIGNS):
    for seed in range(count * TIMES):
        chance, mutant = random.Random(seed), bytearray(content)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(mutant))
            mutant[at : at + chance.choice([0, 1, 1, 5])] = chance.choice(signs)
        yield bytes(mutant)


def with_odd_value(document, chance):
    """With one part, at any depth, replaced or left out."""
    if not isinstance(document, dict | list) or not document or chance.random() < 0.15:
        return chance.choice(ODD_VALUES)
    key, changed = chance.choice([*document] if isinstance(document, dict) else range(len(document))), document.copy()
    if chance.random() < 0.1:
        del changed[key]
    else:
        changed[key] = with_odd_value(document[key], chance)
    return changed


def test_lists_of_sources(tmp_path):
    table = b'url,city,start,end,focal_px\nhttps://a.org/v?id=1,"Rome, IT",1:30,200.5,900\n~/b.mp4,Oslo,,,\n'
    kinds = Counter()
    for mutant in mutants(table, 300):
        (tmp_path / "tours.csv").write_bytes(mutant)
        kinds.update(type(each).__name__ for each in read_list(str(tmp_path / "tours.csv")))
    assert kinds.keys() == {"Entry", "SourceError"}


def test_no_form_of_a_url_shows_its_password():
    for host in mutants(b"example.org:8080/walks/a.mp4", 1000):
        url = f"https://me:hunter2@{host.decode(errors='replace')}?token=hunter2"
        assert "hunter2" not in public_url(url) + public_place(url)


def test_config_files(tmp_path):
    outcomes = Counter()
    for mutant in mutants(b"max_slope_deg: 8.5\nexclude: &a [a.mp4, 'b c']\ninclude: *a\n", 60):
        (tmp_path / "settings.yaml").write_bytes(mutant)
        try:
            judge.call.keywords({"config": tmp_path / "settings.yaml"})
            outcomes["read"] += 1
        except SetupError, SystemExit:
            outcomes["refused"] += 1
    assert len(outcomes) == 2


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_videos(tmp_path, suffix):
    path = films.write(films.pan(0, range(20), (96, 96)), tmp_path / f"walk.{suffix}", 10, f"{films.H264} -crf 45")
    outcomes = Counter()
    for mutant in mutants(path.read_bytes(), 50, [bytes([each]) for each in range(256)]):
        path.write_bytes(mutant)
        try:
            sampler = films.sampler_of(path)
            sampler.frames(range(min(sampler.video.ticks, 20)), 96 * 96)
            outcomes["read"] += 1
        except SourceError:
            outcomes["refused"] += 1
    assert len(outcomes) == 2


def damage_table(file, chance):
    table = pq.read_table(file)
    at = chance.randrange(table.num_columns)
    value = chance.choice([each for each in ODD_VALUES if each != {}])
    column = pa.array([value] * len(table)) if value is not None else pa.nulls(len(table), table.schema.types[at])
    pq.write_table(table.set_column(at, table.column_names[at], column), file, row_group_size=max(1, len(table) // 2))


def test_datasets_whose_checksums_are_right(tmp_path):
    write_filmed(tmp_path / "sound", write_video(tmp_path / "walk.mp4"))
    (tmp_path / "walk.mp4").unlink()
    statuses = Counter()
    for seed in range(20 * TIMES):
        chance, work = random.Random(seed), tmp_path / "work"
        shutil.rmtree(work, ignore_errors=True)
        path = shutil.copytree(tmp_path / "sound", work / "dataset")
        name = chance.choice(["dataset.json", "clips.parquet", "shards/*/*.parquet", "shards/**/zarr.json"])
        file = chance.choice(sorted(path.glob(name)))
        if file.suffix == ".parquet":
            damage_table(file, chance)
        elif name != "dataset.json":
            file.write_text(json.dumps(with_odd_value(json.loads(file.read_text()), chance)))

        def edit(manifest, chance=chance, name=name):
            if name == "dataset.json":
                part = chance.choice(sorted(manifest))
                manifest[part] = with_odd_value(manifest[part], chance)

        reseal(path, edit)
        for command, *flags in (
            ["ls"],
            ["stats"],
            ["verify"],
            ["view", "--no-open", "--out", work / "site"],
            ["publish", work / "release"],
            ["merge", "--out", work / "merged"],
            ["judge", "--max-slope-deg", "3"],
        ):
            statuses[main([command, str(path), *map(str, flags)])] += 1
    assert statuses[0] and statuses[1]
