"""`replay`."""

import csv
import json
from collections import Counter
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tyro.conf import Positional, Suppress, arg

from ..perception import WeightsError
from ..publish.exports.outputs import whole
from ..robot.ros.reading import NONE, ChoiceError, Reading
from ..robot.settings import NavigatorSettings, Sensor
from .config import ConfigFile, parse_configured
from .extras import require
from .progress import with_progress
from .terminal import UsageError, complain, print_table, printable

if TYPE_CHECKING:
    from ..robot.navigator import Navigator
    from ..robot.ros.recording import Recording

TABLE, VIDEO, RECORD = "commands.csv", "replay.mp4", "replay.json"


@dataclass(frozen=True)
class Robot(NavigatorSettings):
    # These have no flag: the bag settles them, or a replay has no use for them.
    sensors: Suppress[tuple[Sensor, ...]] = NavigatorSettings.sensors
    background: Suppress[bool] = NavigatorSettings.background
    tracks_timeout_s: Suppress[float] = NavigatorSettings.tracks_timeout_s
    map_timeout_s: Suppress[float] = NavigatorSettings.map_timeout_s


@dataclass(frozen=True)
class Arguments:
    """Play a ROS 1 or ROS 2 bag to the Navigator, and write a video of what it saw and a table of what it chose."""

    policy: Annotated[Positional[str], arg(metavar="POLICY")]
    """An ONNX file, or any other that `eval` takes."""
    bags: Annotated[Positional[tuple[Path, ...]], arg(metavar="BAG...")]
    """A ROS 2 bag's folder, or the .bag, .mcap or .db3 files of one recording."""
    out: Path
    """A new folder."""
    go_to: tuple[float, float] | None = None
    """A goal in the frame of the odometry, in place of the bag's."""
    detector: bool = False
    """Find people in the colour images with DETR, so that those who stand are tracked too. It needs torch."""
    video: bool = True
    """Write only the table, which is quicker."""
    config: ConfigFile = None
    reading: Reading = field(default_factory=Reading)
    robot: Robot = field(default_factory=Robot)


def replay(arguments: list[str]) -> int:
    given = parse_configured(Arguments, "replay", arguments)
    if not given.bags:
        raise UsageError("name a bag after the policy")
    from ..robot.ros.bag import Bag
    from ..robot.ros.recording import Recording

    reading = replace(given.reading, topics=replace(given.reading.topics, goals=NONE)) if given.go_to else given.reading
    try:
        with whole(given.out) as folder, Bag(given.bags) as bag:
            recording = Recording(bag, reading, given.robot, given.detector)
            print_table(("input", "topic"), [each for each in asdict(recording.topics).items() if each[1]])
            with _navigator(given, recording) as navigator:
                states = _write(folder, given, recording, navigator, bag.duration_s)
    except ChoiceError as error:
        raise UsageError(str(error)) from error
    except WeightsError as error:
        complain(str(error))
        return 1

    print()
    print_table(("state", "steps"), states.most_common())
    print(f"\n{printable(str(given.out))} has {TABLE}" + f" and {VIDEO}" * given.video + ".")
    for (topic, cause), count in recording.translator.dropped.items():
        complain(f"{topic}: {count:,} dropped: {cause}")
    for name, cause in bag.damage.items():
        complain(f"{name}: {cause}")
    return 1 if bag.damage or recording.translator.dropped else 0


def _navigator(given: Arguments, recording: Recording) -> Navigator:
    from ..policy.loading import load_policy
    from ..robot.navigator import Navigator
    from ..sim.settings import Settings

    limits = {name: getattr(given.robot, name) for name in ("length_m", "width_m", "max_speed_mps", "max_turn_radps")}
    try:
        policy, detector = load_policy(given.policy, Settings(starts="evaluation", **limits))[0], None
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        how = f"footfall export {given.policy} --out policy.onnx"
        raise UsageError(f"{given.policy} needs torch. Run `{how}` where that is, and give the file") from error
    if given.detector:
        require("torchvision")  # so that the extra which has all of DETR's libraries is the one advised
        from ..perception.detr import Detr
        from ..perception.runtime import Runtime

        detector = Detr(Runtime())
    try:
        navigator = Navigator(policy, recording.settings, detector=detector)
        if not recording.topics.goals:
            navigator.follow([given.go_to] if given.go_to else recording.way_taken())
    except ValueError as error:
        raise UsageError(str(error)) from error
    return navigator


def _write(
    folder: Path, given: Arguments, recording: Recording, navigator: Navigator, duration_s: float
) -> Counter[str]:
    """Returns how many steps had each state."""
    from ..robot.navigator import PERIOD_S
    from ..robot.replay import replay
    from ..robot.video import draw, filming

    folder.mkdir()
    record = asdict(given) | {"topics": asdict(recording.topics), "robot": asdict(recording.settings)}
    (folder / RECORD).write_text(json.dumps(record, indent=1, default=str))
    states = Counter[str]()
    with ExitStack() as stack:
        table = csv.writer(stack.enter_context((folder / TABLE).open("w", newline="", encoding="utf-8")))
        film = stack.enter_context(filming(folder / VIDEO)) if given.video else None
        for step in with_progress(replay(recording, navigator), round(duration_s / PERIOD_S), "Replaying"):
            row, command = step.row(), step.command
            table.writerows([row.values()] if states else [row.keys(), row.values()])
            states[command.stop or ("held_back" if command.held_back else "driving")] += 1
            if film:
                film(draw(command, step.time_s, recording.settings, recording.translator.colour()))
    if not states:
        raise UsageError(f"{', '.join(map(str, given.bags))}: no time passes in this bag")
    return states
