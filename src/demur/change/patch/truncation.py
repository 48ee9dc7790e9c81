"""Tells a patch that was cut off inside its last hunk from one whose counts are only wrong."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile

from demur.change.patch.edits import Hunk, Patch, Row


def is_cut_off(hunk: Hunk, patch: Patch, old: bytes) -> bool:
    """Whether the patch ends in this hunk, and lacks just what the rest of a true hunk would hold."""
    if not (hunk.ends_the_patch and hunk.is_short) or min(hunk.missing) < 0 or hunk.old_at is None:
        return False
    others = [other for edit in patch.edits for other in edit.hunks if other is not hunk]
    if any(other.missing != (0, 0) or other.old_at is None for other in others):
        return False
    lines_left = len(old.splitlines()) - hunk.old_at - len(hunk.old)
    if not lines_left:  # only added lines can be lost, and nothing in the file speaks for the count
        return not hunk.missing[0] and (bool(others) or patch.is_unterminated)
    if hunk.missing[0] >= lines_left:
        return hunk.missing[0] == lines_left
    # Diff tools write as much context after the last changed line as before the first.
    before, after = _context(hunk.rows), _context(reversed(hunk.rows))
    return min(hunk.missing) >= before or hunk.missing == (before - after, before - after)


def _context(rows: Iterable[Row]) -> int:
    return len(list(takewhile(lambda row: row.sign == " ", rows)))
