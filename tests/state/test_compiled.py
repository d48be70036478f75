import os
import subprocess
import sys

INNER = """
from footfall.state.compiled import kernel, rule
from .constants import ONES

@rule
def base():
    return {} + ONES

@kernel()
def ones():
    return ONES
"""
OUTER = """
from footfall.state.compiled import kernel, rule
from .inner import base, ones

@rule
def answer():
    return base() + 100

@kernel()
def doubled():
    return 2 * ones()
"""
RUN = """
from footfall.state.compiled import compiled
from rules.outer import answer, doubled
for each in (compiled(answer), doubled):
    print(each(), "cached" if each.stats.cache_hits else "compiled")
"""
# The names under which numba keeps Footfall's own machine code, with the modules imported in a given order.
NAMES = """
import importlib, pkgutil, sys
import footfall.pipeline.steps.camera, footfall.sim.core, footfall.sim.people, footfall.sim.tasks, footfall.state
from footfall.config.fingerprints import fingerprint
rooms = footfall.pipeline.steps.camera, footfall.sim.core, footfall.sim.people, footfall.sim.tasks, footfall.state
names = [each.name for room in rooms for each in pkgutil.iter_modules(room.__path__, room.__name__ + ".")]
for name in [name for name in names if not name.endswith((".gpu", ".training"))][:: int(sys.argv[1])]:
    module = importlib.import_module(name)
    for each in [each for each in vars(module).values() if getattr(each, "__module__", "") == name]:
        if hasattr(each, "py_func") or f"@rule\\ndef {getattr(each, '__name__', '')}(" in open(module.__file__).read():
            print(name, each.__qualname__, fingerprint(each))
"""


def test_the_cache_is_used_but_never_outlives_a_change_to_a_rule_or_a_constant_in_another_file(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/outer.py").write_text(OUTER)

    def after(name, text):
        (tmp_path / "rules" / name).write_text(text)
        return subprocess.check_output([sys.executable, "-B", "-c", RUN], cwd=tmp_path, text=True).splitlines()

    (tmp_path / "rules/inner.py").write_text(INNER.format(10))
    assert after("constants.py", "ONES = 1") == ["111 compiled", "2 compiled"]
    assert after("constants.py", "ONES = 1") == ["111 cached", "2 cached"]
    assert after("constants.py", "ONES = 3") == ["113 compiled", "6 compiled"]
    assert after("inner.py", INNER.format(20))[0] == "123 compiled"


def test_every_process_looks_for_footfalls_machine_code_under_the_same_names():
    one, other = (
        subprocess.check_output([sys.executable, "-c", NAMES, order], env=os.environ | {"PYTHONHASHSEED": seed})
        for order, seed in (("1", "1"), ("-1", "2"))
    )
    assert sorted(one.splitlines()) == sorted(other.splitlines())
    assert b"footfall.sim.core.judge judge " in one and b"footfall.state.tiles" in one
