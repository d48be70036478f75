import subprocess
import sys

OUTER = """
from footfall.state.compiled import rule
from .inner import base

@rule
def answer():
    return base() + 1
"""
INNER = "from footfall.state.compiled import rule\n\n@rule\ndef base():\n    return {}\n"
RUN = """
from footfall.state.compiled import compiled
from rules.outer import answer
print(compiled(answer)(), sum(compiled(answer).stats.cache_hits.values()))
"""


def test_the_cache_is_used_but_never_outlives_a_change_to_a_rule_in_another_file(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/outer.py").write_text(OUTER)
    printed = []
    for base in (1, 1, 20):
        (tmp_path / "rules/inner.py").write_text(INNER.format(base))
        printed.append(subprocess.check_output([sys.executable, "-B", "-c", RUN], cwd=tmp_path, text=True).strip())
    assert printed == ["2 0", "2 1", "21 0"]
