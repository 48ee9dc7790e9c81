"""Answers for a suite from the store where it can, and has the rest run and kept."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import Any

from demur.core.store import Store, key_of
from demur.engines.runs.memory.bytecode import Bytecode
from demur.engines.runs.memory.circumstances import Circumstances
from demur.engines.runs.memory.recording import PassAlone, Question, Recorder
from demur.engines.runs.memory.records import Record, Records
from demur.engines.runs.memory.selection import Plan
from demur.engines.runs.memory.trace import ANYTHING, SHARED, can_be_traced
from demur.engines.runs.obstacles import obstacle_of
from demur.frameworks.reach import Watch
from demur.frameworks.results import Run, Selection, TestResult
from demur.frameworks.runner import Command
from demur.frameworks.suite import HangTest, Suite
from demur.sandbox.guest.probe import COMPILED
from demur.sandbox.guest.probe.compiled import INSTRUMENTED, REWRITTEN
from demur.sandbox.scratch import Scratch

_MEGABYTES = 300
_LISTING = {"only_list": True}
#: Less source than this is compiled sooner than a process can start for it.
_WORTH_COMPILING = 100_000


class Memory:
    def __init__(self, scratch: Scratch, pass_alone: PassAlone) -> None:
        self._scratch = scratch
        self._store = Store("tests", scratch.settings, scratch.change.root, _MEGABYTES)
        self._records = Records(self._store)
        self._recorder = Recorder(scratch, pass_alone)
        self._bytecode = Bytecode(scratch)
        self.circumstances = cache(Circumstances(scratch).of)
        #: The records that this check has used or made, by suite and key.
        self._in_use: dict[Suite, dict[str, Record]] = defaultdict(dict)
        self._whole: dict[Suite, dict[Command, Record]] = defaultdict(dict)
        self._plans: dict[tuple[Suite, Command], Plan | None] = {}

    @property
    def _is_on(self) -> bool:
        """With the network or the user's files in reach, nothing says what a result depended on."""
        scratch = self._scratch
        return self._store.is_on and not scratch.settings.allow_network and scratch.isolation != "copy"

    def run(
        self,
        suite: Suite,
        selection: Selection | None,
        is_hung: HangTest,
        only: Collection[str] = (),
        watch: Watch | None = None,
        orders: Mapping[str, Any] | None = None,
    ) -> Run:
        """Like `Suite.run`."""
        if watch and watch.reads:
            suite.is_linted |= not selection
            return suite.run(selection, is_hung, only, watch, orders)
        question = Question(suite, selection, is_hung, watch, orders or {})
        steps = None if only else self._recall_steps(question)
        commands = suite.commands_for(selection, only)
        known = [self._recall(question, command) for command in commands]
        runs: list[Run] = []
        built_from: set[str] = set()
        with suite.lock:
            for at, (command, record) in enumerate(zip(commands, known, strict=True)):
                # A command that demur does not know may build what the next ones test.
                if record is None or (command.runner is None and not all(known[at:])):
                    if failure := suite.setup_failure:
                        return Run({failure.id: failure})
                    record = self._run_anew(question, command, built_from | suite.built_from)
                built_from |= record.reads if command.runner is None else set()
                runs.append(record.run)
                if not question.scope:
                    self._whole[suite][command] = record
            whole = Run.joined([*runs, *([] if only else [steps or self._take_steps(question)])])
        return replace(whole, foreign={n: f for n, f in whole.foreign.items() if n in suite.changed_modules})

    def listing(self, suite: Suite, commands: Collection[str]) -> Run:
        return self.run(suite, None, lambda *_: False, commands, orders=_LISTING)

    def prepare(
        self,
        suite: Suite,
        selection: Selection | None,
        listed: Collection[str] = (),
        watch: Watch | None = None,
    ) -> None:
        """Read the tree now, so that `run`, or `listing` of `listed`, can go on in another thread."""
        question = Question(suite, selection, lambda *_: False, watch, _LISTING if listed else {})
        self._recall_steps(question)
        for command in suite.commands_for(selection, listed):
            if not self._recall(question, command) and not suite.setup_failure and self._scratch.tools:
                self._plan(question, command)

    def can_spare_tests(self, suite: Suite) -> bool:
        question = Question(suite, None, lambda *_: False, None, {})
        return all(self._recall(question, c) or self._plan(question, c) for c in suite.commands)

    def compare(self, suite: Suite, again: Run) -> None:
        """Forget each result on this tree that a new run contradicts."""
        for key, record in list(self._in_use[suite].items()):
            pairs = ((old, again.counterpart(old, record.run)) for old in record.run.tests)
            if other := {old.id for old, new in pairs if new and _differ(old, new)} - record.unsteady:
                self._in_use[suite][key] = replace(record, unsteady=record.unsteady | other)
                self._records.replace(key, self._in_use[suite][key])

    def is_to_blame(self, suite: Suite, failures: list[TestResult], is_hung: HangTest) -> bool:
        """Whether tests that pass otherwise keep failing while they are traced. If so, tracing ends."""
        question = Question(suite, Selection.of(failures), is_hung, None, {})
        for command, record in self._whole[suite].items():
            red = [result for result in failures if record.trace and result.id in record.run.results]
            for is_traced in (True, False, True, False):
                run = red and self._recorder.run(question, command, set(), is_traced).run
                red = [r for r in red if run and (now := run.counterpart(r)) and now.is_red == is_traced]
            if red:
                self._store.put(self._shelf(suite, command, "untraced"), True)
                return True
        return False

    def basis(self, suite: Suite) -> str | None:
        """Return a key for all that the whole run of a suite depended on, if that is known."""
        records, entries = self._whole[suite], suite.tree.entries
        if not (self._is_on and records):
            return None
        reads = {path for record in records.values() for path in record.reads}
        # Which source is read can turn on a mutant, or on a mark.
        role = self._scratch.roles.of
        files = [
            (path, entry if path in reads or role(path) == "source" else entry.mode)
            for path, entry in sorted(entries.items())
            if path in reads or role(path) != "docs"
        ]
        return key_of([self._shelf(suite, command) for command in records], files)

    def readers_of(self, suite: Suite, paths: Collection[str]) -> Selection | None:
        files: set[str] = set()
        for record in self._whole[suite].values():
            trace, needs = record.trace, {ANYTHING, *(f"read {path}" for path in paths)}
            if record.reads.isdisjoint(paths):
                continue
            if not trace or trace.order is not None or trace.is_entangled:
                return None
            bits = trace.bits(needs)
            files |= {owner for owner, own in trace.needs.items() if own & bits}
            files |= {test.path for test in record.run.tests if test.path not in trace.needs}
        return Selection(frozenset(files)) if self._whole[suite] and SHARED not in files else None

    def _shelf(self, suite: Suite, command: Command, scope: object = None) -> str:
        steps = [step for step in suite.steps if not step.follows_the_tests]
        earlier = [c.line for c in suite.commands[: suite.commands.index(command)] if c.runner is None]
        circumstances = self.circumstances(command.folder, None if steps else command.language)
        roots = suite.import_roots[command.folder]
        return key_of(circumstances, command.folder, command.text, command.line, roots, steps, earlier, scope)

    def _recall(self, question: Question, command: Command) -> Record | None:
        """Return a record that answers in full, with its run as this check would have it."""
        suite, selection = question.suite, question.selection
        for scope in (None, question.scope)[: 1 + bool(question.scope)] if self._is_on else ():
            for found in self._records.nearest_first(self._shelf(suite, command, scope), suite.tree):
                record = found.record
                unsteady = [] if question.orders else [record.run.results[id] for id in record.unsteady]
                asked = [r for r in unsteady if scope or not selection or _is_in(r, selection)]
                unwatched = {place.path for place in {*question.places.values()} - {*record.places.values()}}
                if found.holds_for(suite.tree) and not asked and record.reads.isdisjoint(unwatched):
                    self._in_use[suite][found.key] = record
                    results = {id: r for id, r in record.run.results.items() if r not in unsteady}
                    run = replace(record.run, results=results, reach=record.reach_at(question.places))
                    run = replace(run, remembered=frozenset(results), seconds_spared=run.seconds)
                    return replace(record, run=run)
        return None

    def _is_traced(self, question: Question, command: Command) -> bool:
        # What tests leave in a service cannot be seen.
        if question.scope or self._scratch.settings.services or not (self._is_on and can_be_traced(command)):
            return False
        return not self._store.get(self._shelf(question.suite, command, "untraced"))

    def _run_anew(self, question: Question, command: Command, built_from: set[str]) -> Record:
        suite, recorder = question.suite, self._recorder
        if self._is_on and command.language == "python" and command not in suite.variables:
            suite.variables[command] = self._compiled(question, command)
        plan = self._plan(question, command)
        record = plan and recorder.run_part(question, command, built_from, plan)
        record = record or recorder.run_all(question, command, built_from, self._is_traced(question, command))
        if self._is_on:
            self._keep(question, self._shelf(suite, command, question.scope), record)
        return record

    def _plan(self, question: Question, command: Command) -> Plan | None:
        if not self._is_traced(question, command):
            return None
        suite, tree, roles = question.suite, question.suite.tree, self._scratch.roles
        if (suite, command) not in self._plans:
            private = () if command.language == "typescript" else self._recorder.private(tree)
            plans = (
                Plan(found, trace, tree, roles, private, question.places.values(), self._records.text)
                for found in self._records.nearest_first(self._shelf(suite, command), tree)
                if (trace := found.record.trace)
            )
            self._plans[suite, command] = next((plan for plan in plans if plan.remembered), None)
        return self._plans[suite, command]

    def _compiled(self, question: Question, command: Command) -> dict[str, str]:
        """Return the variable that names compiled code for the tests, and for what they last loaded."""
        tree, top = question.suite.tree, posixpath.join(command.folder, "")
        files = {path for path, entry in tree.entries.items() if entry.is_file and path.endswith(".py")}
        wanted: list[tuple[str, str]] = []
        if command.runner and command.runner.name == "pytest":
            own = (path for path in files if path.startswith(top))
            wanted += ((REWRITTEN, path) for path in own if self._scratch.roles.of(path) == "test")
        if self._is_traced(question, command):
            found = next(self._records.nearest_first(self._shelf(question.suite, command), tree), None)
            loaded = found.record.trace.paths("load") if found and found.record.trace else set()
            wanted += ((INSTRUMENTED, path) for path in loaded & files)
        if not _exceeds((tree.size(path) for _, path in wanted), _WORTH_COMPILING):
            return {}
        circumstances = self.circumstances(command.folder, "python")
        return {COMPILED: str(self._bytecode.file_for(tree, wanted, command.folder, circumstances))}

    def _shelf_of_steps(self, question: Question) -> str:
        steps = question.suite.steps
        return key_of([self.circumstances(s.folder, None) for s in steps], steps, not question.scope)

    def _recall_steps(self, question: Question) -> Run | None:
        """Where a whole run's steps are not known, have the copy take its linters in their turn."""
        suite = question.suite
        if not suite.steps or (question.scope and all(step.is_a_linter for step in suite.steps)):
            return Run({})
        shelf = self._is_on and self._shelf_of_steps(question)
        for found in self._records.nearest_first(shelf, suite.tree) if shelf else ():
            if found.holds_for(suite.tree):
                return replace(found.record.run, seconds_spared=found.record.run.seconds)
        suite.is_linted |= not question.scope
        return None

    def _take_steps(self, question: Question) -> Run:
        suite = question.suite
        run = suite.run_steps(after_the_tests=not question.scope)
        suite.reads.take()
        # No retry would show a red one to be flaky.
        if self._is_on and not any(result.is_red for result in run.results.values()):
            record = Record(run, frozenset(suite.reads.ever))
            self._records.keep(self._shelf_of_steps(question), suite.tree, record)
        return run

    def _keep(self, question: Question, shelf: str, record: Record) -> None:
        tree, change, results = question.suite.tree, self._scratch.change, record.run.results.values()
        unfinished = ("hung", "unfinished") if question.orders else ("hung", "unfinished", "not run")
        if any(result.outcome in unfinished for result in results):
            return
        is_made_up = tree is not change.base and tree is not change.head
        record = replace(record, unsteady=frozenset(r.id for r in results if _is_blocked(r, is_made_up)))
        if record.trace:
            self._records.keep_texts(tree, record.trace.paths("load"))
        self._in_use[question.suite][self._records.keep(shelf, tree, record)] = record


def _exceeds(sizes: Iterable[int], limit: int) -> bool:
    return any(total > limit for total in accumulate(sizes))


def _is_in(result: TestResult, selection: Selection) -> bool:
    return result.kind != "test" or selection.covers(Selection(tests=frozenset([(result.path, result.name)])))


def _differ(old: TestResult, new: TestResult) -> bool:
    return old.outcome != new.outcome and "not run" not in (old.outcome, new.outcome)


def _is_blocked(result: TestResult, is_made_up: bool) -> bool:
    """On a tree that demur made up, a test is meant to lack its modules and files."""
    obstacle = obstacle_of(result)
    return obstacle is not None and (not is_made_up or obstacle.kind in ("disk", "service"))
