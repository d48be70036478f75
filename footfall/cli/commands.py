"""Each command's call and summary. They are named and not imported, so that `--help` answers at once."""

import sys
from collections.abc import Sequence

COMMANDS = {
    "ingest": ("footfall:ingest", "Turn videos into a dataset of episodes."),
    "import crowds": ("footfall:import_crowds", "Make episodes from recordings of crowds."),
    "generate": ("footfall:generate", "Make episodes from generated scenes."),
    "ls": ("footfall:ls", "List a dataset's clips."),
    "stats": ("footfall:stats", "Sum a dataset up."),
    "verify": ("footfall:verify", "Check every file of a dataset."),
    "judge": ("footfall:judge", "Judge a dataset's clips again under other thresholds."),
    "remove": ("footfall:remove", "Take sources out of a dataset."),
    "view": ("footfall:view", "Look through a dataset, or through rollouts, in a browser."),
    "picture": ("footfall:picture", "Draw clips: a frame beside the map and the tracks."),
    "train": ("footfall:train", "Train a robot policy on datasets."),
    "eval": ("footfall:evaluate", "Drive a policy through a dataset's episodes, and score it."),
    "wm collect": ("footfall:collect_transitions", "Gather transitions for the world model."),
    "wm train": ("footfall:train_world_model", "Train a world model on a collection."),
    "wm eval": ("footfall:evaluate_world_model", "Score a world model's safety signal and its planner."),
    "merge": ("footfall:merge", "Join and filter datasets."),
    "publish": ("footfall:publish_release", "Make a release of a dataset."),
    "export onnx": ("footfall:export_onnx", "A trained policy, for a robot."),
    "export rerun": ("footfall:export_rerun", "One episode in 3-D, for the Rerun viewer."),
    "export eth-ucy": ("footfall:export_eth_ucy", "Tracks as ETH/UCY text, for trajectory forecasting."),
    "export minari": ("footfall:export_minari", "Rollouts of the walker or a policy, for offline RL."),
    "export lerobot": ("footfall:export_lerobot", "The same, for imitation learning with LeRobot."),
    "export ros-map": ("footfall:export_ros_map", "Maps for ROS's map server."),
    "replay": ("footfall:replay", "Play a ROS bag to a policy, and see what it would have done."),
    "doctor": ("footfall:doctor", "Check that this machine can run a profile."),
    "sample": ("footfall:sample", "Render a street walk to try Footfall on."),
    "bench": ("footfall.bench.calls:ingest", "Measure the accuracy, speed or scale of ingest."),
    "bench paper": ("footfall.bench.calls:paper", "Time and score the paper profile."),
    "bench simulator": ("footfall.bench.calls:simulator", "Measure the simulator."),
    "bench training": ("footfall.bench.calls:training", "Measure training's steps a second."),
    "bench ablations": ("footfall.bench.calls:ablations", "Train and score the paper's variants."),
    "bench publish": ("footfall.bench.calls:publish", "Time publishing against a copy."),
    "bench viewer": ("footfall.bench.calls:viewer", "Time the opening of a very large site."),
    "bench transfer": ("footfall.bench.calls:transfer", "Drive a policy in another simulator."),
    "bench navigator": ("footfall.bench.calls:navigator", "Time the Navigator on a long drive."),
}


def find_command(arguments: Sequence[str]) -> tuple[str, list[str]]:
    """Its name, which has one word or two, and the rest."""
    first, *rest = arguments or [""]
    if rest and f"{first} {rest[0]}" in COMMANDS:
        return f"{first} {rest[0]}", rest[1:]
    if first == "export" and any(word.lower().endswith(".onnx") for word in rest):
        return "export onnx", rest
    return first, rest


def list_choices(first: str, rest: Sequence[str]) -> int:
    """The answer to words that name no command, and its exit status: 0 if they asked for help."""
    names = [name for name in COMMANDS if name.split()[0] == first] or COMMANDS
    asked, lines = (
        not {"-h", "--help"}.isdisjoint([first, *rest[:1]]),
        [f"  {name:17}{COMMANDS[name][1]}" for name in names],
    )
    print("usage: footfall COMMAND [--help]", "", *lines, sep="\n", file=sys.stdout if asked else sys.stderr)
    return 0 if asked else 2
