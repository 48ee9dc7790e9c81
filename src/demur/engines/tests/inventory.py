"""The tests in a file, under the project's settings for finding them."""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace

from demur.core.patterns import lazy_pattern
from demur.core.text import decode
from demur.engines.tests.constants import is_empty
from demur.engines.tests.model import Mark, Test
from demur.engines.tests.python_tests import python_tests
from demur.engines.tests.typescript_tests import typescript_tests
from demur.model.project import Project
from demur.model.tests_in_source import inline_tests
from demur.syntax.module import Module
from demur.syntax.node import Node

_SETTINGS_FILES = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")
_STRICT_XFAIL = lazy_pattern(r"^\s*(xfail_strict|strict_xfail|strict)\s*=\s*[\"']?true", re.I | re.M)
_OWN_NAMING = lazy_pattern(r"^\s*python_(files|classes|functions)\s*=", re.M)


def holds_tests(project: Project, module: Module | None) -> bool:
    """Whether a file is test code, or source with tests of its own."""
    return module is not None and (
        module.role in ("test", "test-support") or bool(inline_tests(project, module))
    )


def tests_in(project: Project, module: Module | None) -> list[Test]:
    if module is None or not holds_tests(project, module):
        return []
    if module.language == "typescript":
        return list(typescript_tests(module))
    return [_as_collected(project, test) for test in python_tests(module)]


def has_own_naming(project: Project, path: str) -> bool:
    """Whether the project tells pytest what tests are called."""
    return bool(_OWN_NAMING.search(_settings_text(project, path)))


def used_elsewhere(project: Project, module: Module, name: str) -> bool:
    """Whether another file has this name as a word."""
    word = re.compile(rb"\b%b\b" % re.escape(name.encode(errors="replace")))
    paths = project.paths_mentioning([name], module.language)
    return any(path != module.path and word.search(project.tree.read(path)) for path in paths)


def stem_of(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _as_collected(project: Project, test: Test) -> Test:
    module = test.module
    marks = [mark for mark in test.marks if not _is_collected_after_all(project, module, mark)]
    if any(m.kind == "xfail" for m in marks) and _STRICT_XFAIL.search(_settings_text(project, test.path)):
        marks = [mark._replace(kind="inverted") if _takes_default(mark) else mark for mark in marks]
    marks += [Mark("skip", "has no case to run", t.rows) for t in test.tables if is_empty(module, t.rows)]
    return replace(test, marks=tuple(marks))


def _takes_default(mark: Mark) -> bool:
    return mark.kind == "xfail" and not mark.node.keyword("strict")


def _is_collected_after_all(project: Project, module: Module, mark: Mark) -> bool:
    owner: Node = mark.node
    if mark.kind != "hidden" or owner.kind != "class" or "is not named" not in mark.reason:
        return False
    return has_own_naming(project, module.path) or used_elsewhere(project, module, owner.value)


def _settings_text(project: Project, path: str) -> str:
    parts = path.split("/")
    paths = ("/".join([*parts[:depth], name]) for depth in range(len(parts)) for name in _SETTINGS_FILES)
    texts = (decode(project.tree.read(path)) for path in paths if path in project.tree)
    # Other tools have a `strict` too.
    return "\n".join(
        section for text in texts for section in re.split(r"(?m)^\[", text) if "pytest" in section[:20]
    )
