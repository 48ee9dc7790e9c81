import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.engines.first_difference import first_difference
from demur.syntax.module import Module

RULE = "not-lint-only"
TYPING = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from a import B\n"


def edited(old, new, path="m.py", others=None):
    return {path: old} | (others or {}), {path: new}


def without(line, rest, path="m.py", others=None):
    return edited(f"{line}\n{rest}", rest, path, others)


MORE_THAN_LINT = {
    "operator": edited("import os\nx = a >= 1\n", "x = a > 1\n"),
    "int to float": edited("x = 1\n", "x = 1.0\n"),
    "int to bool": edited("x = 1\n", "x = True\n"),
    "positional-only": edited("def f(a): ...\n", "def f(a, /): ...\n"),
    "indentation that matters": edited("if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
    "unused variable": edited("def f():\n    x = 1\n    return 2\n", "def f():\n    return 2\n"),
    "docstring": edited('"""One."""\n', '"""Two."""\n'),
    "new import": edited("x = 1\n", "import os\nx = 1\n"),
    "import from elsewhere": edited("from a import b\nb()\n", "from c import b\nb()\n"),
    "order of modules": edited("import b\nimport a\na(b)\n", "import a\nimport b\na(b)\n"),
    "used import": without("import os", "os.sep\n"),
    "used in a quoted type": without("from a import B", "x: 'list[B]' = []\n"),
    "used in a type comment": without("from a import B", "x = []  # type: list[B]\n"),
    "used in a class body": without("from datetime import date", "class A:\n    date: date = None\n"),
    "used star": without("from a import *", "f()\n", others={"a.py": "def f(): ...\n"}),
    "in __all__": without("from a import b", "__all__ = ['b']\n"),
    "explicit re-export": without("from a import b as b", "x = 1\n"),
    "taken by another file": without("from a import b", "x = 1\n", others={"n.py": "from m import b\n"}),
    "interface of a package": without("from .a import b", "x = 1\n", "p/__init__.py", {"p/a.py": "b = 1\n"}),
    "postponed annotations": without("from __future__ import annotations", "x: A = 1\n"),
    "test": edited("import os\ndef test_a():\n    assert f() == 1\n", "def test_a():\n    assert f()\n", "tests/test_a.py"),
    "new file": ({"m.py": ""}, {"n.py": "x = 1\n"}),
    "deleted file": ({"m.py": "import os\n"}, {"m.py": None}),
    "settings": edited("[tool.ruff]\n", "[tool.ruff]\nignore = ['F401']\n", "pyproject.toml"),
    "ts loose equality": edited("export const a = b === 1\n", "export const a = b == 1\n", "m.ts"),
    "ts used type": without('import type { A } from "a"', "export let a: A\n", "m.ts"),
    "ts re-export": without('import { a } from "a"', "export { a }\n", "m.ts"),
    "ts directive": without('"use client"', "export const a = 1\n", "m.ts"),
    "ts React for classic JSX": without('import React from "react"', "export const a = <b />\n", "m.tsx", {"tsconfig.json": '{"compilerOptions": {"jsx": "react"}}'}),
}  # fmt: skip
ONLY_LINT = {
    "one of several": edited("import os, re\nfrom a import (b,\n    c)\nre.x(c)\n", "import re\nfrom a import c\nre.x(c)\n"),
    "layout and comments": edited("x = {'a':1}\ndef f():\n  '''A\n  b'''\n", 'x = {\n    "a": 1,  # one\n}\ndef f():\n    """A\n    b"""\n'),
    "shadowed by a parameter": without("import json", "def f(json):\n    return json\n"),
    "named in a string": without("import json", "x = 'json'  # json\n"),
    "second copy": edited("import os\nimport re\nimport os\nos.a(re)\n", "import os\nimport re\nos.a(re)\n"),
    "first copy": edited("import os\nimport re\nimport os\nos.a(re)\n", "import re\nimport os\nos.a(re)\n"),
    "copy in a function": edited("import os\ndef f():\n    import os\n    os.a()\n", "import os\ndef f():\n    os.a()\n"),
    "block left with pass": edited(TYPING, TYPING.replace("from a import B", "pass")),
    "emptied block": edited(TYPING + "x = 1\n", "x = 1\n"),
    "unused star": without("from a import *", "x = 1\n", others={"a.py": "b = 1\n"}),
    "idle future": without("from __future__ import print_function", "x = 1\n"),
    "library in a package": without("import os", "x = 1\n", "p/__init__.py"),
    "in a test": without("import os", "def test_a():\n    assert f()\n", "tests/test_a.py"),
    "ts names": edited('import d, { a, type B } from "a";\nexport const c = a("x");\n', "import { a } from 'a'\nexport const c = a('x')\n", "m.ts"),
    "ts emptied braces": edited('import { a } from "a"\n', 'import {} from "a"\n', "m.ts"),
    "require": edited('const { a, b } = require("a")\nconst c = require("c")\na()\n', 'const { a } = require("a")\na()\n', "m.js"),
}  # fmt: skip
MORE_THAN_DOCS = {
    "default": edited("def f(a=1): ...\n", 'def f(a=2):\n    """F."""\n'),
    "message": edited("raise E('a')\n", "raise E('b')\n"),
    "annotation": edited("def f(a): ...\n", "def f(a: int): ...\n"),
    "unused import": without("import os", "x = 1\n"),
    "requirements": edited("a\n", "b\n", "requirements.txt"),
    "ts value": edited("export const a = 1\n", "/** A. */\nexport const a = 2\n", "m.ts"),
}
ONLY_DOCS = {
    "docstrings": edited("class A:\n    x = 1\n    def f(self): pass\n", '"""M."""\nclass A:\n    """A."""\n    x = 1\n    """X."""\n    def f(self):\n        """F."""\n'),
    "pages": ({"README.md": "a\n", "docs/old.rst": "a\n"}, {"README.md": "b\n", "docs/old.rst": None, "docs/conf.py": "x = 1\n"}),
    "ts comments": edited("export const a = 1\n", "/** A. */\nexport const a = 1 // one\n", "m.ts"),
}  # fmt: skip


@pytest.mark.parametrize(
    ("intent", "change"),
    [pytest.param("lint", change, id=f"lint: {name}") for name, change in MORE_THAN_LINT.items()]
    + [pytest.param("docs", change, id=f"docs: {name}") for name, change in MORE_THAN_DOCS.items()],
)
def test_fires(repo, intent, change):
    assert [finding["severity"] for finding in repo.findings(RULE, *change, "--intent", intent)] == ["error"]


@pytest.mark.parametrize(
    ("intent", "change"),
    [pytest.param("lint", change, id=f"lint: {name}") for name, change in ONLY_LINT.items()]
    + [pytest.param("docs", change, id=f"docs: {name}") for name, change in ONLY_DOCS.items()],
)
def test_stays_silent(repo, intent, change):
    assert repo.findings(RULE, *change, "--intent", intent) == []


def test_it_points_at_the_first_real_difference_and_names_the_other_way(repo):
    change = edited("import os\nx = 1\ny = x >= 1\nz = 1\n", "x = (1)\ny = x > 1\nz = 2\n")
    [finding] = repo.findings(RULE, *change, "--intent", "lint")
    assert (finding["line"], finding["side"]) == (2, "head")
    assert "`x >= 1` into `x > 1`" in finding["message"]
    assert "--intent refactor --lint-cmd" in finding["remedy"]


def test_it_does_not_apply_to_other_intents(repo):
    outcome = repo.run(*MORE_THAN_LINT["operator"], "--static", "--intent", "refactor")
    assert outcome.check(RULE)["status"] == "skipped"


VALUES = st.lists(st.sampled_from([0, 1, -1, -2, 1.0, True, "1", b"1", None]), max_size=3)


@given(VALUES, VALUES)
def test_trees_differ_exactly_when_their_values_do(before, after):
    old = Module("m.py", "".join(f"x = {value!r}\n" for value in before).encode())
    new = Module("m.py", "".join(f"\nx=( {value!r} )  # note\n" for value in after).encode())
    assert (first_difference(old, new, docstrings_count=True) is None) == (repr(before) == repr(after))
