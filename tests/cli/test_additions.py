"""The examples of CONTRIBUTING.md work as it says. That of a gate is in test_ingest.py, which has a dataset for it."""

import json
import subprocess
import sys

import pytest

from .examples import with_example

DETECT = """
import sys
from footfall.pipeline.processor import Processor
from footfall.pipeline.results import Glimpse
from footfall.pipeline.settings import Settings
from footfall.pipeline.video import probe
from footfall.schemas import Clip

processor = Processor(sys.argv[1], Settings().changed({"people_model": "hub"}))
found = processor.open(probe(sys.argv[2], "id"), Clip("clip", start_s=0, end_s=0.1)).result(Glimpse)
print(found.box[found.score.argmax()].tolist())
"""
PAY = """
from types import SimpleNamespace
from footfall.sim.judge import REWARD_TERMS, Contact, pay_terms
from footfall.sim.settings import Settings

row = [0.0] * len(REWARD_TERMS)
total = pay_terms(Settings(proxemics_penalty=1), SimpleNamespace(v=0.5), Contact(False, False, 0.45, 0), True, row, 6)
print([total, row[REWARD_TERMS.index("haste")], row[REWARD_TERMS.index("proxemics")]])
"""


def output_of(script, *arguments, env):
    return json.loads(subprocess.check_output([sys.executable, "-P", "-c", script, *map(str, arguments)], env=env))


def test_a_detector_is_one_file(test_data, tmp_path):
    video = test_data / "walks/sunny_street.mp4"

    left, top, right, bottom = output_of(DETECT, tmp_path / "walks", video, env=with_example(tmp_path, "hub"))

    rows = [line.split(",") for line in (test_data / "truth/sunny_street.txt").read_text().splitlines()]
    labelled = [[float(value) * 554 / 640 for value in row[2:6]] for row in rows if row[0] == "1"]  # in 554 x 416
    assert any(left < x + width / 2 < right and top < y + height / 2 < bottom for x, y, width, height in labelled)


def test_a_reward_term_is_one_file(tmp_path):
    assert output_of(PAY, env=with_example(tmp_path, "haste")) == pytest.approx([-1.05, -0.05, -1])
