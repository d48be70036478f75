"""Playing a robot's recording to a policy."""

import csv
import json
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from footfall.api.results import Written
from footfall.config.calls import call
from footfall.config.display import table, with_progress
from footfall.config.extras import require
from footfall.config.settings import Config
from footfall.config.values import Location, PolicyLike, each_of
from footfall.errors import SetupError
from footfall.robot.ros.reading import NONE, Reading
from footfall.robot.settings import NavigatorSettings
from footfall.schemas import FRAME_RATE_HZ
from footfall.storage.outputs import whole

if TYPE_CHECKING:
    from footfall.robot.navigator import Navigator
    from footfall.robot.ros.recording import Recording

TABLE, VIDEO, RECORD = "commands.csv", "replay.mp4", "replay.json"


@dataclass(frozen=True)
class Replaying(Config):
    reading: Reading = field(default_factory=Reading)
    robot: NavigatorSettings = field(default_factory=NavigatorSettings)


# The bag settles these, or a replay has no use for them.
@call(Replaying(), extra="robot", without=("sensors", "background", "tracks_timeout_s", "map_timeout_s"))
def replay(
    policy: PolicyLike,
    bags: Sequence[Location],
    *,
    out: Location,
    go_to: tuple[float, float] | None = None,
    detector: bool = False,
    video: bool = True,
    **settings: Any,
) -> Written:
    """Play a ROS 1 or ROS 2 bag to the Navigator, and write a video of what it saw and a table of what it chose.

    policy: An ONNX file, or any other that `evaluate` takes.
    bags: A ROS 2 bag's folder, or the .bag, .mcap or .db3 files of one recording.
    out: A new folder.
    go_to: A goal in the frame of the odometry, in place of the bag's.
    detector: Find people in the colour images with DETR, so that those who stand are tracked too. It needs torch.
    video: Without it, only the table is written, which is quicker.
    """
    from footfall.policy.loading import policy_for_robot, policy_name
    from footfall.robot.navigator import Navigator
    from footfall.robot.ros.bag import Bag
    from footfall.robot.ros.recording import Recording

    given, paths = Replaying().changed(**settings | ({"goals": NONE} if go_to else {})), list(map(Path, each_of(bags)))
    with whole(out) as folder, Bag(paths) as bag:
        driver, robot = policy_for_robot(policy, given.robot)
        recording = Recording(bag, given.reading, robot, detector)
        waypoints = [] if recording.topics.goals else [go_to] if go_to else recording.way_taken()
        folder.mkdir()
        record = {
            "policy": policy_name(policy),
            "bags": paths,
            "go_to": go_to,
            "detector": detector,
            "reading": given.reading.record(),
        }
        record |= {"topics": asdict(recording.topics), "robot": recording.settings.record()}
        (folder / RECORD).write_text(json.dumps(record, indent=1, default=str))
        with Navigator(driver, recording.settings, detector=_detr() if detector else None) as navigator:
            navigator.follow(waypoints)
            if not (states := _write(folder, recording, navigator, bag.duration_s, video)):
                raise SetupError(f"{bag.name}: no time passes in this bag")

    topics = table(("input", "topic"), [each for each in asdict(recording.topics).items() if each[1]])
    summary = (
        f"{topics}\n\n{table(('state', 'steps'), states.most_common())}\n\n{out} has {TABLE}{f' and {VIDEO}' * video}."
    )
    dropped = [f"{topic}: {count:,} dropped: {cause}" for (topic, cause), count in recording.translator.dropped.items()]
    return Written(os.fspath(out), summary, dropped + [f"{name}: {cause}" for name, cause in bag.damage.items()])


def _detr() -> Any:
    require("torchvision")  # so that the extra which has all of DETR's libraries is the one advised
    from footfall.perception.people.detr import Detr
    from footfall.perception.runtime import Runtime

    return Detr(Runtime(integers=True))


def _write(folder: Path, recording: Recording, navigator: Navigator, duration_s: float, video: bool) -> Counter[str]:
    """Returns how many steps had each state."""
    from footfall.robot.replay import replay
    from footfall.robot.video import SIZE, draw
    from footfall.storage.films import filming

    states = Counter[str]()
    with ExitStack() as stack:
        rows = csv.writer(stack.enter_context((folder / TABLE).open("w", newline="", encoding="utf-8")))
        film = stack.enter_context(filming(folder / VIDEO, FRAME_RATE_HZ, SIZE)) if video else None
        for step in with_progress(replay(recording, navigator), round(duration_s * FRAME_RATE_HZ), "Replaying"):
            row, command = step.row(), step.command
            rows.writerows([row.values()] if states else [row.keys(), row.values()])
            states[command.stop or ("held_back" if command.held_back else "driving")] += 1
            if film:
                film(draw(command, step.time_s, recording.settings, recording.translator.colour()))
    return states
