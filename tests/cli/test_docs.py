"""The manual stays true and whole: its commands parse, the quick ones run, and its links and imports lead somewhere."""

import ast
import re
import runpy
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

import pytest

from footfall.cli import main
from footfall.cli.commands import COMMANDS
from footfall.config.calls import Call
from footfall.pipeline.gates.verdicts import NEEDS_INGEST, ROUNDS, TOO_SHORT
from footfall.schemas import Clip, DatasetWriter, open_dataset
from footfall.schemas.clip import COLUMNS, EXCLUDED, LOST

from ..report.samples import PASSING
from ..sim.made_up import episode

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
REFERENCE = ROOT / "docs/reference.md"
MOST_WORDS = 13_000
OWN_CODE = ("gates", "people_model", "rewards")
SLOW = re.compile(r"://|--policies|bench")  # these need a server, a network or minutes


def commands_in(text):
    """The words after `footfall` in a page's blocks of shell, and in what `make` would run for those."""
    for block in re.findall(r"^```(?:sh)?\n(.*?)^```", re.sub(r"(?ms)^```(?!sh)\w+.*?^```", "", text), re.S | re.M):
        for name, value in re.findall(r'^(\w+)="(.*)"$', block, re.M):
            block = block.replace(f"${name}", value)
        yield from _commands_of(block)


def _commands_of(script):
    for line in re.split(r"\n|&&", script.replace("\\\n", " ")):
        if re.match(r"\s*(\w+=\S+ )*(make|(\S*/)?footfall) ", line):
            program, *words = shlex.split(re.sub(r"^(\w+=\S+ )*", "", line), comments=True)
            if program == "make":
                planned = subprocess.check_output(["make", "--dry-run", *words], cwd=ROOT, text=True)
                yield from _commands_of(re.sub(r"(?m)^make .*", "", planned))
            else:
                yield words


class ParsedError(Exception):
    pass


@pytest.fixture
def only_parse(monkeypatch):
    def read_and_stop(call, given, keywords=Call.keywords):
        keywords(call, {name: value for name, value in given.items() if name not in ("config", *OWN_CODE)})
        raise ParsedError

    monkeypatch.setattr(Call, "keywords", read_and_stop)


def test_every_command_parses(only_parse):
    commands = {tuple(words) for text in PAGES.values() for words in commands_in(text)}
    assert len(commands) > 30
    for words in commands:
        with pytest.raises(ParsedError):
            print("footfall", *words)
            main(words)


def test_every_flag_that_is_mentioned_with_its_command_exists(capsys):
    mentions = re.findall(r"`footfall ((?:wm |bench |export )?[a-z][a-z-]+)([^`]*)`", "".join(PAGES.values()))
    assert len(mentions) > 20
    for command in {command for command, _ in mentions}:
        assert command.split()[0] in {name.split()[0] for name in COMMANDS}
        with suppress(SystemExit):
            main([*command.split(), "--help"])
        offered = "".join(capsys.readouterr())
        flags = {flag for each, rest in mentions if each == command for flag in re.findall(r"--[a-z-]+", rest)}
        assert command == "export" or not [flag for flag in flags if flag not in offered], command


def test_the_quick_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webbrowser.open", lambda address: None)
    with DatasetWriter("walks") as writer:
        for clip_id, source in (("0e337ddaa373ff8e-00000000", "a.mp4"), ("b", "b.mp4"), ("c", "tripod.mp4")):
            split, frames = ("train", 190) if clip_id == "c" else ("val", 200)  # no copy may be in two splits
            clip = Clip(clip_id, source, source, split=split, origin="video", measurements=PASSING)
            writer.add(clip, episode(clip_id, frames=frames))

    for words in commands_in(PAGES[ROOT / "docs/publishing.md"]):
        if not SLOW.search(" ".join(words)):
            assert main([word.replace("~", str(tmp_path)) for word in words]) == 0, words

    assert list(open_dataset("sure")) == ["b"]
    assert list(open_dataset("releases/walks@1")) == ["b", "c"]


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), f"{page.name}: {name}"
            headings = re.findall(r"(?m)^#+ (.*)", PAGES.get(target, ""))
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert anchor in ("", *anchors), f"{page.name}: {name}#{anchor}"


def test_the_reference_is_up_to_date():
    written = runpy.run_path(str(REFERENCE.with_suffix(".py")))["page"]()
    assert PAGES[REFERENCE].splitlines() == written.splitlines(), "run `make reference`"


def test_the_manual_is_short():
    assert sum(len(text.split()) for page, text in PAGES.items() if page != REFERENCE) <= MOST_WORDS


def test_every_import_works():
    imports = re.findall(r"(?m)^from (footfall\S*) import (.*)", "".join(PAGES.values()))
    assert len(imports) > 8
    for module, names in imports:
        for name in names.split(", "):
            resolve_name(f"{module}:{name}")


def test_every_reason_and_every_column_has_a_meaning():
    gates = [gate for gates in ROUNDS for gate in gates]
    reasons = {NEEDS_INGEST, TOO_SHORT, EXCLUDED, LOST, *(gate.reason for gate in gates)}
    assert {name for name in reasons if f"`{name}`" not in PAGES[ROOT / "docs/ingest.md"]} == set()

    columns = {*COLUMNS, *(gate.measurement for gate in gates), *measurements_in_the_code()}
    assert {"scale_drift", "scale_source", "walker_id", "map_noise"} < columns
    assert {name for name in columns if f"`{name}`" not in PAGES[ROOT / "docs/data-format.md"]} == set()


def measurements_in_the_code():
    """The keys of each dict that is given as `measurements`, named so, or returned as `Measurements`."""
    for path in (*ROOT.glob("pipeline/**/*.py"), *ROOT.glob("footfall/sim/scenes/*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            match node:
                case (
                    ast.keyword("measurements", ast.Dict(keys))
                    | ast.Assign([ast.Name("measurements")], ast.Dict(keys))
                    | ast.FunctionDef(body=[*_, ast.Return(ast.Dict(keys))], returns=ast.Name("Measurements"))
                ):
                    yield from (key.value for key in keys if isinstance(key, ast.Constant))
