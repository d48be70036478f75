"""Footfall as it is once a newcomer has saved the examples of CONTRIBUTING.md, without touching the checkout."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = dict(re.findall(r"```python\n# (\S+\.py)\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.DOTALL))


def with_example(folder, name):
    """The environment in which Python finds that copy, which is links but for the one file."""
    [path] = [Path(each) for each in EXAMPLES if Path(each).stem == name]
    for parent in path.parents[-2::-1]:
        copy = folder / "footfall" / parent
        copy.unlink(missing_ok=True)
        copy.mkdir(parents=True)
        for each in (ROOT / parent).iterdir():
            (copy / each.name).symlink_to(each)
    (folder / "footfall" / path).write_text(EXAMPLES[str(path)])
    return os.environ | {"PYTHONPATH": str(folder)}
