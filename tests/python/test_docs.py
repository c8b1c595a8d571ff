"""Each Python block in the docs runs."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/queries.md", "docs/device-queries.md"])
def test_examples_run(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        exec(block, {})


def test_the_demo_gives_one_total_for_every_order(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/group_by.py"), run_name="__main__")
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    totals = [words[1] for words in lines if words[:1] == ["Sheaf"]]
    assert len(totals) > 1 and len(set(totals)) == 1
