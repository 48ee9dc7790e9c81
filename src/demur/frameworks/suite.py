"""Runs the tests of one tree."""

from __future__ import annotations

import json
import os
import re
import shlex
import threading
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from demur.change.tree import Tree
from demur.core.roles import language_of
from demur.frameworks.complaints import complaints_in
from demur.frameworks.events import Events
from demur.frameworks.lacking import with_what_it_lacks
from demur.frameworks.reach import Watch, Watching
from demur.frameworks.registry import RUNNERS
from demur.frameworks.reports import Reader, read_report
from demur.frameworks.results import Run, Selection, TestResult, merge
from demur.frameworks.runner import Command, Commands, Runner, Step
from demur.sandbox.guest.probe import PLAN, WATCH
from demur.sandbox.process import Finished
from demur.sandbox.reads import Reads
from demur.sandbox.scratch import Scratch
from demur.sandbox.services import starting
from demur.sandbox.workspace import Workspace

#: Given what is running, if that is known, and for how many seconds it has been silent: is it hung?
HangTest = Callable[[TestResult | None, float], bool]
_NO_TESTS_RAN = 5
_ERROR_LINE = re.compile(r"^\s*(\w*Error: .*|ERROR: .*)", re.MULTILINE)
_UNSEEN = re.compile(r"(^|/)(node_modules|\.[^/]*)/")
_REPORTERS = "probe/demur_probe/reporters"


class Suite:
    """The tests of one tree. Its copy is made and set up on first use."""

    def __init__(
        self, scratch: Scratch, tree: Tree, commands: Commands, changed_modules: Collection[str]
    ) -> None:
        self.scratch = scratch
        self.tree = tree
        self.commands = commands.found
        self.changed_modules = sorted(changed_modules)
        monorepo = scratch.monorepo_of(tree)
        self.import_roots = {c.folder: monorepo.import_roots(c.folder) for c in self.commands}
        self.steps = commands.steps
        #: Set once the linters' results are asked for. Most copies are made for a few tests, and need none.
        self.is_linted = False
        self._prepared: dict[str, dict[str, str]] = {}
        self._step_results: dict[str, TestResult] = {}
        #: The steps that were seen to write code.
        self._builds: list[Step] = []
        #: The files that set-up and the steps read in order to make other files.
        self.built_from: set[str] = set()
        #: What each command is told of code that is compiled already.
        self.variables: dict[Command, dict[str, str]] = {}
        #: Held while the copy is in use.
        self.lock = threading.RLock()
        self._copy: tuple[Workspace, Reads] | None = None
        self._is_set_up = False
        self._setup_failure: TestResult | None = None

    @property
    def workspace(self) -> Workspace:
        return self._set_up_copy()[0]

    @property
    def reads(self) -> Reads:
        return self._set_up_copy()[1]

    @property
    def setup_failure(self) -> TestResult | None:
        self._set_up_copy()
        return self._setup_failure

    def _set_up_copy(self) -> tuple[Workspace, Reads]:
        if self._is_set_up and self._copy:
            return self._copy
        with self.lock:
            if self._copy is None:
                workspace = self.scratch.workspace(self.tree)
                self._copy = workspace, Reads(workspace)
                self._setup_failure = self.set_up()
                if self.scratch.settings.setup_cmd:
                    self.built_from |= self.reads.take()
                if not self._setup_failure:
                    self._take_steps(after_the_tests=False)
                self._is_set_up = True
            return self._copy

    def set_up(self) -> TestResult | None:
        """Run what builds the code that is now in the copy."""
        for text, _, folder in (*map(Step, self.scratch.settings.setup_cmd), *self._builds):
            done = self._execute(text, folder)
            if done.status != 0:
                return TestResult("setup-cmd", "", "", "failed", _account(f"`{text}`", done), kind="command")
        return None

    def _execute(
        self,
        line: str,
        folder: str,
        variables: Mapping[str, str] | None = None,
        is_hung: Callable[[], bool] = lambda: False,
    ) -> Finished:
        """Run a line beside the project's services, with what any runner that it may start needs."""
        if folder not in self._prepared:
            needs = (runner.prepare(self.scratch, self.workspace, folder) for runner in RUNNERS)
            self._prepared[folder] = {name: value for each in needs for name, value in each.items()}
        line = starting(self.scratch.settings.services, self.workspace.home) + line
        return self.scratch.run(
            self.workspace, line, self._prepared[folder] | {**(variables or {})}, is_hung, folder
        )

    def _take_steps(self, after_the_tests: bool) -> None:
        for step in self.steps:
            is_due = (after_the_tests or not step.follows_the_tests) and (
                self.is_linted or not step.is_a_linter
            )
            if is_due and (text := step.shown) not in self._step_results:
                before = self.reads.products()
                done = self._execute(step.text, step.folder, {"CI": "true"})
                result = _command_result(text, done, [], complete=True, status_only=True)
                if result.outcome == "failed":
                    said = complaints_in(self.workspace.scrub(done.output), step.folder, self.tree.entries)
                    result = replace(result, complaints=said)
                self._step_results[text] = result
                written = {path for path, _ in self.reads.products().items() - before.items()}
                if written and not after_the_tests:
                    self.built_from |= self.reads.take()
                    if done.status == 0 and any(
                        language_of(path) and not _UNSEEN.search(path) for path in written
                    ):
                        self._builds.append(step)

    def run(
        self,
        selection: Selection | None,
        is_hung: HangTest,
        only: Collection[str] = (),
        watch: Watch | None = None,
        orders: Mapping[str, Any] | None = None,
    ) -> Run:
        """Run tests. `only` picks commands by their shown text, and `orders` join the probe's plan."""
        if self.setup_failure:
            return Run({self.setup_failure.id: self.setup_failure})
        with self.lock:
            commands = self.commands_for(selection, only)
            runs = [
                self.run_command(command, selection, is_hung, watch, orders or {}) for command in commands
            ]
            return Run.joined([*runs, *([] if only else [self.run_steps(selection is None and not orders)])])

    def commands_for(self, selection: Selection | None, only: Collection[str] = ()) -> list[Command]:
        return [c for c in self.commands if c.line_for(selection) and (not only or c.shown in only)]

    def run_steps(self, after_the_tests: bool) -> Run:
        """Return the results of the steps before the tests, and take those after them if asked."""
        if self.setup_failure:
            return Run({self.setup_failure.id: self.setup_failure})
        started = time.monotonic()
        if after_the_tests:
            self._take_steps(after_the_tests=True)
        return Run(dict(self._step_results), time.monotonic() - started, steps=tuple(self._step_results))

    def run_command(
        self,
        command: Command,
        selection: Selection | None,
        is_hung: HangTest,
        watch: Watch | None,
        orders: Mapping[str, Any],
    ) -> Run:
        name = self.scratch.fresh_name()
        report, log = self.workspace.out / f"{name}.xml", self.workspace.out / f"{name}.jsonl"
        events = Events(log, self.workspace.scrub)
        line = (command.line_for(selection) or command.line).replace("{junit}", shlex.quote(str(report)))
        line = line.replace("{reporters}", shlex.quote(str(self.scratch.tools / _REPORTERS)))
        inherited = os.environ.get("PYTHONPATH") if "PYTHONPATH" in self.scratch.settings.allow_env else None
        import_path = [self.workspace.location / folder for folder in self.import_roots[command.folder]]
        variables = {
            **self.variables.get(command, {}),
            PLAN: str(self._write_plan(name, log, command, selection, orders)),
            "PYTHONPATH": os.pathsep.join(
                map(str, filter(None, [self.scratch.tools / "probe", *import_path, inherited]))
            ),
        }
        variables |= orders.get("variables", {})
        watching = watch and Watching(watch, self.workspace, self.scratch.tools, name)
        if watching:
            variables[WATCH] = str(watching.file)

        def has_hung() -> bool:
            events.catch_up()
            return is_hung(events.current, time.monotonic() - events.last_heard)

        done = self._execute(line, command.folder, variables, has_hung)
        results = events.results(done)
        if watching:
            watching.add_what_is_left(events.reach)
        if "pytest" in events.runners:
            events.reach.forkable.add(command.shown)
        # Under another runner, a Python session is only a program that a test started.
        probed = command.language == "python" if command.runner else events.sessions > 0
        reported = probed and events.finished_sessions >= max(events.sessions, 1)
        wants_report = "{junit}" in command.line
        if wants_report and not probed:
            listed = self._reported(command, report)
            results, reported = listed or [], listed is not None
        status_only = not (probed or wants_report)
        text = command.shown
        whole = _command_result(
            text, done, results, complete=reported or status_only, status_only=status_only
        )
        return Run(
            results=merge(
                with_what_it_lacks(result, self.scratch.change, self.scratch.untracked)
                for result in (*results, whole)
            ),
            seconds=done.seconds,
            longest_silence=events.longest_silence,
            commands=(text,),
            unprobed=() if probed else (text,),
            status_only=(text,) if status_only else (),
            planted=all(events.planted) if events.planted else None,
            foreign=events.foreign,
            reach=events.reach,
        )

    def _reported(self, command: Command, report: Path) -> list[TestResult] | None:
        reader = Reader(self.workspace, self.scratch.roles, self.scratch.settings.allow_env, command.folder)
        runner = command.runner or Runner()
        listed = read_report(report, lambda data: runner.read(data, reader))
        return listed and [replace(result, command=command.shown) for result in listed]

    def _write_plan(
        self, name: str, log: Path, command: Command, selection: Selection | None, orders: Mapping[str, Any]
    ) -> Path:
        plan = {
            **orders,
            "root": str(self.workspace.location),
            "events": str(log),
            "selection": selection and {"files": sorted(selection.files), "tests": sorted(selection.tests)},
            "changed_modules": self.changed_modules,
            "withheld": sorted(os.environ),
            "keep_coverage": "cov" in command.text,
        }
        file = self.scratch.tools / f"plan-{name}.json"
        file.write_text(json.dumps(plan))
        return file


def _command_result(
    text: str, done: Finished, results: list[TestResult], complete: bool, status_only: bool
) -> TestResult:
    """Return a command's own result, which is red only for a failure that no test accounts for."""
    accounted = {result.outcome for result in results}
    if done.hung and "hung" not in accounted:
        return TestResult(text, "", "", "hung", f"it {done.ending}", kind="command")
    if not complete and accounted.isdisjoint(("hung", "unfinished")):
        message = _account("it did not report its tests, and", done)
        return TestResult(text, "", "", "unfinished", message, kind="command")
    harmless = done.status == 0 or (done.status == _NO_TESTS_RAN and not status_only)
    if not harmless and not any(result.is_red for result in results):
        return TestResult(text, "", "", "failed", _account("it", done), kind="command")
    return TestResult(text, "", "", "passed", seconds=done.seconds, kind="command")


def _account(subject: str, done: Finished) -> str:
    """How a command ended, and its last lines. Where those are only a summary, its last error comes first."""
    tail, errors = done.tail(), _ERROR_LINE.findall(done.tail(100))
    cause = f"{errors[-1]}\n" if errors and errors[-1] not in tail else ""
    return f"{subject} {done.ending}\n{cause}{tail}".strip()
