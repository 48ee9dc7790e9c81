"""Plants a failure for runners that the probe cannot enter, by editing the tree."""

from __future__ import annotations

import re
from collections.abc import Iterable

from demur.change.tree import Blob, Tree
from demur.core.roles import OTHER_CODE, language_of
from demur.frameworks.results import Run
from demur.model.roles import Roles

_TITLE = "a failure that demur planted"
#: Valid in no language.
_BROKEN = Blob(f") {_TITLE} ( <script>) {{\n".encode(), "100755")


def with_planted_failure(tree: Tree, roles: Roles, run: Run) -> Tree:
    """A tree on which the commands of `run` must fail, and quickly."""
    passing = (result.path for result in run.tests if result.outcome == "passed" and result.kind == "test")
    host = next((path for path in passing if language_of(path) == "typescript"), None)
    if host and not run.status_only:
        others = {result.path: None for result in run.tests if language_of(result.path) == "typescript"}
        return tree.overlay({**others, host: Blob(_failing_test(host, tree.read(host)).encode())})
    # A script that the command names is its harness: breaking that would show nothing about the tests.
    named = " ".join(run.unprobed)
    code = [
        path
        for path, entry in tree.entries.items()
        if entry.is_file
        and (roles.of(path) in ("source", "test") or OTHER_CODE.search(path))
        and (path not in named or re.search(r"(^|/)test_[^/]*$|[._](test|spec)\.", path))
    ]
    return with_broken(tree, code)


def with_broken(tree: Tree, paths: Iterable[str]) -> Tree:
    return tree.overlay(dict.fromkeys(paths, _BROKEN))


def came_through(planted: Run, original: Run) -> bool:
    """Whether the run on the planted tree shows a failure that the original run did not."""
    if any(_TITLE in result.name for result in planted.tests):
        return any(_TITLE in result.name and result.is_red for result in planted.tests)
    return any(
        result.is_red and not (result.id in original.results and original.results[result.id].is_red)
        for result in planted.results.values()
    )


def _failing_test(path: str, neighbour: bytes) -> str:
    """Return the text of a test file that fails, for the same runner as the file that it replaces."""
    if b"node:test" in neighbour:
        if re.search(rb"^import\b", neighbour, re.MULTILINE) or path.endswith(".mjs"):
            imports = 'import test from "node:test";\nimport assert from "node:assert";\n'
        else:
            imports = 'const test = require("node:test");\nconst assert = require("node:assert");\n'
        return f'{imports}test("{_TITLE}", () => {{ assert.equal(1, 2); }});\n'
    source = re.search(rb"""from\s+["'](vitest|@jest/globals)["']""", neighbour)
    imports = f'import {{ expect, it }} from "{source[1].decode()}";\n' if source else ""
    return f'{imports}it("{_TITLE}", () => {{ expect(1).toBe(2); }});\n'
