"""Rates, intervals and the paired comparison."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

from footfall.errors import SetupError
from footfall.sim.evaluation.estimates import mcnemar, over_runs, rate_difference, rate_of
from footfall.sim.evaluation.metrics import compare, played, summarise
from footfall.sim.evaluation.results import RESULTS

ROW = dict.fromkeys(RESULTS.names[5:], 1.0) | {"origin": "video", "short": False, "straight_m": 15, "path_m": 20}
ROW |= {"unseen_path_m": 0, "newcomer": False}


def table(*groups):
    rows = [changes if "left_out" in changes else ROW | changes for count, changes in groups for _ in range(count)]
    return pa.Table.from_pylist([{"clip_id": str(index)} | row for index, row in enumerate(rows)], RESULTS)


def test_the_interval_is_the_papers():
    summary = summarise(table((1996, {"outcome": "success"}), (159, {"outcome": "timeout"})))
    assert [round(100 * value, 1) for value in (summary["success"], *summary["intervals"]["success"])] == [
        92.6,
        91.4,
        93.7,
    ]


def test_left_out_episodes_are_counted_and_touch_no_rate():
    summary = summarise(
        table(
            (2, {"outcome": "success", "time_s": 10}),
            (1, {"outcome": "success", "path_m": 14.8, "time_s": 16, "people_near": 5}),
            (1, {"outcome": "person_collision", "origin": "crowds", "people_near": 5.1, "short": True, "path_m": 0}),
            (3, {"left_out": "start_touches_person"}),
        )
    )
    expected = {"episodes": 4, "success": 0.75, "person_collision": 0.25, "left_out": 3, "time_to_goal_s": 12}
    expected |= {"spl": 2.5 / 4, "path_efficiency": 2.5 / 3}
    assert {name: summary[name] for name in expected} == pytest.approx(expected)
    assert summary["intervals"]["time_to_goal_s"] == pytest.approx([12 - 4.303 * 2, 12 + 4.303 * 2], abs=0.01)
    assert summary["left_out_causes"] == {"start_touches_person": 3}
    assert {label: group["episodes"] for label, group in summary["by_density"].items()} == {
        "0-2": 2,
        "2-5": 1,
        "5-10": 1,
    }
    assert summary["by_origin"]["crowds"]["time_to_goal_s"] is None
    assert summary["by_goal"]["short"]["success"] == 0


def test_the_comparison_is_by_pairs():
    won, lost = {"outcome": "success"}, {"outcome": "timeout"}
    result = compare(played(table((49, won), (51, lost))), played(table((40, won), (59, lost), (1, won))))
    assert (result["only_first_succeeds"], result["only_second_succeeds"]) == (9, 1)
    assert result["p_value"] == pytest.approx(2 * (1 + 10) / 2**10)
    low, high = result["intervals"]["success"]
    assert 0 < low < result["success"] == 0.08 < high < 0.15  # two separate intervals would overlap


def test_different_tasks_are_not_paired():
    with pytest.raises(SetupError, match="share no episode"):
        compare(*(played(table((3, {"outcome": "success", "goal_x": x}))) for x in (1, 9)))


@pytest.mark.parametrize(("successes", "count"), [(0, 7), (3, 7), (40, 40)])
def test_wilsons_interval_is_scipys(successes, count):
    _, interval = rate_of(pd.Series(np.arange(count) < successes))
    assert interval == pytest.approx(stats.binomtest(successes, count).proportion_ci(method="wilson"))


def test_playing_the_same_rollouts_again_narrows_no_interval():
    once = table((30, {"outcome": "success"}), (10, {"outcome": "timeout"}), (2, {"left_out": "no_goal"}))
    rival = played(table((25, {"outcome": "success"}), (15, {"outcome": "timeout"})))
    thrice = pa.concat_tables([once] * 3)
    assert summarise(thrice) == summarise(once)
    assert compare(played(thrice), rival) == compare(played(once), rival)


def test_lucky_runs_of_one_recipe_are_seldom_taken_for_a_better_recipe():
    random, trials, alarms = np.random.default_rng(0), 200, np.zeros(3)
    for _ in range(trials):
        chance = 0.6 + random.normal(0, 0.08, (2, 4, 1)) + random.uniform(-0.2, 0.2, 300)
        ours, theirs = random.random(chance.shape) < chance
        gaps = pd.Series(ours.mean(0) - theirs.mean(0))
        (_, (low, high)), p = over_runs(rate_difference(gaps), gaps, pd.Series(ours.mean(1)), pd.Series(theirs.mean(1)))
        alarms += [mcnemar(gaps) < 0.05, p < 0.05, not low <= 0 <= high]
    by_episodes_alone, *with_runs = alarms / trials
    assert by_episodes_alone > 0.4 and max(with_runs) < 0.08
