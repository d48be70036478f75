"""Each install does what it promises, in an environment that holds only what pyproject.toml asks for."""

import json
import os
import subprocess
import sys
import tomllib
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from footfall.config.extras import EXTRAS

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def installed_with(*extras, group=None):
    """The names of the distributions that pip would install; or with only a group, in place of the dependencies."""
    project, seen = PYPROJECT["project"], set()
    waiting = [("footfall", extra) for extra in ("", *extras)]
    if group:
        waiting = [(Requirement(line).name, "") for line in PYPROJECT["dependency-groups"][group]]
    while waiting:
        name, extra = each = waiting.pop()
        if each in seen:
            continue
        seen.add(each)
        if name == "footfall":
            lines = project["optional-dependencies"][extra] if extra else project["dependencies"]
        else:
            lines = distribution(name).requires or []
        for wanted in map(Requirement, lines):
            asked = not wanted.marker or wanted.marker.evaluate({"extra": extra})
            if asked and wanted.name not in PYPROJECT["tool"]["uv"]["exclude-dependencies"]:
                waiting += [(canonicalize_name(wanted.name), part) for part in ("", *wanted.extras)]
    return {name for name, _ in seen} - {"footfall"}


def link_install(folder, *extras, group=None):
    """A site-packages of links to just those."""
    folder.mkdir()
    (folder / "footfall").symlink_to(ROOT / "footfall")
    for each in map(distribution, installed_with(*extras, group=group)):
        for top in {file.parts[0] for file in each.files} - {"..", *os.listdir(folder)}:  # noqa: PTH208
            (folder / top).symlink_to(each.locate_file(top))


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Runs Python with no extra installed."""
    folder = tmp_path_factory.mktemp("base")
    link_install(folder / "packages")

    def run(*arguments, status=0):
        command, environment = [sys.executable, "-S", *map(str, arguments)], {"PYTHONPATH": str(folder / "packages")}
        done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    run("-m", "footfall.cli", "generate", "--episodes", "2", "--out", "scenes")
    return run


@pytest.mark.parametrize("extras", [(), ("video",), ("robot",), ("export",)])
def test_the_small_installs_bring_neither_ray_nor_torch(extras):
    assert not installed_with(*extras) & {"ray", "torch"}


def test_each_extra_brings_the_modules_that_it_is_recommended_for():
    providers = packages_distributions()
    for extra, modules in EXTRAS.items():
        added = installed_with(extra) - installed_with() | {"boxmot", "depth-anything-3"}  # the dependency groups
        assert [module for module in modules if not added & set(map(canonicalize_name, providers[module]))] == []


def test_every_folder_of_code_is_a_package_and_so_in_the_wheel():
    folders = {file.parent for file in (ROOT / "footfall").rglob("*.py", recurse_symlinks=True)}
    assert len(folders) > 40 and [folder for folder in folders if not (folder / "__init__.py").exists()] == []


def test_datasets_and_the_simulator_need_no_extra(base):
    report = base("-m", "footfall.cli", "eval", "walker", "scenes", "--split", "all", "--json")
    assert json.loads(report.stdout)["success"] == 1
    base("-m", "footfall.cli", "view", "scenes", "--no-open")
    base("-m", "footfall.cli", "publish", "scenes", "release")


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("ingest walk.mp4 --out walks", "ingest"),
        ("train scenes --out run", "train"),
        ("eval pretrained scenes", "policy"),
        ("sample walk.mp4", "video"),
    ],
)
def test_a_command_names_the_extra_that_it_lacks(base, command, extra):
    assert f"pip install '.[{extra}]'" in base("-m", "footfall.cli", *command.split(), status=2).stderr


DRIVE = """
import sys, numpy as np
from footfall.robot.messages import Odometry, Scan
from footfall.robot.navigator import Navigator
from footfall.robot.onnx_policy import OnnxPolicy
from footfall.robot.settings import NavigatorSettings

with Navigator(OnnxPolicy(sys.argv[1]), NavigatorSettings(background=False)) as navigator:
    navigator.go_to(5, 0)
    for step in range(15):
        navigator.receive(Odometry(step / 10, 0, 0, 0, 0, 0))
        beams = np.arange(720)
        navigator.receive(Scan(step / 10, beams * np.pi / 360, np.where(abs(beams - 100 - 4 * step) < 8, 3.0, 8.0)))
        command = navigator.step(step / 10)
print(len(command.seen.people), command.wanted is not None)
"""


def test_the_navigator_drives_and_tracks_in_an_install_of_under_400_mb(tmp_path):
    link_install(packages := tmp_path / "packages", group="navigator")
    command = [sys.executable, "-S", "-c", DRIVE, ROOT / "tests/released/policy.onnx"]

    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(packages)}, capture_output=True)

    assert done.stdout.split() == [b"1", b"True"], done.stderr
    files = [file for file in packages.rglob("*", recurse_symlinks=True) if "__pycache__" not in file.parts]
    assert sum(file.stat().st_size for file in files) < 400e6
