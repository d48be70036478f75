import json
import math
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import shapely

from footfall.bench.transfer.scenarios import Person, draw_scenario
from footfall.bench.transfer.streets import Street
from footfall.bench.transfer.trials import play
from footfall.bench.transfer.world import Options, World
from footfall.cli import main
from footfall.policy.loading import policy_for_robot
from footfall.robot.settings import NavigatorSettings

ROBOT = NavigatorSettings(background=False, max_speed_mps=1.3)
UNGUARDED = replace(ROBOT, monitor=False)


def staged(*people, blocks=()):
    street = Street(shapely.box(-9, -4, 9, 4), list(blocks), [])
    return replace(draw_scenario(0, 0), street=street, start=(0, 0, 0), goal=(5, 0), people=list(people))


def test_the_scenarios_have_the_papers_mix_and_follow_from_the_seed():
    scenarios = [draw_scenario(3, index) for index in range(160)]
    for street in ("pavement", "alley", "market", "junction"):
        own = [each for each in scenarios if each.street_name == street]
        assert Counter(each.encounter for each in own) == {
            "head-on": 10,
            "same-direction": 5,
            "crossing": 5,
            "mixed": 20,
        }
        assert set(Counter(each.crowd for each in own).values()) == {13, 14}
    for each in scenarios:
        least, most = map(int, each.crowd.split("-"))
        assert least <= len(each.people) <= most and 18 <= math.dist(each.start[:2], each.goal) <= 22
        for person in each.people if each.encounter != "mixed" else []:
            x, y = np.subtract(person.waypoints[0], person.start)
            assert each.encounter == ("crossing" if abs(y) > 2 * abs(x) else "same-direction" if x > 0 else "head-on")
    for each in scenarios[:12]:
        ways = shapely.get_parts(each.street.free(0.6))
        assert any(shapely.contains_xy(way, [each.start[:2], each.goal]).all() for way in ways)
    assert draw_scenario(3, 2) == scenarios[2] != draw_scenario(4, 2)


@pytest.mark.parametrize("index", range(4))
def test_the_quick_lidar_gives_ir_sims_own_ranges(index):
    scenario = draw_scenario(5, index)
    with closing(World(scenario, ROBOT)) as quick, closing(World(scenario, ROBOT, Options(ir_sim_lidar=True))) as own:
        for _ in range(8):
            assert quick.step(1, 1.5) == own.step(1, 1.5)
            assert quick.scan().ranges == pytest.approx(own.scan().ranges, abs=1e-9)


def test_people_walk_round_a_robot_that_stands_in_their_way():
    with closing(World(staged(Person((4, 0.05), [[-7, 0], [7, 0]], 1.2)), ROBOT)) as world:
        assert {world.step(0, 0) for _ in range(60)} == {None}
        assert world.people[0, 0] < -1


def test_each_outcome_is_told_apart(monkeypatch):
    monkeypatch.setattr("footfall.bench.transfer.world.LIMIT_S", 5.0)
    straight, walled = policy_for_robot("straight", ROBOT)[0], staged(blocks=[shapely.box(2, -1, 3, 1)])
    arrived = play(straight, ROBOT, staged())
    assert arrived["outcome"] == "success" and 4 <= arrived["path_m"] <= 4.13
    assert play(straight, UNGUARDED, walled)["outcome"] == "static_collision"
    assert play(straight, ROBOT, walled)["outcome"] == "timeout"
    rushed = staged(Person((0.8, 0), [[-7, 0], [7, 0]], 1.5))
    assert play(straight, UNGUARDED, rushed)["outcome"] == "person_collision"


def test_pretrained_arrives_where_straight_does_not(capsys):
    reports = []
    for policy in ("pretrained", "straight"):
        assert (
            main(["bench", "transfer", policy, "--scenarios=4", "--max-speed-mps=1.3", "--no-monitor", "--json"]) == 0
        )
        reports.append(json.loads(capsys.readouterr().out))
    assert [report["episodes"] for report in reports] == [4, 4]
    assert reports[0]["success"] == 1 and reports[1]["success"] <= 0.5
    assert sum(reports[1][name] for name in ("success", "person_collision", "static_collision", "timeout")) == 1


def test_the_long_drive_moves_the_robot_with_perception_in_its_thread(capsys):
    assert main(["bench", "navigator", "straight", "--minutes=0.2", "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert 1 < figures["driven_m"] <= 6 and figures["step_median_ms"] <= figures["step_p99_ms"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("transfer walker", "follows an episode's recording"),
        ("transfer nobody", "'nobody' is none of the policies"),
        ("transfer straight --seed=-1", "seed must be"),
        ("transfer straight --sensors rgbd", "--sensors"),
        ("navigator --minutes=0", "minutes must be"),
    ],
)
def test_bad_usage_names_its_cause(arguments, cause, capsys):
    assert main(["bench", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err


def test_the_hard_tier_blocks_the_direct_way_and_leaves_another():
    scenarios = [draw_scenario(3, index, hard=True) for index in range(16)]
    for each in scenarios:
        ends = [each.start[:2], each.goal]
        assert any(shapely.contains_xy(way, ends).all() for way in shapely.get_parts(each.street.free(0.6)))
    yards = [each for each in scenarios if each.index // 4 % 2]
    assert (
        sum(each.street.blocks[-1].intersects(shapely.LineString([each.start[:2], each.goal])) for each in yards) >= 6
    )
    assert {person.heed for each in scenarios for person in each.people} == {"late", "never"}
    assert any(
        math.dist(a.start, b.start) == pytest.approx(0.7) for each in scenarios for a, b in pairwise(each.people)
    )


def test_somebody_heedless_walks_into_the_robot_and_scans_come_late():
    scenario = replace(staged(Person((4, 0.05), [[-7, 0], [7, 0]], 1.2, "never")), scan_delay_s=0.2)
    with closing(World(scenario, ROBOT)) as world:
        while world.messages() and not (outcome := world.step(0, 0)):
            assert world.time_s < 4
        assert outcome == "person_collision" and world.time_s - world.messages()[-1].time_s == pytest.approx(0.2)
