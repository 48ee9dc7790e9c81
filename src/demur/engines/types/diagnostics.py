"""What a type checker reports, and which of its reports a change adds."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from demur.core.findings import Finding, Related
from demur.core.text import decode
from demur.model.edits import Edits
from demur.model.pairing import Pairing
from demur.model.project import Project

_MAX_RELATED = 10


class Diagnostic(NamedTuple):
    path: str
    line: int
    #: In characters from 1, or 0 if the checker gives none.
    column: int
    code: str
    message: str


class UnionCall(NamedTuple):
    """A call that does not fit one member of a union of callees, with both types as ty prints them."""

    path: str
    line: int
    column: int
    member: str
    union: str


class Fault(NamedTuple):
    """A diagnostic that the change adds, and that is worth reporting."""

    at: Diagnostic
    checker: str
    #: `absent`: a name, member or argument surely does not exist.
    level: Literal["absent", "error", "warning"]
    #: What is missing and what lacks it, where that is known.
    kind: Literal["", "module", "export", "member"] = ""
    name: str = ""
    owner: str = ""


def findings_of(faults: Iterable[Fault]) -> Iterator[Finding]:
    """Yield one finding for each message, with every place at which it is given."""
    alike: dict[tuple[str, ...], list[Fault]] = {}
    for fault in sorted(faults):
        alike.setdefault((fault.level, fault.at.code, fault.at.message), []).append(fault)
    for first, *others in alike.values():
        at, message = first.at, first.at.message[:400].rstrip(".")
        yield Finding(
            f"{first.checker}: {message} [{at.code}]." if first.checker else f"{message}.",
            at.path,
            at.line,
            related=tuple(Related("also here", *each.at[:2]) for each in others[:_MAX_RELATED]),
            evidence={"checker": first.checker or "demur", "code": at.code, "uses": 1 + len(others)},
            severity="error" if first.level == "error" else None,
            remedy="Use what exists, or update each caller to match." if first.level == "absent" else "",
        )


def diagnostics_in(output: str, pattern: str) -> list[Diagnostic]:
    """Read the lines that match a pattern whose groups are named as the fields are."""
    return [
        Diagnostic(m["path"], int(m["line"]), int(m["column"] or 0), m["code"] or "", m["message"].strip())
        for m in re.finditer(pattern, output, re.MULTILINE)
    ]


def added(old: Sequence[Diagnostic], new: Sequence[Diagnostic], edits: Edits) -> list[Diagnostic]:
    """Return the new diagnostics that are not old ones, wherever those have moved."""
    renamed = {file.old_path: file.path for file in edits.files}
    edited = {edit.path: edit for edit in edits.all}
    lines = cache(_lines)

    def place(each: Diagnostic, is_new: bool) -> Hashable:
        if not is_new:
            return renamed.get(each.path, each.path), each.line
        return each.path, edited[each.path].kept_lines.get(each.line) if each.path in edited else each.line

    def text(each: Diagnostic, is_new: bool) -> str:
        return "".join(lines(edits.head if is_new else edits.base, each.path)[each.line - 1 : each.line])

    # A message may name a type that the change renames, and a line may be edited or moved with its fault.
    keys: list[Callable[[Diagnostic, bool], Hashable]] = [
        lambda each, is_new: (place(each, is_new), each.message),
        lambda each, is_new: (text(each, is_new), each.message),
        lambda each, _: each.message,
        place,
        text,
    ]
    pairing = Pairing([(each, False) for each in dict.fromkeys(old)], [(e, True) for e in dict.fromkeys(new)])
    for key in keys:
        pairing.match(lambda entry: (entry[0].code, key(*entry)))  # noqa: B023 (it is called at once)
    return [each for each, _ in pairing.new]


def _lines(project: Project, path: str) -> list[str]:
    text = decode(project.tree.read(path)) if path in project.tree else ""
    return [line.strip() for line in text.split("\n")]
