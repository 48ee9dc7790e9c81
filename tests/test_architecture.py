import re
from pathlib import Path

import demur
from demur.gate.controls import run_controls

PAGE = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
PACKAGE = Path(demur.__file__).parent


def test_the_rule_on_the_page_passes_its_controls():
    module = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], module)
    assert [result.fault for result in run_controls(module["RULE"])] == ["", ""]


def test_the_page_names_every_folder_and_only_files_that_exist():
    assert all(f"`{init.parent.name}/`" in PAGE for init in PACKAGE.glob("*/__init__.py"))
    files = set(re.findall(r"`([\w/]+\.py)`", PAGE)) - {"gate/rules/left_breakpoint.py"}
    assert [file for file in files if not any(PACKAGE.rglob(file))] == []
