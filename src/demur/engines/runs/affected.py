"""Narrows a suite to the test files that could notice a change, by the names that they mention."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import PurePosixPath

from demur.change.tree import Tree
from demur.core.roles import PYTHON_SUFFIXES, TYPESCRIPT_SUFFIXES, language_of
from demur.frameworks.results import Selection
from demur.model.roles import Roles

_ROUNDS = 12


def tests_affected_by(tree: Tree, roles: Roles, changed: Collection[str]) -> Selection | None:
    """Select the tests that could notice these files. None means all, where names cannot tell."""
    if any(not language_of(path) and roles.of(path) != "docs" for path in changed):
        return None
    reached = {path for path in changed if language_of(path)}
    latest = set(reached)
    for _ in range(_ROUNDS):
        if not latest:
            break
        words = {_name_in_imports(PurePosixPath(path)) for path in latest}
        latest = set(tree.search(words, (*PYTHON_SUFFIXES, *TYPESCRIPT_SUFFIXES))) - reached
        reached |= latest
    tests = {path for path in reached if roles.of(path) == "test"}
    if latest or not tests or any(roles.of(path) == "test-support" for path in reached):
        return None
    return Selection(frozenset({*reached, *tree.search([">>> "], (".rst", ".md", ".txt"))}))


def _name_in_imports(path: PurePosixPath) -> str:
    stem = path.name.partition(".")[0]
    return path.parent.name or stem if stem in ("__init__", "__main__", "index") else stem
