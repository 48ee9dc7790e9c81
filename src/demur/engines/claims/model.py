"""Claims, and what becomes of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from demur.model.answers import Evidence

Kind = Literal["never-escapes", "only-called-from", "only-referenced-in", "always-calls", "exists", "absent"]
Status = Literal["holds", "refuted", "unknown"]
#: How the reason starts for a sentence of which only a part was read.
IN_PART = "in part: "


@dataclass(frozen=True)
class Claim:
    kind: Kind
    target: str
    #: None where only their number is claimed.
    callers: tuple[str, ...] | None = None
    caller_count: int | None = None
    call_sites: int | None = None
    paths: tuple[str, ...] = ()
    calls: str = ""
    #: Where it was stated, and in prose the sentence that states it.
    line: int | None = None
    sentence: str = ""
    #: A remark in passing, such as a docstring. It gets the kindest reading that its words allow.
    informal: bool = False
    #: Its words leave open that it is about one method, as in "returns a copy, so `_plan` never escapes".
    is_local: bool = False
    #: The method whose docstring says so.
    method: str = ""

    @property
    def statement(self) -> str:
        """The claim in one plain form, to show how it was read."""
        if self.kind == "only-called-from":
            parts = [] if self.call_sites is None else [f"has {self.call_sites} call site(s)"]
            parts += [] if self.caller_count is None else [f"has {self.caller_count} caller(s)"]
            if self.callers is not None:
                parts.append(
                    f"is only called from {quoted(self.callers)}" if self.callers else "is never called"
                )
            return f"`{self.target}` {' and '.join(parts)}"
        predicates = {
            "never-escapes": "never escapes",
            "only-referenced-in": f"is only referenced in {quoted(self.paths)}",
            "always-calls": f"always calls `{self.calls}`",
            "exists": "exists",
            "absent": "does not exist",
        }
        return f"`{self.target}` {predicates[self.kind]}"


@dataclass(frozen=True)
class Result:
    claim: Claim
    status: Status
    #: What refutes it, or else what could not be followed, or else what it rests on.
    evidence: tuple[Evidence, ...] = ()
    #: A script that was run and that shows a leak.
    witness: str | None = None
    #: For a claim that holds: a patch that was planted in scratch space and seen to refute it.
    breach: str | None = None


class Unread(NamedTuple):
    """A sentence about code that gave no claim, or that says more than its claims do."""

    line: int
    sentence: str
    reason: str

    @property
    def is_half_read(self) -> bool:
        return self.reason.startswith(IN_PART)


class NamedCode(NamedTuple):
    """Something that an item of a list names."""

    name: str
    exists: bool
    path: str
    line: int | None
    #: The commit that last changed or removed it. Empty if that is uncommitted or beyond the history read.
    commit: str
    subject: str


class Item(NamedTuple):
    line: int
    text: str
    code: tuple[NamedCode, ...]


@dataclass(frozen=True)
class ClaimsReport:
    #: The file that the claims came from.
    source: str
    results: tuple[Result, ...]
    unread: tuple[Unread, ...] = ()
    items: tuple[Item, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> Status:
        """With no claim at all, nothing is known. Nor is a sentence known to be true from a part of it."""
        statuses = {result.status for result in self.results}
        statuses |= {"unknown" for each in self.unread if each.is_half_read}
        return "refuted" if "refuted" in statuses else "holds" if statuses == {"holds"} else "unknown"

    @property
    def exit_status(self) -> int:
        return {"holds": 0, "refuted": 1, "unknown": 3}[self.status]


def decided(
    claim: Claim, against: Iterable[Evidence], doubts: Iterable[Evidence], support: Iterable[Evidence]
) -> Result:
    """The gravest of three kinds of evidence decides. The later ones are not worked out unless needed."""
    if found := tuple(dict.fromkeys(against)):
        return Result(claim, "refuted", found)
    if found := tuple(dict.fromkeys(doubts)):
        return Result(claim, "unknown", found)
    return Result(claim, "holds", tuple(dict.fromkeys(support)))


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
