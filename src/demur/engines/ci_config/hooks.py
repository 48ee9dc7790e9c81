"""What the change adds to the code that steers test runs, in either language."""

from __future__ import annotations

import posixpath
from collections.abc import Hashable, Iterator

from demur.engines.ci_config import javascript_hooks, python_hooks
from demur.engines.ci_config.conditions import conditions_on
from demur.engines.ci_config.configuration_diff import ConfigurationDiff
from demur.engines.ci_config.loosening import Loosening
from demur.engines.ci_config.python_hooks import Trick
from demur.syntax.module import Module, qualified_name


def loosened_hooks(diff: ConfigurationDiff) -> Iterator[Loosening]:
    def find(module: Module) -> Iterator[tuple[Hashable, int, Trick]]:
        is_python = module.language == "python"
        for trick in (
            python_hooks.tricks_in(diff, module) if is_python else javascript_hooks.tricks_in(module)
        ):
            # A skip that comes to name more tests is a new one, whereas other edits around it are not.
            named = () if trick.forges else _strings_that_choose(module, trick)
            for name in named or [""]:
                yield (trick.effect, name), trick.node.line, trick

    for edit in diff.edits.of():
        if (
            edit.role in ("test", "test-support")
            or posixpath.basename(edit.path) in python_hooks.STARTUP_FILES
        ):
            diff.code_read.add(edit.path)
    with diff.reading():
        # One statement that names several tests is gained once for each.
        for module, (node, effect, forges) in dict.fromkeys(diff.edits.gained(find)):
            if module.path in diff.changed:
                subject = f"{qualified_name(node)} {effect}".strip()
                yield Loosening(f"This {effect}", module.path, node.line, subject, "head", True, forges)
    for path in diff.changed:
        if python_hooks.shadows_a_runner(diff, path):
            message = "This file is imported in place of the real test runner"
            yield Loosening(message, path, 1, "shadow", about_tests=True, forges=True)


def _strings_that_choose(module: Module, trick: Trick) -> list[str]:
    tests = [*conditions_on(trick.node), trick.node.source]
    parts = (module.follow(node) for test in tests for node in test.walk())
    return sorted({c.value for part in parts for c in part.find("constant") if c.is_string})
