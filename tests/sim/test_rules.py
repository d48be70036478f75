"""The core against the plain version of the rules."""

from collections import Counter

import numpy as np
import pytest

from footfall.sim.core.world import Outcome
from footfall.sim.evaluation.rollouts import Evaluation
from footfall.sim.settings import Settings
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source

from .made_up import episode, random_episode, seek
from .plain_rules import PlainRollout

FORMS = ("paper", "compact")
ABLATIONS = {"view_deg": 90, "mark_unseen": True, "proxemics_penalty": 0.1, "unseen_penalty": 0.05}
ROBOTS = {
    "length_m": (0.3, 1.1),
    "width_m": (0.2, 0.8),
    "max_speed_mps": (0.9, 1.6),
    "max_turn_radps": (1, 3),
    "max_acceleration_mps2": (1, 4),
    "max_turn_acceleration_radps2": (6, 20),
    "delay_steps": (0, 3),
}


@pytest.mark.parametrize("options", [{}, ABLATIONS, ROBOTS], ids=["default", "ablations", "robots"])
def test_the_core_does_not_depart_from_the_papers_rules(options):
    settings, random = Settings(working_set=5, replays=2, **options), np.random.default_rng(1)
    episodes = [random_episode(seed) for seed in range(12)]
    simulator, twin = (Simulator(Source(episodes), 8, settings.changed(observation=form)) for form in FORMS)
    step, compact, plain, outcomes = simulator.reset(3), twin.reset(3), {}, Counter()
    for tick in range(260):
        for env in np.flatnonzero(simulator.starting):
            task = simulator.tasks[env].copy()
            plain[env] = PlainRollout(episodes[task["clip"]], task, settings)
            assert not plain[env].hits_person() and not plain[env].hits_map()
            assert (step.reward[env], step.outcome[env]) == (0, Outcome.RUNNING)
        np.testing.assert_allclose(compact.observation[tick % 8], plain[tick % 8].compact(), atol=1e-4)
        if tick % 3 == 0:
            expected = plain[tick % 8].paper()
            assert expected.keys() == step.observation.keys()
            for name, part in expected.items():
                np.testing.assert_allclose(step.observation[name][tick % 8], part, atol=1e-4, err_msg=name)

        actions = seek(step.observation["goal"], random, np.linspace(0, 1.5, 8)[:, None])
        actions[0, 1] *= tick % 2
        actions[7, 0] -= 1.0  # it dawdles until time is up
        step, compact = simulator.step(actions), twin.step(actions)
        for env in np.flatnonzero(~simulator.starting):
            outcome, reward = plain[env].step(actions[env])
            assert Outcome(step.outcome[env]).name.lower() == outcome
            assert [step.reward[env], step.reward_terms[env].sum()] == pytest.approx([reward] * 2, abs=1e-5)
            outcomes[outcome] += 1
    assert len(outcomes) == len(Outcome), f"too easy a test: {outcomes}"


def test_the_metrics_of_a_rollout_do_not_depart_from_their_definitions():
    scene = episode(people=[(12, 0.9, -1, 0)], boxes=[(0, 0, 70, -20, 20, 255), (150, 100, 130, -9, 9, 200)])
    settings, actions = Settings(starts="evaluation"), []

    def policy(observation):
        actions.append(seek(observation["goal"], np.random.default_rng(len(actions)), 0.5))
        return actions[-1]

    tasks = []
    results = Evaluation(policy, settings).run(Source(scene), lambda sim, _: tasks.append(sim.tasks[0].copy()))
    plain, rows, outcome = PlainRollout(scene, tasks[0], settings), [], "running"
    while outcome == "running":
        outcome, reward = plain.step(actions[plain.steps][0])
        moved, unsupported = abs(plain.velocity[0]) / 10, np.isnan(plain.underfoot(scene.frames)).mean() > 0.5
        seen = np.isfinite(plain.local_map())[2::5, 2::5].mean()
        assert seen == pytest.approx(np.isfinite(plain.local_map()).mean(), abs=0.01)
        rows.append([0.1, reward, moved, moved * unsupported, (plain.nearest_m() <= 1.2) / 10, seen])
    totals = dict(zip(("time_s", "reward", "path_m", "unseen_path_m", "personal_s"), np.sum(rows, 0), strict=False))
    expected = totals | {"measured_share": np.mean(rows, 0)[-1], "outcome": outcome}
    assert min(totals["personal_s"], totals["unseen_path_m"], totals["path_m"] - totals["unseen_path_m"]) > 0
    assert {name: results[name][0].as_py() for name in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("cells", "outcome"),
    [([0] * 6, "running"), ([0] * 7, "running"), ([0] * 8, "static_collision"), ([0] * 7 + [31], "static_collision")],
)
def test_the_percentile_is_not_rounded_to_a_count_of_cells(cells, outcome):
    """With seven cells at 0, the 20th percentile of 35 is four fifths of the eighth value."""
    boxes = [
        (21, 21 + index % 7, 22 + index % 7, index // 7, index // 7 + 1, value) for index, value in enumerate(cells)
    ]
    simulator = Simulator(Source(episode(boxes=boxes, speed=1.225)), 1, Settings(starts="evaluation", width_m=0.51))
    simulator.reset()
    assert Outcome(simulator.step([[0, 0]]).outcome[0]).name.lower() == outcome


def test_arriving_in_contact_is_not_a_success():
    def outcome(people):
        run = Evaluation(lambda _: [[1.3, 0]], Settings(starts="evaluation")).run(Source(episode(people=people)))
        return run["outcome"][0].as_py(), round(run["time_s"][0].as_py() * 10)

    alone, steps = outcome([])
    assert (alone, outcome([(17.4, 0, 0, 0, 20 + steps, 200)])) == ("success", ("person_collision", steps))
