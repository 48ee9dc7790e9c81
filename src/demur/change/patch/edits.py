"""What every form of patch is read into."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

Action = Literal["modify", "create", "delete", "rename", "copy"]


class PatchError(Exception):
    """A reason to refuse the patch, and the line of the patch file that gives it."""

    def __init__(self, line: int | None, reason: str) -> None:
        super().__init__(reason)
        self.line, self.reason = line, reason


class Repairs:
    """What was mended. Each kind is told once, with the lines that needed it."""

    def __init__(self) -> None:
        self._lines: dict[str, dict[int, None]] = {}

    def add(self, what: str, line: int | None = None) -> None:
        self._lines.setdefault(what, {}).update({line: None} if line else {})

    def told(self) -> list[str]:
        return [what + _where(sorted(lines)) for what, lines in self._lines.items()]


def _where(lines: list[int]) -> str:
    more = f" and {len(lines) - 5} more" if len(lines) > 5 else ""
    return f" (patch line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more})" if lines else ""


class Row(NamedTuple):
    #: " ", "-" or "+".
    sign: str
    #: With its line end, if it has one.
    text: str


@dataclass
class Hunk:
    line: int
    rows: list[Row]
    #: How many lines of the old file, and of the new, come before it. None if the patch does not say.
    old_at: int | None = None
    new_at: int | None = None
    #: Lines that come before it in the file, outermost first.
    headings: tuple[str, ...] = ()
    at_end: bool = False
    #: How many more lines its header counts than it has, on the old side and on the new.
    missing: tuple[int, int] = (0, 0)
    #: Nothing follows it, not even the end of a fence.
    ends_the_patch: bool = False

    @property
    def is_short(self) -> bool:
        return max(self.missing) > 0

    @property
    def old(self) -> list[str]:
        return [text for sign, text in self.rows if sign != "+"]

    @property
    def new(self) -> list[str]:
        return [text for sign, text in self.rows if sign != "-"]

    def reversed(self) -> Hunk:
        rows = [Row({"+": "-", "-": "+"}.get(sign, sign), text) for sign, text in self.rows]
        return replace(self, rows=rows, old_at=self.new_at, new_at=self.old_at)


class BinaryHunk(NamedTuple):
    is_delta: bool
    data: bytes


@dataclass
class FileEdit:
    line: int
    #: As written, until `layouts` makes paths of them. Equal where the patch gives one name.
    old_name: str
    new_name: str
    action: Action = "modify"
    #: Under a `diff --git` header; in a plain diff; named as it stands; or on an `Only in` line.
    naming: Literal["git", "plain", "exact", "only"] = "exact"
    hunks: list[Hunk] = field(default_factory=list)
    binary: BinaryHunk | None = None
    old_mode: str | None = None
    new_mode: str | None = None
    #: The abbreviated object ids of an `index` line.
    old_oid: str = ""
    new_oid: str = ""
    #: Counts the commits of a series.
    step: int = 0

    def reversed(self) -> FileEdit:
        opposites: dict[Action, Action] = {"create": "delete", "delete": "create"}
        opposites["copy"] = "modify" if self.hunks else "delete"
        return FileEdit(
            self.line,
            self.new_name,
            self.new_name if self.action == "copy" else self.old_name,
            opposites.get(self.action, self.action),
            hunks=[hunk.reversed() for hunk in self.hunks],
            binary=self.binary,
            old_mode=self.new_mode,
            new_mode=self.old_mode,
            step=self.step,
        )


@dataclass
class Patch:
    edits: list[FileEdit] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    repairs: Repairs = field(default_factory=Repairs)
    #: Its line ends were rewritten on the way, so they say nothing about the files' own.
    lost_line_ends: bool = False
    #: Its last line has no line end.
    is_unterminated: bool = False
