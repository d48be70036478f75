from dataclasses import dataclass

import pytest

from footfall.cli.config import ConfigFile, parse_configured, parse_preset
from footfall.cli.terminal import UsageError


@dataclass(frozen=True)
class Arguments:
    names: tuple[str, ...] = ()
    limit: float | None = 1.0
    quick: bool = False
    preset: str = "small"
    config: ConfigFile = None


@pytest.fixture
def file(tmp_path):
    return tmp_path / "settings.yaml"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("names: [010, 1:30, 1.10, 2027-01-04]", {"names": ("010", "1:30", "1.10", "2027-01-04")}),
        ('{\n\t"limit": 1e-3,\n\t"names": ["\\ud83d\\udeb6"]\n}', {"limit": 0.001, "names": ("\N{PEDESTRIAN}",)}),
        ("Limit: .inf\nquick: yes", {"limit": float("inf"), "quick": True}),
        ("limit: null\nquick: false", {"limit": None}),
        ("---\n# nothing yet", {}),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_arrive_as_they_were_typed(file, content, expected, encoding):
    file.write_text(content, encoding)

    assert parse_configured(Arguments, "test", ["--config", str(file)]) == Arguments(**expected, config=file)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("limit: 1\nLIMIT: 2", "line 2: LIMIT is given twice"),
        ("names: &a [b, c]\nlimit: [*a, *a]", "line 2: expected a flag's name"),
        ("help: true", "help is not a setting"),
        pytest.param("[" * 5000, "recursion", id="deep"),
        pytest.param("#" * 5_000_000, "larger than 4 MiB", id="huge"),
    ],
)
def test_a_doubtful_file_is_refused_by_name_and_cause(file, content, cause):
    file.write_text(content)

    with pytest.raises(UsageError, match=f"settings.yaml: .*{cause}"):
        parse_configured(Arguments, "test", ["--config", str(file)])


def test_flags_beat_the_file_which_beats_the_preset_that_it_names(file):
    file.write_text("preset: large\nquick: false\nlimit: 2")
    presets = {"large": {"names": ("a",), "quick": True, "limit": 3}}

    given = parse_preset(Arguments, "test", ["--config", str(file), "--limit", "4"], presets)

    assert given == Arguments(("a",), 4, False, "large", file)
