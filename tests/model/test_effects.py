"""What calls do."""

import pytest

from demur.change.tree import tree_of
from demur.model.effects import effect_of
from demur.model.project import Project


@pytest.mark.parametrize(
    ("lines", "effect", "certainty"),
    [
        (["from os import replace as swap", "x = swap(a, b)"], "io", "certain"),
        (["x = 'a'.replace('a', 'b')"], "pure", "certain"),
        (["x = thing.replace(a, b)"], "pure", "guess"),
        (["thing.replace(a)"], "unknown", "guess"),
        (["def count(a): ...", "x = count(1)"], "unknown", "guess"),
        (["import sys as s", "print(1, file=s.stderr)"], "output", "certain"),
        (["print(1, file=report)"], "io", "certain"),
        (["from shared import out", "out.error('x')"], "log", "certain"),
        (["from shared import out", "def tell(x): out.info(x)", "tell(1)"], "log", "likely"),
        (["def f(logger): logger.info('x')"], "log", "guess"),
        (["def f(parser): parser.error('x')"], "unknown", "guess"),
        (["from math import log", "x = log(2)"], "pure", "certain"),
        (["def log(row): table.insert(row)", "log(1)"], "unknown", "guess"),
        (["rows = []", "rows.append(1)"], "mutates", "certain"),
        (["import os.path", "os.path.exists(a)"], "reads", "certain"),
    ],
)
def test_the_effect_of_a_call(lines: list[str], effect: str, certainty: str) -> None:
    files = {"main.py": "\n".join(lines), "shared.py": "import logging\nout = logging.getLogger()"}
    project = Project(tree_of(files))
    module = project.module("main.py")
    assert module is not None
    assert effect_of(module.nodes("call")[-1], project) == (effect, certainty)
