"""The examples of docs/extending.md, saved as a user would save them."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/extending.md"
EXAMPLES = dict(re.findall(r"```python\n# (\S+\.py)\n(.*?)```", PAGE.read_text(), re.DOTALL))


def save_example(folder, name, change=("", "")):
    (folder / name).write_text(EXAMPLES[name].replace(*change))
