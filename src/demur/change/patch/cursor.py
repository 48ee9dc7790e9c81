"""A place in a patch file's lines, which may be indented or quoted and inside a Markdown fence."""

from __future__ import annotations

from demur.change.patch.edits import PatchError
from demur.core.patterns import lazy_pattern

FENCE = lazy_pattern(r"(`{3,}|~{3,})[ \t]*([^`]*)$")
_MARGIN = lazy_pattern(r"(?:[ \t]*>(?!>{4}))*[ \t]*")


def split_margin(line: str) -> tuple[str, str]:
    match = _MARGIN.match(line)
    width = match.end() if match else 0
    return line[:width], line[width:]


class Cursor:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.index = 0
        #: What precedes each line of the part that is being read.
        self.margin = ""
        #: The line that will close the open fence.
        self.closing_fence: str | None = None

    @property
    def line(self) -> int:
        return self.index + 1

    def peek(self, ahead: int = 0) -> str | None:
        """A line without its margin. None past the end of the file or of the indented part."""
        if self.index + ahead >= len(self.lines):
            return None
        line = self.lines[self.index + ahead]
        if line.startswith(self.margin):
            return line[len(self.margin) :]
        return "" if line.rstrip() == self.margin.rstrip() else None

    def text(self, ahead: int = 0) -> str:
        return self.peek(ahead) or ""

    def take(self) -> str:
        text = self.text()
        self.index += 1
        return text

    def skip_blank_lines_before(self, start: str) -> bool:
        """Move to the next line that is not blank, if it starts so."""
        ahead = 0
        while (text := self.peek(ahead)) is not None and not text.strip():
            ahead += 1
        if found := self.text(ahead).startswith(start):
            self.index += ahead
        return found

    def is_at_fence(self, ahead: int) -> bool:
        return bool(FENCE.match(self.text(ahead))) or self.lines[self.index + ahead] == self.closing_fence

    def error(self, reason: str) -> PatchError:
        return PatchError(min(self.line, len(self.lines)), reason)
