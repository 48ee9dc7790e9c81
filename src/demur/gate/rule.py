"""What a rule is made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from demur.core.findings import Finding, Severity
from demur.core.settings import Intent, Settings
from demur.gate.context import Context


@dataclass(frozen=True)
class Control:
    """A small change whose right answer is known."""

    name: str
    base: Mapping[str, str]
    #: The files that the change adds or replaces. None deletes one.
    head: Mapping[str, str | None]
    #: `{python}` in a command stands for the interpreter that demur runs on.
    settings: Settings = field(default_factory=Settings)
    #: What files held before the base's last commit.
    earlier: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Rule:
    """A function from a change to findings, with all that is said about it.

    `check` raises `Skipped` or `Inconclusive` where it has no answer. Findings before that still count.
    """

    id: str
    #: Completes "The change ...".
    summary: str
    why: str
    remedy: str
    #: For the receipt: how it looks, what decides, and what it cannot see.
    method: str
    oracle: str
    limitation: str
    check: Callable[[Context], Iterable[Finding]]
    #: Changes that it must flag, and look-alikes that it must pass.
    bad: Sequence[Control]
    good: Sequence[Control]
    #: None where the rule does not apply.
    level: Severity | None
    level_by_intent: Mapping[Intent, Severity | None] = field(default_factory=dict)
    #: When a finding is an error although the level is a warning: "the old test fails on the new code".
    error_when: str = ""
    #: It cannot work without running the project's code, so `--static` skips it.
    runs_code: bool = False

    def level_for(self, intent: Intent | None) -> Severity | None:
        return self.level_by_intent.get(intent, self.level) if intent else self.level
