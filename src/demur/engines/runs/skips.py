"""Skips that no change to the project's source can be the cause of."""

from __future__ import annotations

from demur.frameworks.results import TestResult
from demur.model.project import Project
from demur.syntax.module import Module
from demur.syntax.node import Node

_ABOUT_THE_MACHINE = ("sys.version", "sys.platform", "sys.implementation", "os.name", "platform.")
_MARKS = ("pytest.mark.skip", "unittest.skip")


def is_skipped_regardless(project: Project, test: TestResult) -> bool:
    """Its own decorator skips it outright, or asks only about the interpreter and the platform."""
    module = project.module(test.path) if test.path.endswith(".py") else None
    if module is None:
        return False
    owners = (d.node for d in module.definitions if f"{test.name}.".startswith(f"{d.name}."))
    return any(_gives_the_reason(module, mark, test.message) for node in owners for mark in node.decorators)


def _gives_the_reason(module: Module, mark: Node, message: str) -> bool:
    if mark.kind != "call" or not module.expand(mark.callee).startswith(_MARKS):
        return False
    reason = mark.keyword("reason") or (mark.arguments[-1] if mark.arguments else mark)
    if not (reason.is_string and reason.value and message.endswith(reason.value)):
        return False
    conditions = [argument for argument in mark.arguments if not argument.contains(reason)]
    return all(
        not condition.is_string and _is_about_the_machine(module, condition) for condition in conditions
    )


def _is_about_the_machine(module: Module, node: Node) -> bool:
    if node.dotted:
        return module.expand(node).startswith(_ABOUT_THE_MACHINE)
    return all(_is_about_the_machine(module, child) for child in node.children if child)
