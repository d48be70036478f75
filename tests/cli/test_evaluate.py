import json
import shutil
import sys
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import footfall
from footfall.cli import main

from ..sim.made_up import episode, write

POLICIES = """
import numpy as np

def ahead(observation):
    return np.tile([1.3, 0], (len(observation["map"]), 1))

def still(observation):
    return 0 * observation[:, :2]

still.settings = {"observation": "compact"}

def lost(observation):
    return observation["goal"] * np.nan
"""


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walks")
    write(folder, [episode("open"), episode("wall", boxes=[(0, 50, 55, -9, 9, 0)])], origin="video")
    crowds = [episode("met", people=[(8, 0, -1, 0)]), episode("touching", people=[(2.4, 0.3, 0, 0)])]
    write(folder, crowds, origin="crowds")
    return write(folder, [episode("short", speed=0.5)], split="train")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "my_policies.py").write_text(POLICIES)

    def run(*arguments):
        try:
            code = main(["eval", *map(str, arguments)])
        except SystemExit as exit:
            code = exit.code
        return code, *capsys.readouterr()

    return run


def report_of(run, *arguments):
    code, out, err = run(*arguments, "--json")
    assert code == 0, err
    return json.loads(out, parse_constant=pytest.fail)


def test_the_rates_are_fractions_of_the_episodes_played(run, dataset):
    report = report_of(run, "straight", dataset)
    expected = {"episodes": 3, "success": 1 / 3, "person_collision": 1 / 3, "static_collision": 1 / 3, "timeout": 0}
    assert {name: report[name] for name in expected} == expected
    assert report["left_out_causes"] == {"start_touches_person": 1}
    assert {origin: group["success"] for origin, group in report["by_origin"].items()} == {"crowds": 0, "video": 0.5}
    assert report_of(run, "straight", dataset, "--split", "all")["by_goal"]["short"]["episodes"] == 1


def test_the_table_does_not_hide_what_was_left_out(run, dataset):
    code, out, _ = run("walker", dataset, "--against", "straight")
    assert code == 0 and "1 more left out (1 start_touches_person)" in out and "0 won, 0 lost" in out


def test_a_users_function_runs_from_the_current_folder_and_compares_with_stored_results(run, dataset):
    assert report_of(run, "my_policies:still", dataset, "--out", "new/still.parquet")["timeout"] == 2 / 3
    rows = pd.read_parquet("new/still.parquet").set_index("clip_id")
    assert (rows.outcome["open"], rows.left_out["touching"]) == ("timeout", "start_touches_person")
    assert json.loads(pq.read_schema("new/still.parquet").metadata[b"footfall"])["settings"]["observation"] == "compact"
    against = report_of(run, "my_policies:ahead", dataset, "--against", "new/still.parquet")["against"]
    assert (against["episodes"], against["only_first_succeeds"], against["only_second_succeeds"]) == (3, 1, 0)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--width-m", 0.7], "width_m 0.5 (not 0.7)"),
        (["--people", "social-force"], "people replay (not social-force)"),
        (["--max-acceleration-mps2", 1], "max_acceleration_mps2 unset (not 1.0)"),
    ],
)
def test_results_for_another_robot_or_other_rules_are_not_compared(run, dataset, flags, named):
    report_of(run, "straight", dataset, "--out", "usual.parquet")
    code, out, err = run("straight", dataset, "--against", "usual.parquet", *flags)
    assert (code, out) == (2, "") and f"usual.parquet was made with {named}" in err


def test_a_slow_robot_is_given_time_in_proportion(run, tmp_path):
    open_ground = write(tmp_path / "open", [episode()])
    assert report_of(run, "straight", open_ground, "--max-speed-mps", 0.5)["success"] == 1
    report_of(run, "my_policies:still", open_ground, "--max-speed-mps", 0.5, "--out", "still.parquet")
    assert pd.read_parquet("still.parquet").time_s[0] == pytest.approx((19.9 - 2) * 1.3 / 0.5, abs=0.05)


def test_flags_override_the_config_file_and_both_are_recorded(run, dataset, tmp_path):
    (tmp_path / "robot.yaml").write_text("max-speed-mps: 0.5\novertime: true\ndropout: [0, 0.2]\nwidth_m: 0.3\n")
    report = report_of(run, "straight", dataset, "--config", "robot.yaml", "--width-m", 0.4, "--delay-steps", 0, 2)
    expected = {
        "max_speed_mps": 0.5,
        "dropout": [0, 0.2],
        "width_m": 0.4,
        "delay_steps": [0, 2],
        "starts": "evaluation",
    }
    assert {name: report["settings"][name] for name in expected} == expected
    assert report["time_to_goal_s"] == pytest.approx(14.8 / 0.5, abs=0.5)


def test_the_video_shows_the_failure_that_was_scored(run, dataset):
    report = report_of(run, "straight", dataset, "--video", "failure.mp4", "--out", "results.parquet")
    row = pd.read_parquet("results.parquet").set_index("clip_id").loc[report["filmed"]]
    with av.open("failure.mp4") as video:
        frames = [frame.to_ndarray() for frame in video.decode()]
    assert row.outcome != "success" and len(frames) == round(row.time_s * 10) + 10
    assert (frames[0] != frames[-1]).any()


def test_policies_datasets_and_seeds_make_one_table_in_every_format(run, dataset):
    other = write(Path("=a_b&c|$d$"), [episode("far"), episode("near", [(9, 0, 0, 0)])])
    files = ("--table", "t.md", "t.tex", "t.csv", "--figure", "f.pdf", "--out", "rows.parquet", "--rival-rows")
    command = ("straight", dataset, other, "--against", "walker", "my_policies:still", "--seeds", 0, 1, *files)

    code, out, err = run(*command)
    assert code == 0 and "the seeds change no task" in err and "5 episodes of the split test, each under 2" in out
    table = pd.DataFrame(report_of(run, *command)["table"])  # which also replaces the files

    assert table.dataset.tolist() == np.repeat([Path(dataset).name, other, "all datasets"], 3).tolist()
    still = table.iloc[-1]
    assert (still.policy, still.episodes, still.lead, still.won, still.p_value) == ("my_policies:still", 5, 0.4, 2, 0.5)
    rows = pd.read_parquet("rows.parquet").groupby(["dataset", "policy"], sort=False)[["success", "spl"]].mean()
    pd.testing.assert_frame_equal(
        table.set_index(["dataset", "policy"]).loc[rows.index, rows.columns], rows, check_dtype=False
    )
    sheet = pd.read_csv("t.csv")
    assert sheet.dataset[3] == f"'{other}" and sheet.success_low.tolist() == pytest.approx(table.success_low.tolist())
    assert "| &#61;a_b&#38;c&#124;&#36;d&#36; | straight | 2 | 50.0 [9.5, 90.5] |" in Path("t.md").read_text()
    for latex in (r"\emph{=a\_b\&c\textbar{}\$d\$}", r"my\_policies:still & 5 & $0.0\,_{0.0}^{43.4}$"):
        assert latex in Path("t.tex").read_text()
    assert b"/FontFile2" in (pdf := Path("f.pdf").read_bytes()) and b"/Type3" not in pdf

    stored = report_of(run, "straight", other, "--against", "rows.parquet")["table"]
    assert [(row["policy"], row["won"]) for row in stored[2:]] == [
        ("walker in rows.parquet", 0),
        ("my_policies:still in rows.parquet", 1),
    ]


def test_rows_say_who_moved_towards_whom_and_hold_the_trajectory(tmp_path):
    people = {"met": (8, 0, -1, 0), "overtaken": (-4, 0, 2.5, 0), "alone": (0, 9, 0, 0)}
    dataset = write(tmp_path / "data", [episode(name, [person]) for name, person in people.items()])

    report = footfall.evaluate("straight", dataset, against="walker", trajectories=True)

    rows = report.to_pandas().set_index("clip_id")
    assert rows.towards_person.to_dict() == {"alone": None, "met": True, "overtaken": False}
    assert rows.approach_mps.tolist()[1:] == pytest.approx([1.3, -1.3])
    assert (report.towards_person, report.person_collision) == (1 / 3, 2 / 3)
    steps = np.arange(round(rows.time_s["met"] * 10) + 1)
    np.testing.assert_allclose(np.stack(rows.trajectory["met"]), np.c_[2.4 + 0.13 * steps, 0 * steps, 0 * steps], 1e-5)
    [interval, dot, *_] = report.plot().axes[0].lines
    assert [*interval.get_xdata(), *dot.get_xdata()] == pytest.approx([6.15, 79.23, 33.33], abs=0.01)


def test_only_runs_that_differ_in_nothing_but_their_seed_are_summed_up(run, dataset):
    changes = {"ppo-0": {}, "ppo-1": {"seed": 1}, "ppo-copy": {}, "ppo-clipped": {"seed": 2, "clip": 0.1}}
    for name, change in (changes | {"ppo-longer": {"seed": 3}}).items():
        path = Path(shutil.copytree(Path(__file__).parents[1] / "released/run", name), "run.json")
        record = json.loads(path.read_text())
        record["recipe"] |= change
        record["progress"]["steps"] *= 1 if name in changes else 2
        path.write_text(json.dumps(record))
    command = ("ppo-0", dataset, "--max-steps", 5, "--against", "straight", *list(changes)[1:], "ppo-longer")

    runs = {row["policy"]: row["runs"] for row in report_of(run, *command)["table"]}

    assert runs == {"ppo-*": 2, "straight": 1, "ppo-copy": 1, "ppo-clipped": 1, "ppo-longer": 1}
    assert len(report_of(run, *command, "--no-join-runs")["table"]) == 6


def test_without_a_test_split_it_says_what_it_uses(run, tmp_path):
    code, out, err = run("straight", write(tmp_path / "few", [episode()], "train"), "--json")
    assert (code, json.loads(out)["split"]) == (0, "all") and "not held out" in err


@pytest.mark.parametrize(
    ("policy", "flags", "code", "cause"),
    [
        ("straight", ["--split", "val"], 2, "'val' is empty"),
        ("strait", [], 2, "'strait' is none of the policies"),
        ("my_policies:absent", [], 2, "no attribute"),
        ("my_policies:np", [], 2, "must be a function"),
        ("my_policies:lost", [], 1, "NaN"),
        ("straight", ["--clip", "nowhere"], 2, "no accepted clip"),
        ("straight", ["--clip", "touching"], 2, "start_touches_person"),
        ("straight", ["--max-speed-mps", "-1"], 2, "max_speed_mps"),
        ("straight", ["--seed", "-1"], 2, "seed must be a whole number of at least 0"),
        ("straight", ["--envs", "0"], 2, "at least 1"),
        ("straight", ["--against", "absent.parquet"], 2, "absent.parquet"),
        ("straight", ["--video", "film.txt"], 2, ".mp4"),
        ("straight", ["--config", "absent.yaml"], 2, "absent.yaml"),
        ("straight", ["--table", "table.xlsx"], 2, "table.xlsx must end in one of .md, .tex, .csv"),
        ("straight", ["--metrics", "sucess"], 2, "not sucess"),
        ("walker", ["--goals", "far"], 2, "no far goals"),
    ],
)
def test_bad_input_is_named_without_a_traceback(run, dataset, policy, flags, code, cause):
    found, out, err = run(policy, dataset, *flags)
    assert (found, out) == (code, "") and cause in err
