"""What a check of a change produces."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
Side = Literal["base", "head"]
Status = Literal["passed", "failed", "skipped", "inconclusive"]
#: `pinned`: breaking the line made a test fail. `run`: a test ran it, and no more is known.
LineStatus = Literal["pinned", "run", "unreached"]
Verdict = Literal["accept", "reject", "inconclusive"]
#: What the tests were shut in with. `copy` is nothing but the scratch copy.
Isolation = Literal["bubblewrap", "landlock", "sandbox-exec", "copy"]

EXIT_STATUS: dict[Verdict, int] = {"accept": 0, "reject": 1, "inconclusive": 3}


@dataclass(frozen=True)
class Related:
    """Another place that explains a finding."""

    message: str
    path: str
    line: int | None = None
    side: Side = "head"
    #: The lines to show beside the finding's own.
    code: str = ""


class Topic(NamedTuple):
    """What a task or a summary has to name, to account for a finding."""

    kind: Literal["check", "effect", "definition", "failure", "test", "expectation"]
    #: What tells it from its neighbours: constants, callees, fields, its message. For a test, its name comes
    #: first. For an expectation, these are the new values.
    names: tuple[str, ...]
    #: The function, class and file that it is in, which alone account for nothing. For an expectation, the
    #: test and then what it calls.
    place: tuple[str, ...] = ()
    #: The definitions that it went with. To name one of those is enough. For a red test that was
    #: edited, its other names: its files, the words of its title and its old values.
    within: tuple[str, ...] = ()
    #: The lowest level that the author's own word gives it.
    floor: Severity = "note"
    #: It is a test that fails on the new code.
    is_red: bool = False
    #: The other functions of its file. What is said of one of those is not said of it.
    rivals: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finding:
    """One fault. A rule says what and where, and the gate fills in whatever is left empty."""

    message: str
    path: str | None = None
    line: int | None = None
    side: Side = "head"
    related: tuple[Related, ...] = ()
    evidence: Mapping[str, Any] = field(default_factory=dict)
    #: Only where this finding departs from the rule's level or its general remedy.
    severity: Severity | None = None
    remedy: str = ""
    #: What the finding is about, free of line numbers. By default the text of its line.
    subject: str = ""
    rule: str = ""
    code: str = ""
    #: A test or script that demur ran and that shows the fault, ready to paste.
    script: str = ""
    fingerprint: str = ""
    #: The reason given for waiving it, which makes it a note.
    waived: str = ""
    #: Only a finding that has one can be lowered by the task or the summary.
    topic: Topic | None = None
    #: A rule's findings with the same cause become one, whose related places are the others.
    cause: str = ""
    #: What a waiver of it is tied to beside its code, such as where a test fails. It must not vary by run.
    state: str = ""

    @property
    def places(self) -> tuple[Related, ...]:
        """Its own place, then the related ones. There is none of its own if it is about the whole change."""
        own = [Related(self.message, self.path, self.line, self.side, self.code)] if self.path else []
        return (*own, *self.related)


@dataclass(frozen=True)
class Difference:
    """A call that was seen to do something else after the change, and probably should."""

    call: str
    #: What each side does, such as "returns 3" or "raises KeyError".
    old: str
    new: str
    #: The changed code behind it, where that is known.
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Check:
    """How one rule fared."""

    rule: str
    status: Status
    reason: str
    #: The denominator: how many of what the rule looked at.
    examined: Mapping[str, int] = field(default_factory=dict)
    #: The part of the reason that a reader wants even of a pass: how much a search tried, a ledger's totals.
    outcome: str = ""


@dataclass(frozen=True)
class Unanalysed:
    """A changed file that was not read as code, or only in part."""

    path: str
    reason: str


@dataclass(frozen=True)
class FileEvidence:
    """What touched one changed file of code."""

    path: str
    #: The language that demur read it as, or "settings". Empty if it was not read.
    read_as: str = ""
    #: The passing tests that are in it or ran its changed lines. None where that was not measured.
    tests: tuple[str, ...] | None = None
    #: Why this is not enough to accept it, and the step that would settle it.
    gap: str = ""


@dataclass(frozen=True)
class SuiteSummary:
    """The run of the project's tests on the new code."""

    commands: tuple[str, ...]
    isolation: Isolation
    collected: int
    passed: int
    failed: int
    skipped: int
    seconds: float
    #: How many of the results an earlier check made.
    remembered: int = 0


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    #: What was compared with what, in words.
    description: str
    changed_files: int
    findings: tuple[Finding, ...]
    checks: tuple[Check, ...]
    unanalysed: tuple[Unanalysed, ...]
    #: What was mended in a patch file before it was applied.
    repairs: tuple[str, ...]
    notes: tuple[str, ...]
    suite: SuiteSummary | None
    line_status: Mapping[str, Mapping[int, LineStatus]]
    evidence: tuple[FileEvidence, ...] = ()
    #: The task that was read, and what was drawn from it.
    asked: tuple[str, ...] = ()
    #: What the change does.
    account: tuple[Difference, ...] = ()
