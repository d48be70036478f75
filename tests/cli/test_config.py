import pytest

from footfall import SetupError
from footfall.cli import main
from footfall.cli.flags import parse
from footfall.config.calls import call


@call()
def job(*, names: tuple[str, ...] = (), limit: float | None = 1.0, count: int = 1, quick: bool = True):
    return {"names": names, "limit": limit, "count": count, "quick": quick}


def run(*arguments):
    return job(**parse("test", job.call, list(map(str, arguments)))[0])


@pytest.fixture
def file(tmp_path):
    return tmp_path / "settings.yaml"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("names: [010, 1:30, 1.10, 2027-01-04]", {"names": ("010", "1:30", "1.10", "2027-01-04")}),
        ('{\n\t"limit": 1e-3,\n\t"names": ["\\ud83d\\udeb6"]\n}', {"limit": 0.001, "names": ("\N{PEDESTRIAN}",)}),
        ("Limit: .inf\nquick: yes\ncount: 010", {"limit": float("inf"), "count": 10}),
        ("limit: null\nquick: false", {"limit": None, "quick": False}),
        ("no-quick: true\nnames: one", {"quick": False, "names": ("one",)}),
        ("---\n# nothing yet", {}),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_arrive_as_they_were_typed(file, content, expected, encoding):
    file.write_text(content, encoding)

    assert run("--config", file) == job(config=file) == job() | expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("limit: 1\nLIMIT: 2", "line 2: LIMIT is given twice"),
        ("names: &a [b, c]\nlimit: [*a, *a]", "line 2: expected a setting's name"),
        ("limmit: 2", "no setting called limmit; did you mean limit"),
        ("quick: maybe", "quick must be true or false, not 'maybe'"),
        ("count: 1.5", "count must be a whole number"),
        pytest.param("[" * 5000, "recursion", id="deep"),
        pytest.param("#" * 5_000_000, "larger than 4 MiB", id="huge"),
    ],
)
def test_a_doubtful_file_is_refused_by_name_and_cause(file, content, cause):
    file.write_text(content)

    with pytest.raises(SetupError, match=f"settings.yaml: .*{cause}"):
        run("--config", file)


def test_flags_and_keywords_beat_the_file(file):
    file.write_text("quick: false\nlimit: 2\nnames: [a]")

    expected = {"names": ("b", "c"), "limit": 2.0, "count": 1, "quick": True}
    assert run("--config", file, "--quick", "--names", "b", "--names", "c") == expected
    assert job(config=file, quick=True, names=["b", "c"]) == expected


def test_false_in_a_file_reaches_settings_that_are_on_by_default(file):
    from footfall import evaluate_world_model, replay

    file.write_text("video: false\nmonitor: off")
    assert replay.call.keywords({"config": file}) == {"video": False, "monitor": False}
    file.write_text("locate: no")
    assert evaluate_world_model.call.keywords({"config": file}) == {"locate": False}


@pytest.mark.parametrize(
    ("command", "flag", "default"),
    [
        ("train", "--envs", "2048"),
        ("train --preset paper", "--envs", "32"),
        ("wm eval", "--locate", "True"),
        ("wm eval --preset paper", "--locate", "False"),
        ("ingest", "--people-model", "detr"),
        ("ingest --profile paper", "--people-model", "yolo11"),
    ],
)
def test_help_shows_the_defaults_that_are_used(capsys, command, flag, default):
    with pytest.raises(SystemExit):
        main([*command.split(), "--help"])

    text = " ".join(capsys.readouterr().out.partition(f"\n  {flag}")[2].split())
    assert text.partition("(default: ")[2].startswith(f"{default})")
