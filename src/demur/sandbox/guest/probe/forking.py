"""Tries mutants in forks of a pytest session that has collected its tests. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import contextlib
import gc
import itertools
import json
import os
import signal
import struct
import threading
import warnings
from typing import Any, Callable, Iterator, NamedTuple, Sequence

from . import marks
from .chance import Kills
from .reimport import Reimporter
from .session import Real
from .snapshot import Snapshot
from .swapping import PROOF, CannotSwap, Swapper

#: What a fork tells: whether the mutant ran, how it ended, the test that it is at, and that test's time.
_STATE = struct.Struct("BBId")
_DIED, _PASSED, _FAILED, _BROKE = range(4)
#: A test hangs once it takes this many times its usual time, plus so many seconds of CPU or of waiting.
_SLOWDOWN, _CPU_GRACE, _WAITING_GRACE = 8, 0.1, 3.0
_TICK = 0.1
#: How much longer a fork gets where it also has to import the project.
_IMPORT_PATIENCE = 10
_KILLERS_FIRST, _KILLERS_KEPT = 6, 40
_MUST_FAIL_TRIES = 3
_MOST_CHANCE_FAILURES = 3
#: A fork is cheap, so in a change of usual size every kill is repeated.
_SPARE_REPEATS = 25
#: They only explain, show or store results.
_BYSTANDERS = ("terminalreporter", "lfplugin", "nfplugin", "assertion")
_OUTPUT_HOOKS = (
    "pytest_runtest_logstart",
    "pytest_runtest_logreport",
    "pytest_runtest_logfinish",
    "pytest_assertrepr_compare",
)


class Plan(NamedTuple):
    tests: tuple[int, ...]
    reimports: bool


class Ending(NamedTuple):
    #: "passed", "failed", "hung", or "broke" where the fault is not a test's.
    how: str
    ran_the_mutant: bool
    #: The tests that were started. The last is the one that failed.
    done: Plan
    seconds: float


class OutOfTime(Exception):
    pass


class Forks:
    """Runs each list of tests in a process of its own, since no test may run twice in one."""

    def __init__(self, session: Any, items: Sequence[Any], orders: dict[str, Any]) -> None:
        self.state = marks.shared_map(-1, _STATE.size)
        self.seconds: list[float] = [test["seconds"] for test in orders["tests"]]
        self.paths: list[str] = [test["path"] for test in orders["tests"]]
        self.reimporter = Reimporter(session, orders["root"])
        self._session = session
        self._items = items
        self._deadline = orders["deadline"]
        self._failed = False
        self._files = Snapshot(orders["writable"])
        self._is_tidy = True

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._failed = self._failed or report.failed

    pytest_collectreport = pytest_runtest_logreport

    def run(self, plan: Plan, swap: Callable[[], None] | None, patience: float = 1) -> Ending:
        if Real.clock() > self._deadline:
            raise OutOfTime
        if not self._is_tidy:
            raise CannotSwap
        tests, patience = plan.tests, patience * (_IMPORT_PATIENCE if plan.reimports else 1)
        _STATE.pack_into(self.state, 0, 0, _DIED, 0, 0)
        child = os.fork()
        if not child:
            try:
                self.state[1] = self._run_here(plan, swap, patience)
                self._session._setupstate.teardown_exact(None)
            except BaseException:
                self.state[1] = self.state[1] or _BROKE
            finally:
                Real.exit(0)
        status, stalled = self._wait(child, tests, patience)
        self._is_tidy = self._files.restore()
        ran, code, position, seconds = _STATE.unpack_from(self.state)
        spun = os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF
        if code == _DIED and Real.clock() > self._deadline:
            raise OutOfTime
        died = "hung" if stalled or spun else "failed"
        how = {_DIED: died, _PASSED: "passed", _FAILED: "failed"}.get(code, "broke")
        return Ending(how if position else "broke", bool(ran), plan._replace(tests=tests[:position]), seconds)

    def _run_here(self, plan: Plan, swap: Callable[[], None] | None, patience: float) -> int:
        os.setpgid(0, 0)
        if swap:
            swap()
        if plan.reimports:
            self.reimporter.forget()
        position = 0
        for tests in self._portions(plan):
            items = [self._items[test] for test in tests]
            for at, test in enumerate(tests):
                position += 1
                struct.pack_into("I", self.state, 4, position)
                Real.set_timer(signal.ITIMER_PROF, (_CPU_GRACE + _SLOWDOWN * self.seconds[test]) * patience)
                started = Real.clock()
                if plan.reimports and not at:
                    items = self.reimporter.collect(items)
                    if len(items) < len(tests):
                        return _FAILED if self._failed else _BROKE
                item, following = items[at], items[at + 1] if at + 1 < len(items) else None
                item.repr_failure = item._repr_failure_py = _no_traceback
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
                struct.pack_into("d", self.state, 8, Real.clock() - started)
                if self._failed:
                    return _FAILED
        return _PASSED

    def _portions(self, plan: Plan) -> Iterator[Sequence[int]]:
        """A file is imported anew only once its turn has come."""
        if plan.reimports:
            yield from (list(tests) for _, tests in itertools.groupby(plan.tests, self.paths.__getitem__))
        else:
            yield plan.tests

    def _wait(self, child: int, tests: Sequence[int], patience: float) -> tuple[int, bool]:
        at, since, stalled = 0, Real.clock(), False

        def look(*_: Any) -> None:
            nonlocal at, since, stalled
            position, now = _STATE.unpack_from(self.state)[2], Real.clock()
            if position != at:
                at, since = position, now
            limit = _WAITING_GRACE + _SLOWDOWN * self.seconds[tests[max(at - 1, 0)]]
            if now > min(since + limit * patience, self._deadline):
                stalled = True
                with contextlib.suppress(OSError):
                    os.kill(child, signal.SIGKILL)

        before = signal.signal(signal.SIGALRM, look)
        Real.set_timer(signal.ITIMER_REAL, _TICK, _TICK)
        status = os.waitpid(child, 0)[1]
        Real.set_timer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before or signal.SIG_DFL)
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        return status, stalled


def _no_traceback(*_: Any, **__: Any) -> str:
    return "failed"


class Judge:
    """Gives a verdict only where the mutant was seen to run, and the same tests pass without it."""

    def __init__(self, forks: Forks, swapper: Swapper) -> None:
        self._forks = forks
        self._swapper = swapper
        self._controls: dict[int, float | None] = {}
        self._killers: dict[Any, list[int]] = {}
        self._kills = Kills(_SPARE_REPEATS)
        self._needs_company: set[int] = set()
        self._must_fail_tries = _MUST_FAIL_TRIES
        self._saw_a_failure = False

    def verdict(self, job: dict[str, Any]) -> dict[str, Any]:
        reimports = job["reimports"]
        if reimports and not self._forks.reimporter.is_possible:
            raise CannotSwap
        swap = self._swapper.prepare(job, job["text"])
        places = ((job["file"], job["line"]), (job["file"], job["function"]), job["file"])
        for order in dict.fromkeys((self._likeliest_first(job, places), tuple(sorted(job["tests"])))):
            plan = Plan(order, reimports)
            ending = self._ending(plan, swap)
            if ending.how == "passed" and ending.ran_the_mutant and self._can_fail(job, plan):
                return {"outcome": "survived"}
            if ending.how in ("passed", "broke"):
                break
            killer = ending.done.tests[-1]
            if self._control(ending.done) is None:
                self._needs_company.add(killer)
            elif ending.ran_the_mutant:
                for place in places:
                    known = self._killers.get(place, [])
                    self._killers[place] = [killer, *(test for test in known if test != killer)][
                        :_KILLERS_KEPT
                    ]
                return {"outcome": "killed", "test": killer}
        raise CannotSwap

    def _ending(self, plan: Plan, swap: Callable[[], None]) -> Ending:
        """Return how these tests end with the mutant, leaving aside a failure that does not come again."""
        endings = [self._forks.run(plan, swap)]
        if endings[0].how == "hung" and self._is_only_slow(endings[0].done):
            endings = [self._forks.run(plan, swap)]

        def fails_again() -> bool:
            endings.append(self._forks.run(plan, swap))
            return (endings[-1].how, endings[-1].done) == ("failed", endings[-2].done)

        for _ in range(_MOST_CHANCE_FAILURES):
            if endings[-1].how != "failed" or self._kills.is_real(endings[-1].done.tests[-1], fails_again):
                return endings[-1]
        raise CannotSwap

    def _likeliest_first(self, job: dict[str, Any], places: Sequence[Any]) -> tuple[int, ...]:
        tests, covering = job["tests"], set(job["tests"])
        if not self._needs_company.isdisjoint(tests):
            return tuple(sorted(tests))
        killers = dict.fromkeys(t for place in places for t in self._killers.get(place, ()) if t in covering)
        order = list(dict.fromkeys([*list(killers)[:_KILLERS_FIRST], *tests]))
        if job["reimports"]:
            files = list(dict.fromkeys(self._forks.paths[test] for test in order))
            order.sort(key=lambda test: files.index(self._forks.paths[test]))
        return tuple(order)

    def _control(self, plan: Plan) -> float | None:
        """The last test's time with no mutant, or None unless they all pass."""
        if hash(plan) not in self._controls:
            ending = self._forks.run(plan, None, patience=100)
            self._controls[hash(plan)] = ending.seconds if ending.how == "passed" else None
        return self._controls[hash(plan)]

    def _is_only_slow(self, plan: Plan) -> bool:
        """A test that comes first pays for the imports and fixtures that another paid for in the suite."""
        test, seconds = plan.tests[-1], self._control(plan) or 0
        usual = self._forks.seconds[test]
        self._forks.seconds[test] = max(usual, seconds)
        return seconds > 2 * usual + _CPU_GRACE / 3

    def _can_fail(self, job: dict[str, Any], plan: Plan) -> bool:
        """The must-fail control: the same statement raises, through the same path."""
        if not self._saw_a_failure and self._must_fail_tries:
            self._must_fail_tries -= 1
            raising = job["text"].replace(PROOF, f"({PROOF} or 1 // 0)")
            ending = self._forks.run(plan, self._swapper.prepare(job, raising))
            self._saw_a_failure = ending.how == "failed" and ending.ran_the_mutant
        return self._saw_a_failure


def serve(session: Any, orders: dict[str, Any], described: list[tuple[Any, dict[str, Any]]]) -> None:
    """Write a line for each job. One that is not `killed` or `survived` is left to a fresh process."""
    if not hasattr(os, "fork") or threading.active_count() > 1:  # a fork would lack the other threads
        return
    items = _matched(orders["tests"], described)
    forks = Forks(session, items, orders)
    _quieten(session.config)
    session.config.pluginmanager.register(forks, "demur-forks")
    judge = Judge(forks, Swapper(orders["files"], forks.state))
    killed: set[int] = set()
    gc.freeze()  # or each fork's first collection copies the whole heap
    with open(orders["jobs"], encoding="utf-8") as jobs, open(orders["verdicts"], "ab", 0) as verdicts:
        for job in map(json.loads, jobs):
            try:
                if job["number"] in killed or any(items[test] is None for test in job["tests"]):
                    continue
                verdict = judge.verdict(job)
            except CannotSwap:
                verdict = {"outcome": "unsure"}
            except OutOfTime:
                return
            if verdict["outcome"] == "killed":
                killed.add(job["number"])
            elif job["is_partial"]:
                continue
            verdicts.write(json.dumps(dict(verdict, number=job["number"])).encode() + b"\n")


def _matched(tests: list[dict[str, Any]], described: list[tuple[Any, dict[str, Any]]]) -> list[Any]:
    """By id, or by place among its namesakes where an id changes with each run."""
    by_id = {test["id"]: item for item, test in described}
    families: dict[tuple[str, str], dict[int, Any]] = {}
    for item, test in described:
        family = families.setdefault((test["path"], test["name"]), {})
        family[len(family)] = item
    return [by_id.get(t["id"]) or families.get((t["path"], t["name"]), {}).get(t["place"]) for t in tests]


def _quieten(config: Any) -> None:
    warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
    config.pluginmanager.unregister(name="demur-reporter")
    for plugin in filter(None, map(config.pluginmanager.get_plugin, _BYSTANDERS)):
        for hook in _OUTPUT_HOOKS:
            with contextlib.suppress(ValueError, AttributeError):
                getattr(config.hook, hook)._remove_plugin(plugin)
