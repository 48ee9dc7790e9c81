"""The lines of a changed file, for the renderers that point into a diff."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from demur.change.model import Change, FileChange
from demur.change.tree import Tree
from demur.core.findings import Finding
from demur.core.lines import matching_lines
from demur.core.text import decode_text

_LARGEST_FILE = 2_000_000


class Row(NamedTuple):
    """A line with its number on each side, None on the side that lacks it."""

    old: int | None
    new: int | None
    text: str


def rows_of(change: Change, file: FileChange) -> list[Row] | None:
    """None for a file that is not text, or is too large to show."""
    old, new = _lines(change.base, file.old_path), _lines(change.head, file.new_path)
    return None if old is None or new is None else list(_merged(old, new))


def anchor(finding: Finding, change: Change) -> tuple[str, int] | None:
    """Where to show a finding on a host that knows only the new code."""
    for place in finding.places:
        if place.side == "head" and place.path in change.head:
            return place.path, place.line or 1
    for file in change.files:
        if file.new_path and finding.path and file.old_path == finding.path:
            rows = rows_of(change, file) or []
            lost_at = next((at for at, row in enumerate(rows) if row.old == finding.line), 0)
            return file.new_path, next((row.new for row in rows[lost_at:] + rows[::-1] if row.new), 1)
    return (finding.path, 1) if finding.path and finding.path in change.head else None


def _lines(tree: Tree, path: str | None) -> list[str] | None:
    if path is None:
        return []
    if not tree.entries[path].is_file or tree.size(path) > _LARGEST_FILE:
        return None
    text = decode_text(tree.read(path))
    if "\0" in text:
        return None
    return text.removesuffix("\n").split("\n") if text else []


def _merged(old: list[str], new: list[str]) -> Iterator[Row]:
    last_old = last_new = 0
    for new_at, old_at in [*sorted(matching_lines(old, new).items()), (len(new) + 1, len(old) + 1)]:
        yield from (Row(at, None, old[at - 1]) for at in range(last_old + 1, old_at))
        yield from (Row(None, at, new[at - 1]) for at in range(last_new + 1, new_at))
        if new_at <= len(new):
            yield Row(old_at, new_at, new[new_at - 1])
        last_old, last_new = old_at, new_at
