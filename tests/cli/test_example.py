"""docs/example.ipynb runs in a Jupyter kernel, twice, and leaves the kernel's process as it found it."""

import json
import os
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from footfall.config.environment import NO_REPORTS

EXAMPLE = Path(__file__).parents[2] / "docs/example.ipynb"
# The second turn has a larger budget, so that it starts Ray and trains again.
SMALLER = {
    "clip_seconds=20": "clip_seconds=8",
    "episodes=200": "episodes=8",
    "minutes=1": "steps=64 * {turn}, envs=8, horizon=8, validation_episodes=2, runners=0",
}
NOTE_STATE = """
import json, logging, os, signal
import matplotlib, torch

with open("states.jsonl", "a") as file:
    state = {
        "environment": dict(os.environ),
        "signals": {number.name: repr(signal.getsignal(number)) for number in signal.Signals},
        "threads": torch.get_num_threads(),
        "logging": [logging.root.level, *map(repr, logging.root.handlers)],
        "back_end": matplotlib.get_backend(),
    }
    print(json.dumps(state), file=file)
"""


def code_of_example():
    return [cell for cell in nbformat.read(EXAMPLE, 4).cells if cell.cell_type == "code"]


def smaller(source, turn):
    for written, tiny in SMALLER.items():
        source = source.replace(written, tiny.format(turn=turn))
    return source


def test_the_notebook_is_stored_without_outputs():
    cells = code_of_example()
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    assert all(any(written in cell.source for cell in cells) for written in SMALLER)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("example")


@pytest.fixture(scope="module")
def outputs(walk, folder):
    """Of the example's cells, run twice in one kernel."""
    shutil.copy(walk, folder / "tour.mp4")
    turns = [[smaller(cell.source, turn) for cell in code_of_example()] for turn in (1, 2)]
    sources = [NOTE_STATE, *turns[0], NOTE_STATE, *turns[1], NOTE_STATE]
    notebook = new_notebook(cells=list(map(new_code_cell, sources)))
    # This process has these from its own set-up and imports, and a user's would not.
    ours = (*NO_REPORTS, "MPLBACKEND", "PYGAME_HIDE_SUPPORT_PROMPT")
    environment = {name: value for name, value in os.environ.items() if name not in ours}

    NotebookClient(notebook, timeout=600, kernel_name="python3").execute(
        cwd=folder, env=environment | {"IPYTHONDIR": str(folder / "ipython")}
    )
    return [output for cell in notebook.cells for output in cell.outputs]


def test_it_runs_twice_in_one_kernel(outputs, folder):
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 2
    scores = [output.text.split() for output in outputs if output.get("name") == "stdout"]
    assert [rollouts for _, rollouts in scores] == ["8", "8"]
    assert "8 episodes of the split all" in outputs[-1].data["text/plain"]
    assert json.loads((folder / "run/run.json").read_text())["progress"]["steps"] >= 128


@pytest.mark.usefixtures("outputs")
@pytest.mark.parametrize("part", ["environment", "signals", "threads", "logging", "back_end"])
def test_the_calls_leave_the_kernel_as_it_was(folder, part):
    before, first, second = (json.loads(line)[part] for line in (folder / "states.jsonl").read_text().splitlines())
    assert first == before
    assert second == before
