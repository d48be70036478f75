"""One call for each benchmark. Those of the simulator and of training on a GPU need neither Ray, zarr nor gymnasium."""

import os
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Annotated, Any, Literal

from footfall.api.results import Figures, Written
from footfall.api.scores import Report, metric_tables
from footfall.config.calls import call
from footfall.config.display import console, with_progress
from footfall.config.environment import torch_threads
from footfall.config.extras import require
from footfall.config.values import Count, Location, PolicyLike, Positive, Whole, Within, each_of, read
from footfall.errors import SetupError
from footfall.policy.recipe import Preset, recipe_of
from footfall.robot.settings import NavigatorSettings
from footfall.state.robot import described
from footfall.storage.outputs import mark_of, replacing

IN_STEP = NavigatorSettings(background=False)  # so that a seed gives the same result every time


@call(extra="bench", as_json=True)
def ingest(
    what: str = "all",
    *,
    data: Location | None = None,
    seeds: tuple[Whole, ...] = (0, 1, 2),
    copies: Count = 4,
    against: Location | None = None,
    clips: Count = 100_000,
    workers: Count = 64,
    wait_s: Positive = 1.0,
) -> Figures:
    """Measure ingest. `footfall --help` lists the other benchmarks.

    what: accuracy, speed, all for both, or scale, which runs the driver and Ray with stages that only wait.
    data: The folder of public videos and labels; by default FOOTFALL_TEST_DATA. Without it, rendered walks are used.
    seeds: For accuracy: the streets to render, each with few people and with three crowds.
    copies: For speed: how many clips one command is given.
    against: For speed: the `footfall` command of another install, to time on the same clips.
    clips: For scale.
    workers: For scale.
    wait_s: For scale: how long a clip takes.
    """
    read("what", Literal["all", "accuracy", "speed", "scale"], what)
    folder = Path(named).absolute() if (named := data or os.environ.get("FOOTFALL_TEST_DATA")) else None
    if folder and not (folder / "walks").is_dir():
        raise SetupError(f"{folder} has no folder called walks")
    from footfall.bench.ingest import accuracy, scale, speed

    with TemporaryDirectory() as work:
        if what == "scale":
            return Figures(scale.measure_scale(clips, workers, wait_s, Path(work)))
        figures = Figures(accuracy.measure_accuracy(folder, seeds, Path(work)) if what != "speed" else {})
        figures |= (
            speed.measure_speed(folder, Path(work), copies, Path(against) if against else None)
            if what != "accuracy"
            else {}
        )
    return figures


@call(extra="paper", as_json=True)
def paper(
    *, height_px: Literal[360, 720, 1080] = 720, fps: Literal[10, 30] = 30, seed: Whole = 0, threads: Count = 2
) -> Figures:
    """Time and score the paper profile on a rendered clip of 20 s, whose truth stands in for the networks.

    If there is a GPU, the networks are timed too, with random weights.

    height_px: Of the video. Rendering it takes most of the time.
    seed: Which street.
    """
    import torch

    from footfall.bench.ingest.paper import bench_chain
    from footfall.pipeline.rendered.sample import Sample

    with TemporaryDirectory() as folder, torch_threads():
        figures = Figures(bench_chain(Sample(Path(folder), 20.0, seed, height_px, fps), threads))
    if torch.cuda.is_available():
        from footfall.bench.paper_networks import time_networks

        figures |= {"gpu": torch.cuda.get_device_name(), "network_seconds": time_networks()}
    return figures


@call(as_json=True)
def simulator(
    what: str,
    datasets: Sequence[Location] = (),
    *,
    seconds: Positive = 5.0,
    envs: Count | None = None,
    threads: Count | None = None,
    train_to: Location | None = None,
) -> Figures:
    """Measure the simulator.

    what: speed: steps a second on the CPU, beside ir-sim if it is installed. gpu: the same on a GPU, and its agreement
        with the CPU. streaming: start-up and memory until every episode has had its turn. predictor: the error of
        learned people on the test split, beside constant velocity.
    datasets: With none, 64 generated episodes.
    seconds: Of each timing.
    envs: By default 256 with the paper's observation and 2,048 with the compact one, and 16,384 on a GPU.
    train_to: For predictor: train a new one on the train split, write it to this .npz file, and score that.
    """
    from footfall.bench import simulator as measures
    from footfall.sim.scenes.batch import Batch

    if read("what", Literal["speed", "gpu", "streaming", "predictor"], what) == "predictor":
        return Figures(measures.measure_predictor(each_of(datasets), train_to))
    episodes = each_of(datasets) or [Batch(64, seed=0).draw(index)[1] for index in range(64)]
    if what == "streaming":
        # Short rollouts bring every episode's turn sooner, and change nothing in what is loaded.
        return Figures(
            measures.measure_streaming(episodes, measures.FORMS["compact"].changed(max_steps=3), envs or 2048)
        )
    return Figures(measures.measure_forms(episodes, "cuda" if what == "gpu" else "cpu", envs, threads, seconds))


@call(extra="train", as_json=True)
def training(
    datasets: Sequence[Location] = (),
    *,
    preset: Preset = "compact",
    device: Literal["cpu", "cuda"] = "cpu",
    scale: Count = 1,
    runners: Whole | None = None,
    without_ray: bool = False,
    seconds: Positive = 20.0,
) -> Figures:
    """Measure training's steps a second.

    datasets: With none, generated scenes.
    scale: Multiplies the environments, the minibatch and the replays of each episode. A GPU wants 16 or more.
    runners: By default as many as `train` would start.
    without_ray: Leave RLlib out.
    seconds: Of each timing.
    """
    from footfall.api.training import rllib_engine
    from footfall.bench.training import engine_rates, simulator_rate
    from footfall.policy.training.curriculum import Curriculum
    from footfall.policy.training.engine import PlainEngine

    recipe, paths = recipe_of(preset, mix="balanced"), [os.fspath(each) for each in each_of(datasets)]
    recipe = recipe.changed(**{name: scale * recipe.flat()[name] for name in ("envs", "minibatch", "replays")})
    curriculum = Curriculum(paths, recipe)
    figures = Figures(simulator=simulator_rate(curriculum, recipe, device, seconds / 4))
    plain = engine_rates(PlainEngine(curriculum, recipe, device), seconds)
    figures |= {f"plain_{name}": rate for name, rate in plain.items()}
    if not without_ray:
        with torch_threads(), rllib_engine(paths, recipe, device, runners) as engine:
            figures |= {f"rllib_{name}": rate for name, rate in engine_rates(engine, seconds).items()}
        figures["rllib_over_plain"] = figures["rllib_end_to_end"] / plain["end_to_end"]
    return figures


@call(extra="train", resumes=True)
def ablations(
    datasets: Sequence[Location],
    *,
    out: Location,
    preset: Literal["compact", "paper"] = "compact",
    steps: Count = 2_000_000,
    seeds: tuple[Whole, ...] = (0,),
    variants: tuple[str, ...] = (),
) -> Written:
    """Train each of the paper's variants, score it on the test split, and write the tables to OUT/ablations.md.

    out: The folder for the runs.
    steps: For each run. The paper's have 30 million.
    variants: By default all that apply to the preset.
    """
    from footfall.bench.ablations import VARIANTS, Ablations
    from footfall.sim.source import Source

    study = Ablations([os.fspath(each) for each in each_of(datasets)], Path(out), preset, steps, seeds or (0,))
    known, kind = list(filter(study.applies, VARIANTS)), "tables of ablations"
    if unknown := set(variants) - set(known):
        raise SetupError(f"the preset {preset} has no variant {min(unknown)}, only {', '.join(known)}")
    Source(study.datasets, "test")  # an empty split is better found now than after the training
    with replacing(study.folder / "ablations.md", kind) as page:
        for variant, seed in product(variants or known, study.seeds):
            console().print(f"Training {variant} with seed {seed}")
            study.train(variant, seed)
        page.write_text(f"{(tables := study.tables(variants or known))}\n<!-- {mark_of(kind)} -->\n")
    return Written(str(study.folder / "ablations.md"), tables.rstrip())


@call(as_json=True)
def publish(dataset: Location, *, scratch: Location | None = None, repeats: Count = 5) -> Figures:
    """Time `footfall publish` against a plain copy of the same files. Both are whole commands, and take turns.

    dataset: A local one, such as that of `footfall generate --episodes 10000`.
    scratch: A folder or a bucket's URI, in which a new folder is made and deleted. By default the temporary folder.
    """
    from footfall.bench.publishing import measure_publishing

    return Figures(measure_publishing(Path(dataset).absolute(), os.fspath(scratch or gettempdir()), repeats))


@call(IN_STEP, extra="bench", as_json=True, without=("background",))
def transfer(
    policy: PolicyLike,
    *,
    seed: Whole = 0,
    scenarios: Count = 160,
    hard: bool = False,
    careless_people: bool = False,
    ir_sim_lidar: bool = False,
    **settings: Any,
) -> Report:
    """Drive a policy through streets with reactive people in ir-sim, with only a LiDAR and odometry.

    seed: Each seed has other scenarios.
    scenarios: Play only so many. Streets, encounters and crowds take turns.
    hard: More people, often in pairs, who make way late or never; a dead end in half of the streets; late scans.
    careless_people: A harder test, in which people dodge late and may walk into a robot that stands still.
    ir_sim_lidar: Let ir-sim cast the LiDAR's beams itself. It gives the same ranges, and takes three times as long.
    """
    if set((robot := IN_STEP.changed(**settings)).sensors) - {"tracks"} != {"scan"}:
        raise SetupError("--sensors must be scan, or scan and tracks, which gives people's true tracks")
    require("irsim")
    import pyarrow as pa

    from footfall.bench.transfer.trials import run_trials, summarise
    from footfall.bench.transfer.world import Options
    from footfall.policy.loading import policy_for_robot, policy_name

    options, robot = Options(careless_people, hard, ir_sim_lidar), policy_for_robot(policy, robot)[1]
    rows = list(with_progress(run_trials(policy, robot, seed, scenarios, options), scenarios, "Driving"))
    run = {
        "policy": policy_name(policy),
        "seed": seed,
        "settings": robot.record() | options._asdict(),
        "scenarios": rows,
    }
    figures, title = (
        summarise(rows) | run,
        f"{len(rows)} scenarios of seed {seed}. The robot is {described(robot.flat())}",
    )
    tables = metric_tables(figures, {"by_crowd": "people", "by_street": "street", "by_encounter": "encounter"})
    return Report(figures, pa.Table.from_pylist(rows), "\n\n".join([title, *tables]))


@call(extra="bench", as_json=True)
def navigator(
    policy: PolicyLike = "pretrained",
    *,
    minutes: Annotated[float, Within(0, 10_000, above=True)] = 60.0,
    seed: Whole = 0,
) -> Figures:
    """Time the Navigator's control step, and watch its memory, on one long drive through ir-sim's streets.

    policy: An ONNX file, as on a robot, or any other.
    minutes: Of simulated time. An hour takes about three minutes.
    """
    require("irsim")
    from footfall.bench.transfer.drive import measure_drive

    return Figures(measure_drive(policy, minutes, seed))


@call(extra="bench", as_json=True)
def viewer(dataset: Location, *, clips: Count = 180_000) -> Figures:
    """Repeat a dataset's clips, write their site without episodes or videos, and open each page in Chromium."""
    from footfall.bench.viewer import measure_viewer
    from footfall.storage.dataset import open_dataset

    return Figures(measure_viewer(open_dataset(dataset), clips))
