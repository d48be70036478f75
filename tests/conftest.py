import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from PIL import Image

from footfall.cli import main
from footfall.config.environment import keep_quiet
from footfall.pipeline.rendered.street import Street, write_video

pytest_plugins = ["tests.ray_cluster", "tests.s3_server"]

keep_quiet()
os.environ |= {"RAY_ENABLE_AUTO_CONNECT": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # for the tests' own clusters
PILLOW_OPEN = Image.open


@pytest.fixture(autouse=True)
def pillow_as_it_was():
    """Importing ultralytics replaces this function. Only the tests share one process between it and other readers."""
    Image.open = PILLOW_OPEN


@pytest.fixture(scope="session")
def test_data():
    """The folder of public videos and labels, which may not be shipped."""
    if "FOOTFALL_TEST_DATA" not in os.environ:
        pytest.skip("set FOOTFALL_TEST_DATA to the folder of public test data")
    return Path(os.environ["FOOTFALL_TEST_DATA"])


@pytest.fixture(scope="session")
def street():
    return Street(seed=3, size=(640, 360))


@pytest.fixture(scope="session")
def walk(street, tmp_path_factory):
    """Eight seconds of the rendered street. Processes that run the tests together render it once."""
    own = tmp_path_factory.getbasetemp()
    path = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "walk" / "walk.mp4"
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.parent.with_suffix(".lock")):
        if not path.exists():
            write_video(street, path, seconds=8)
    return path


@pytest.fixture(scope="session")
def footfall():
    """Runs the installed command, as a user would."""

    def run(*arguments, status=0, prefix=(), **options):
        command = [*prefix, Path(sys.executable).with_name("footfall"), *arguments]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def run(capsys):
    """Runs a command in this process, and gives what it printed: to stderr, if it is meant to fail."""

    def command(*arguments, status=0):
        capsys.readouterr()
        returned, printed = main(list(map(str, arguments))), capsys.readouterr()
        assert returned == status, printed.err
        return printed.err if status else printed.out

    return command


def has(hardware):
    import torch

    from footfall.perception.precision import has_fast_int8

    return {"gpu": torch.cuda.is_available, "avx2": lambda: has_fast_int8(torch.device("cpu"))}[hardware]()


def pytest_collection_modifyitems(config, items):
    """No install can bring hardware, so its tests are left out and not skipped."""
    unfit = [item for item in items if any(not has(*mark.args) for mark in item.iter_markers("needs"))]
    config.hook.pytest_deselected(items=unfit)
    items[:] = [item for item in items if item not in unfit]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and "FOOTFALL_SKIP_NOTHING" in os.environ:
        report.outcome, report.longrepr = "failed", f"CI skips nothing: {report.longrepr[2]}"
    return report
