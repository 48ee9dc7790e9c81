"""Qualified names, whatever the spelling."""

from textwrap import dedent

import pytest

from demur.change.tree import tree_of
from demur.model.names import qualify
from demur.model.project import Project

OTHER_FILES = {
    "app/__init__.py": "from . import compat",
    "app/compat.py": dedent("""
        import logging
        from os import replace as swap
        log = logging.getLogger("app")
        def save(): ...
    """),
    "app/disk.ts": 'export { writeFileSync as put } from "node:fs"; export function save() {}',
}


def last_call(path: str, *lines: str) -> tuple[str, str]:
    project = Project(tree_of({**OTHER_FILES, path: "\n".join(lines)}))
    module = project.module(path)
    assert module is not None
    assert module.parsed
    return qualify(module, max(module.nodes("call"), key=lambda call: call.span[2:]), project)


@pytest.mark.parametrize(
    ("lines", "name", "certainty"),
    [
        (["import os as system", "system.replace(a, b)"], "os.replace", "certain"),
        (["from os import replace", "move = replace", "move(a, b)"], "os.replace", "certain"),
        (["from app import compat", "compat.swap(a, b)"], "os.replace", "certain"),
        (["from .compat import log as out", "out.info('x')"], "logging.Logger.info", "certain"),
        (["from .compat import save as keep", "keep()"], "app/compat.py:save", "certain"),
        (["print(1)"], "builtins.print", "certain"),
        (["def show(print):", "    print(1)"], "", "guess"),
        (["def print(x): ...", "print(1)"], "app/main.py:print", "certain"),
        (["'a b'.strip().replace('a', 'b')"], "str.replace", "certain"),
        (["def f(text: str | None):", "    text.replace('a', 'b')"], "str.replace", "likely"),
        (["def f(os):", "    os.replace('a', 'b')"], "?.replace", "guess"),
        (
            ["from pathlib import Path as P", "(P(a) / 'b').write_text('')"],
            "pathlib.Path.write_text",
            "certain",
        ),
        (["with open(a) as out:", "    out.write('')"], "io.IOBase.write", "likely"),
        (["x = []", "x = connect()", "x.append(1)"], "?.append", "guess"),
        (["x = y", "y = x", "x()"], "", "guess"),
        (
            ["class A:", "    def __init__(me): me.seen = set()", "    def f(me): me.seen.add(1)"],
            "set.add",
            "likely",
        ),
        (
            ["import unittest", "class A(unittest.TestCase):", "    def f(self): self.fail()"],
            "unittest.TestCase.fail",
            "likely",
        ),
    ],
)
def test_python_names(lines: list[str], name: str, certainty: str) -> None:
    assert last_call("app/main.py", *lines) == (name, certainty)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ('import disk from "node:fs"; disk.writeFileSync(a, b)', "fs.writeFileSync"),
        ('const { rm: remove } = require("fs/promises"); remove(a)', "fs.promises.rm"),
        ('import { put } from "./disk"; put(a, b)', "fs.writeFileSync"),
        ('import * as disk from "./disk"; disk.save()', "app/disk.ts:save"),
        ("const { log: say } = globalThis.console; say(1)", "console.log"),
        ("function f(console) { console.log(1) }", "?.log"),
        ("function f(rows: string[]) { rows.push('') }", "Array.push"),
        ("function f(text: string) { text.replace('a', 'b') }", "String.replace"),
        ("class A { seen = new Map(); f() { this.seen.set(1, 2) } }", "Map.set"),
    ],
)
def test_typescript_names(code: str, name: str) -> None:
    assert last_call("app/main.ts", code)[0] == name
