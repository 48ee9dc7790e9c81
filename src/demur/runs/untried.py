"""The changed code whose own tests did not run, each with the step that would make them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from demur.analysis.dependence import Dependence
from demur.analysis.edits import Edits
from demur.analysis.testcode.model import Test
from demur.roles import role_of
from demur.runs.census import Census
from demur.runs.obstacles import obstacle_of
from demur.sandbox.probe.session import EXPECTED_FAILURE
from demur.sandbox.results import TestResult
from demur.syntax.module import Module
from demur.syntax.node import Node

_COLLECT_STEP = "Make the project's test command collect it, or name one that does in test-cmd"


class Absence(NamedTuple):
    """A test that gave no evidence."""

    test: str
    why: str
    step: str

    def __str__(self) -> str:
        return f"{self.test} {self.why}. {self.step}"


class Untried:
    def __init__(self, edits: Edits, census: Census, blocked: Sequence[TestResult]) -> None:
        self._edits = edits
        self._census = census
        self._blocked = blocked

    @cached_property
    def of_the_change(self) -> dict[str, Absence]:
        """By changed file: a test of it, or in it, that could not run."""
        absences = Dependence(self._edits, self._located(self._blocked)).changed
        for result in self._blocked:
            if not result.path:  # it could be a test of anything
                absences = {edit.path: _absence(result) for edit in self._edits.all} | absences
            elif any(result.path == file.path for file in self._edits.files) and result.kind == "file":
                absences.setdefault(result.path, _absence(result))
        for test in self._census.never_collected():
            if not self._census.is_kept_apart(test):
                absences.setdefault(test.path, _never_collected(test))
        return absences

    def of_unreached(self, functions: Mapping[Node, str]) -> dict[str, Absence]:
        """For changed functions that no test ran, by their files: an idle test that may be theirs."""
        skipped = [result for result in self._census.skipped if result.message != EXPECTED_FAILURE]
        silent = (
            test for path in self._census.silent_files() for test in self._census.declarations.in_file(path)
        )
        idle = [
            *self._located(skipped),
            *((_never_collected(test), test.module, test.node) for test in silent if not test.disabled),
        ]
        reached = Dependence(self._edits, idle).reached
        indirect = Dependence(self._edits, self._located(self._blocked)).indirect
        absences = {}
        for function, path in functions.items():
            owners = (
                reached[node]
                for node in (function, *function.ancestors())
                if node in reached and node.kind != "class"
            )
            if absence := next(owners, indirect[0] if indirect else None):
                absences[path] = absence
        return absences

    def _located(self, results: Iterable[TestResult]) -> Iterator[tuple[Absence, Module, Node]]:
        head = self._edits.head
        for result in results:
            if declared := self._census.declarations.of(result):
                yield _absence(result), declared.module, declared.node
                continue
            folder = f"{result.path}/".lstrip("/")
            inside = [p for p in head.tree.entries if p.startswith(folder) and role_of(p) == "test"]
            for module in filter(None, map(head.module, inside or [result.path])):
                yield _absence(result), module, module.root


def _absence(result: TestResult) -> Absence:
    message = " ".join(result.message.split())[:200].rstrip(".")
    if obstacle := obstacle_of(result):
        return Absence(result.id, f"could not run ({message})", obstacle.step)
    step = "Give it what it needs with setup-cmd, allow-env or allow-network"
    return Absence(result.id, f"is skipped ({message})" if message else "is skipped", step)


def _never_collected(test: Test) -> Absence:
    return Absence(f"{test.path}::{test.name}", "is never collected", _COLLECT_STEP)
