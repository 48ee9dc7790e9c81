"""SEARCH/REPLACE blocks."""

from __future__ import annotations

import re

from demur.change.patch.cursor import Cursor
from demur.change.patch.edits import FileEdit, Hunk, PatchError, Repairs, Row
from demur.core.patterns import lazy_pattern

SEARCH = lazy_pattern(r"(?:<{5,9}|-{5,9}) ?SEARCH>?\s*$")
REPLACE = lazy_pattern(r"(?:>{5,9}|\+{5,9}) ?REPLACE\s*$")
_DIVIDER = lazy_pattern(r"={5,9}\s*$")
_LABEL = lazy_pattern(r"(?i)^(?:[#/]+ +|[-*] +|\d+\. +)?\**(?:(?:file(?: ?name)?|path)\**:\** *)?")


def file_named_by(prose: str) -> str | None:
    """The file that a line before a block names, if it names one."""
    quoted = [name for name in re.findall(r"`([^`]+)`", prose) if re.search(r"/|\.\w+$", name)]
    if len(quoted) == 1:
        return str(quoted[0])
    name = _LABEL.sub("", prose.strip()).strip("*`: ")
    is_one_word = " " not in name and not name.endswith((".", ",", "!")) and not prose.endswith(":")
    return name if name and (is_one_word or re.search(r"\.\w+$", name)) else None


def read_block(cursor: Cursor, name: str | None, repairs: Repairs) -> FileEdit:
    line = cursor.line
    if name is None:
        raise cursor.error("this SEARCH block names no file. Put the file's path on the line before it.")
    repairs.add("read SEARCH/REPLACE blocks", line)
    width = len(cursor.take().partition("S")[0].strip())
    body = []
    while not REPLACE.match(cursor.text()):
        if cursor.peek() is None or SEARCH.match(cursor.text()):
            raise PatchError(line, f"this block for {name} has no `>>>>>>> REPLACE` line. Close it.")
        body.append(cursor.take() + "\n")
    cursor.take()
    dividers = [index for index, text in enumerate(body) if _DIVIDER.match(text)]
    if len(dividers) > 1:
        dividers = [index for index in dividers if len(body[index].strip()) == width]
    if len(dividers) != 1:
        raise PatchError(
            line,
            f"this block for {name} needs exactly one `=======` line. Correct it, or use a unified diff.",
        )
    old, new = body[: dividers[0]], body[dividers[0] + 1 :]
    edit = FileEdit(line, name, name, hunks=[Hunk(line, _rows(old, new))])
    if not "".join(old).strip():
        edit.action, edit.hunks = "create", [Hunk(line, _rows([], new))] if new else []
    return edit


def _rows(old: list[str], new: list[str]) -> list[Row]:
    """The lines that both sides start and end with are context."""
    shortest = min(len(old), len(new))
    start = next((index for index in range(shortest) if old[index] != new[index]), shortest)
    end = next((index for index in range(shortest - start) if old[~index] != new[~index]), shortest - start)
    parts = (
        (" ", old[:start]),
        ("-", old[start : len(old) - end]),
        ("+", new[start : len(new) - end]),
        (" ", old[len(old) - end :]),
    )
    return [Row(sign, text) for sign, lines in parts for text in lines]
