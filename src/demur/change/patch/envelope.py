"""The `*** Begin Patch` form."""

from __future__ import annotations

from demur.change.patch.cursor import Cursor
from demur.change.patch.edits import FileEdit, Hunk, PatchError, Repairs
from demur.change.patch.hunk_reader import rows_of
from demur.core.patterns import lazy_pattern

FILE_HEADER = lazy_pattern(r"\*\*\* (Add|Update|Delete) File: *(.*\S)")
_LINE_NUMBERS = lazy_pattern(r"-(\d{1,12})(?:,\d+)? \+\d+(?:,\d+)? @@")


def read_envelope(cursor: Cursor, repairs: Repairs) -> list[FileEdit]:
    repairs.add("read the `*** Begin Patch` form", cursor.line)
    cursor.take()
    edits = []
    while cursor.skip_blank_lines_before("*** ") and (header := FILE_HEADER.match(cursor.text())):
        edits.append(_read_file(cursor, header[1], header[2], repairs))
    if not cursor.text().startswith("*** End Patch"):
        raise cursor.error(
            "expected `*** Add File:`, `*** Update File:`, `*** Delete File:` or `*** End Patch`. "
            "The patch may be cut short: save it again."
        )
    cursor.take()
    return edits


def _read_file(cursor: Cursor, verb: str, name: str, repairs: Repairs) -> FileEdit:
    edit = FileEdit(cursor.line, name, name)
    cursor.take()
    if verb == "Update":
        if cursor.text().startswith("*** Move to:"):
            edit.action, edit.new_name = "rename", cursor.take().partition(":")[2].strip()
        edit.hunks = _read_hunks(cursor, repairs)
        if not edit.hunks and edit.action == "modify":
            raise PatchError(
                edit.line, f"no changed line follows the header of {name}. Add them, or remove it."
            )
    else:
        edit.action = "create" if verb == "Add" else "delete"
        hunk = _read_rows(cursor, repairs, is_new_file=verb == "Add")
        edit.hunks = [hunk] if hunk.rows else []
    return edit


def _read_hunks(cursor: Cursor, repairs: Repairs) -> list[Hunk]:
    hunks = []
    headings: list[str] = []
    while cursor.peek() is not None and not cursor.text().startswith("*** "):
        numbers = None
        if cursor.text().startswith("@@"):
            heading = cursor.take()[2:].strip()
            if numbers := _LINE_NUMBERS.match(heading):
                heading = ""
            headings += filter(None, [heading.removesuffix("@@").strip()])
        hunk = _read_rows(cursor, repairs, is_new_file=False)
        if any(sign != " " for sign, _ in hunk.rows):
            hunk.headings, headings = tuple(headings), []
            if numbers:
                hunk.old_at = max(int(numbers[1]) - bool(hunk.old), 0)
            # In this form, lines that are given no place go at the end.
            hunk.at_end = hunk.at_end or not (hunk.old or hunk.headings or numbers)
            hunks.append(hunk)
        else:
            headings += [text.strip() for text in hunk.old if text.strip()]
    return hunks


def _read_rows(cursor: Cursor, repairs: Repairs, *, is_new_file: bool) -> Hunk:
    line, body = cursor.line, []
    while (text := cursor.peek()) is not None and not text.startswith(("@@", "*** ")):
        body.append(cursor.take())
    while body and not body[-1]:
        body.pop()
    hunk = Hunk(line, rows_of(body, line, repairs, is_new_file=is_new_file))
    if cursor.text().rstrip() == "*** End of File":
        cursor.take()
        hunk.at_end = True
    return hunk
