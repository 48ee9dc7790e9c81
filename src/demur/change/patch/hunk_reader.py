"""Where a hunk ends. Its header's counts are often wrong, so they only settle doubtful lines."""

from __future__ import annotations

import re
from collections.abc import Sequence

from demur.change.patch.cursor import Cursor
from demur.change.patch.edits import Hunk, PatchError, Repairs, Row
from demur.core.patterns import lazy_pattern

#: A list item or a rule in prose, which starts as a changed line does.
PROSE_WITH_SIGN = lazy_pattern(r"[-+] \S|-{2,}\s*$|-{4,}|--? ?>")
_NUMBERED = lazy_pattern(r"@@+ *-(\d{1,12})(?:, ?(\d{1,12}))? +\+(\d{1,12})(?:, ?(\d{1,12}))? *(?:@@+(.*))?$")
_NEXT_PART = lazy_pattern(
    r"@@|diff |Index: |Only in |Binary files |\*\*\* |From \w{40,64} |commit \w{40,64}|<{5,9} SEARCH"
)
_SIGNS = (" ", "-", "+", "\\")


def read_hunks(cursor: Cursor, repairs: Repairs, *, is_new_file: bool) -> list[Hunk]:
    hunks: list[Hunk] = []
    growth = 0
    while cursor.skip_blank_lines_before("@@"):
        hunk = _read_hunk(cursor, repairs, growth, is_new_file)
        growth += len(hunk.new) - len(hunk.old)
        hunks.append(hunk)
    return hunks


def _read_hunk(cursor: Cursor, repairs: Repairs, growth: int, is_new_file: bool) -> Hunk:
    line, header = cursor.line, cursor.take().rstrip()
    numbers = _NUMBERED.match(header)
    counts = (int(numbers[2] or 1), int(numbers[4] or 1)) if numbers else None
    body = _body(cursor, counts)
    dropped = _drop_blank_tail(body, counts[0] if counts and not is_new_file else 0)
    hunk = Hunk(line, rows_of(body, cursor.line, repairs, is_new_file=is_new_file))
    cursor.index += len(body)
    if all(sign == " " for sign, _ in hunk.rows):
        raise PatchError(line, "this hunk has no line that starts with + or -. Save a plain `git diff`.")
    if not numbers or not counts:
        repairs.add("placed a hunk that has no line numbers by its context", line)
        heading = header.strip("@ ").rpartition("@@")[2].strip()
        hunk.headings = (heading,) if heading.strip(".") else ()
        return hunk
    missing = counts[0] - len(hunk.old), counts[1] - len(hunk.new)
    is_miscounted = missing[0] != missing[1] or not 0 <= missing[0] <= dropped
    if is_miscounted:
        repairs.add("recounted a hunk whose header gave the wrong number of lines", line)
        hunk.missing = missing
        hunk.ends_the_patch = not any(
            cursor.lines[at].strip() for at in range(cursor.index, len(cursor.lines))
        )
    elif missing[0]:
        repairs.add("restored the space on blank context lines", cursor.line)
    old_start, new_start = int(numbers[1]), int(numbers[3])
    # An empty side is numbered by the line before it.
    is_insertion = not hunk.old and (counts[0] == 0 or (is_miscounted and new_start - growth > old_start))
    hunk.old_at = old_start if is_insertion else max(old_start - 1, 0)
    hunk.new_at = max(new_start - 1, 0) if hunk.new else new_start
    return hunk


def _drop_blank_tail(body: list[str], old_count: int) -> int:
    """Blank lines at the end may be context or a gap. Only those that are marked and counted are kept."""
    surplus = sum(text[:1] not in ("+", "\\") for text in body) - old_count
    dropped = 0
    while body and (body[-1][:1] not in _SIGNS or (not body[-1].strip() and dropped < surplus)):
        body.pop()
        dropped += 1
    return dropped


def rows_of(body: Sequence[str], first_line: int, repairs: Repairs, *, is_new_file: bool) -> list[Row]:
    rows: list[Row] = []
    for line, text in enumerate(body, first_line):
        if text.startswith("\\") and rows:
            rows[-1] = Row(rows[-1].sign, rows[-1].text.removesuffix("\n"))
        elif text[:1] in (" ", "-", "+"):
            rows.append(Row(text[0], text[1:] + "\n"))
        elif is_new_file and not text.strip():
            repairs.add("restored the + on blank lines of a new file", line)
            rows.append(Row("+", text + "\n"))
        else:
            repairs.add(f"restored the space on {'' if text.strip() else 'blank '}context lines", line)
            rows.append(Row(" ", text + "\n"))
    return rows


def _body(cursor: Cursor, counts: tuple[int, int] | None) -> list[str]:
    lines, counted = _up_to_next_part(cursor, counts)
    is_diff_text = all(text[:1] in _SIGNS or not text.strip() for text in lines)
    if is_diff_text and cursor.text(len(lines)).startswith(("@@", "diff --git ")):
        return lines
    is_fenced = cursor.closing_fence is not None
    end = counted or 0
    # Any further changed line extends the hunk, unless prose has begun.
    after_gap = False
    for index in range(end, len(lines)):
        text = lines[index]
        if text[:1] not in _SIGNS:
            if text.strip() and counted is not None:
                break
            after_gap = after_gap or counted is not None or bool(text.strip())
        elif text[0] in "+-" and (is_fenced or not after_gap or not PROSE_WITH_SIGN.match(text)):
            end, after_gap = index + 1, False
        elif not after_gap:
            end = index + 1
    while end < len(lines) and not lines[end].strip():
        end += 1
    return lines[:end]


def _up_to_next_part(cursor: Cursor, counts: tuple[int, int] | None) -> tuple[list[str], int | None]:
    """The lines that could belong to the hunk, and how many of them meet its counts exactly."""
    old, new = counts or (-1, -1)
    lines: list[str] = []
    counted = None
    while (text := cursor.peek(ahead := len(lines))) is not None:
        sign = text[:1]
        if sign == "-":
            if text.startswith("--") and _leaves_hunk(cursor, ahead, (old, new)):
                break
        elif sign != "+" and (cursor.is_at_fence(ahead) or _NEXT_PART.match(text)):
            break
        lines.append(text)
        old -= sign not in ("+", "\\")
        new -= sign not in ("-", "\\")
        if old == new == 0 and counted is None and (sign in _SIGNS or not text.strip()):
            counted = len(lines)
    # Prose that happens to fill a count which is too large is not context.
    while counted and counted > 1 and not any(line[:1] in _SIGNS for line in lines[counted - 1 : counted]):
        if lines[counted - 1].strip():
            return lines, None
        counted -= 1
    return lines, counted


def _leaves_hunk(cursor: Cursor, ahead: int, remaining: tuple[int, int]) -> bool:
    """Whether a line that starts with two dashes is a file header or a mail's signature."""
    text, following = cursor.text(ahead), cursor.text(ahead + 1)
    if text in ("-- ", "--"):
        is_version = re.match(r"\d+\.\d+", following) is not None
        return is_version or (remaining == (0, 0) and not following.startswith((*_SIGNS, "@@", "diff ")))
    if not (text.startswith("--- ") and following.startswith("+++ ")):
        return False
    old, new = (line[4:].partition("\t")[0].strip('" ') for line in (text, following))
    names_one_file = "/dev/null" in (old, new) or old.rpartition("/")[2] == new.rpartition("/")[2]
    if cursor.text(ahead + 2).startswith("@@"):
        return names_one_file or remaining != (1, 1)
    return names_one_file and remaining == (0, 0)
