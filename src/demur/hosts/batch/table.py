"""A batch's results in the order that a reviewer should read them."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable

from demur.core.text import counted
from demur.hosts.batch.results import Row
from demur.report.words import printable

_ORDER = ("reject", "error", "inconclusive", "accept")
_HEADINGS = ("change", "verdict", "errors", "warnings", "first reason")
_WIDEST_NAME = 50


def for_review(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (_ORDER.index(row.verdict), -row.errors, -row.warnings, row.name))


def as_text(rows: list[Row]) -> str:
    names = [
        row.name[:12] if re.fullmatch("[0-9a-f]{40,}", row.name) else printable(row.name) for row in rows
    ]
    width = min(max(map(len, [_HEADINGS[0], *names])), _WIDEST_NAME)
    cells = [
        _HEADINGS,
        *((name, *row[1:4], printable(row.first)) for name, row in zip(names, rows, strict=True)),
    ]
    lines = [f"{a:{width}}  {b:12}  {c:>6}  {d:>8}  {e}".rstrip() for a, b, c, d, e in cells]
    counts = Counter(row.verdict for row in rows)
    totals = ", ".join(f"{counts[verdict]} {verdict}" for verdict in _ORDER if counts[verdict])
    return "\n".join([*lines, f"{counted(len(rows), 'change')}: {totals}"]) + "\n"


def as_csv(rows: list[Row]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows(
        [_HEADINGS, *((_inert(row.name), *row[1:4], _inert(row.first)) for row in rows)]
    )
    return out.getvalue()


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith("\t") else text
