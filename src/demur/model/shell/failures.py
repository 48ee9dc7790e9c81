"""Whether a script still fails when one of its commands does."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache

from demur.model.shell.simulation import Endless, Shell, World
from demur.syntax import shell
from demur.syntax.node import EMPTY, Node

#: How many ways through a script are tried for one command, and how many statements in all.
_MAX_WAYS, _MAX_STEPS = 60, 10_000
_ONLY_LOOKS = ("echo", "printf", "exit", "return", "[", "[[", "test", "sleep")
_JOB_FILES = ("GITHUB_OUTPUT", "GITHUB_ENV")


@lru_cache(maxsize=1024)
def why_hidden(command: Node, options: frozenset[str], *, may_hand_on: bool = False) -> str:
    """Return why the script succeeds although this command of it fails, or "" if it need not.

    Each way through the script is followed twice, with the command passing and failing. `options` are those
    that the shell starts with. `may_hand_on` says that a later step can act on what this one tells its job.
    """
    script = next(a for a in command.ancestors() if a.parent is None or a.parent.kind == "lines")
    if (whole := script.parent) is not None:  # only its own line is understood
        if _reads_status(whole) or command.enclosing("if", "loop", "function"):
            return ""
        options |= {"pipefail"} if any("pipefail" in c.value for c in shell.commands(whole)) else set()
    is_library = all(part.kind == "function" for part in script)
    cause, is_reached, has_assumed, last = "", False, False, EMPTY
    ways, steps = _Ways(), 0
    for choose in ways:
        passing, failing = World(command, 0, choose), World(command, 1, choose)
        try:
            if_passing, if_failing = (
                Shell(world, options).finish(script, *(shell.parse('"$@"') if is_library else ()))
                for world in (passing, failing)
            )
        except (Endless, RecursionError):
            return ""
        is_reached |= any(ran is command for ran, _ in (*passing.trace, *failing.trace))
        has_assumed |= failing.has_assumed
        last = failing.trace[-1][0] if failing.trace else EMPTY
        if not failing.has_run_subject:
            continue
        if (if_failing and not if_passing) or _hands_on(passing, failing, to_job=may_hand_on):
            return ""
        if not if_failing:
            cause = cause or failing.cause or "the script discards its exit status"
        if (steps := steps + passing.steps + failing.steps) > _MAX_STEPS:
            return cause
    if is_reached or ways.pending:
        return cause
    if last.value[:1] == ("exit",) and last.parent is script and last.span < command.span:
        return f"it comes after `{' '.join(last.value)}`"
    # It may be there for the failure of another program, which is not followed.
    return "" if has_assumed and _reads_status(script) else "the script never reaches it"


def _reads_status(script: Node) -> bool:
    return any(name.value == "?" or "PIPESTATUS" in name.value for name in script.find("name"))


class _Ways:
    """The sets of answers to a script's open questions. One that turns a new question round comes first."""

    def __init__(self) -> None:
        self.pending: deque[dict[str, bool]] = deque([{}])

    def __iter__(self) -> Iterator[Callable[[str], bool]]:
        turned: set[str] = set()
        for _ in range(_MAX_WAYS):
            if not self.pending:
                return
            answers = self.pending.popleft()
            given = len(answers)
            yield _answering(answers)
            asked = list(answers.items())
            for at in range(given, len(asked)):
                question = asked[at][0]
                add = self.pending.append if question in turned else self.pending.appendleft
                add(dict(asked[:at]) | {question: False})
                turned.add(question)


def _answering(answers: dict[str, bool]) -> Callable[[str], bool]:
    return lambda question: answers.setdefault(question, True)


def _hands_on(passing: World, failing: World, *, to_job: bool) -> bool:
    """Return whether the failure goes to someone who may act on it: another program, or a later step."""
    anyway = set(passing.trace)
    for command, words in (entry for entry in failing.trace if entry not in anyway):
        files = [word.value for part in command if part.kind == "redirect" for word in part]
        if to_job and any(name in file for name in _JOB_FILES for file in files):
            return True
        is_program = words and words[0] not in (*_ONLY_LOOKS, *failing.functions)
        if is_program and "1" not in command.value and any(w == "1" or w.endswith("exit 1") for w in words):
            return True
    return False
