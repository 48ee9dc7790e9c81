"""Claims as `[[claim]]` tables: reading them, and writing them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, repeat
from typing import Any, get_args

from demur.core.errors import InputError
from demur.core.patterns import lazy_pattern
from demur.core.settings_file import VERSION
from demur.core.tables import Table, parse_toml
from demur.engines.claims.model import Claim, Kind

_KINDS: tuple[Kind, ...] = get_args(Kind)
#: For each kind, the keys of which it needs at least one.
_DETAILS = {
    "only-called-from": ("callers", "caller-count", "call-sites"),
    "only-referenced-in": ("paths",),
    "always-calls": ("calls",),
}
_HEADER = lazy_pattern(r"\s*\[\[\s*(tool\.demur\.)?claim\s*\]\]")


class _ClaimTable(Table):
    """A claim's table, whose faults name their line. `rows` is its TOML, by line number."""

    def __init__(
        self, values: Mapping[str, Any], source: str, position: int, rows: Mapping[int, str]
    ) -> None:
        self.line = min(rows, default=None)
        super().__init__(values, f"{source}, " + (f"line {self.line}" if rows else f"claim {position}"))
        self._source, self._rows = source, rows

    def place_of(self, key: str) -> str:
        lines = (line for line, row in self._rows.items() if re.match(rf"\s*{re.escape(key)}\s*=", row))
        return next((f"{self._source}, line {line}" for line in lines), self.where)


def from_toml(text: str, source: str) -> list[Claim]:
    """The claims of a claims file, a demur.toml or a pyproject.toml."""
    document = parse_toml(text, source)
    tools = document.get("tool")
    if isinstance(tools, dict) and isinstance(tools.get("demur"), dict):
        document = tools["demur"]
    Table(document, source).require_version(VERSION)
    tables = document.get("claim", document.get("claims", []))
    if "claims" in document or not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
        lines = enumerate(text.split("\n"), 1)
        line = next((number for number, row in lines if re.match(r"[\s\[]*(tool\.demur\.)?claim", row)), 1)
        raise InputError(f"{source}, line {line}: each claim must be a table headed [[claim]].")
    return from_tables(tables, source, text)


def from_tables(tables: Sequence[Mapping[str, Any]], source: str, text: str = "") -> list[Claim]:
    """`text` is the TOML that they were read from, for line numbers."""
    rows = text.split("\n")
    starts = [number for number, row in enumerate(rows, 1) if _HEADER.match(row)]
    if len(starts) != len(tables):  # inline tables
        starts = [number for number, row in enumerate(rows, 1) for _ in re.findall(r"\bkind\s*=", row)]
    spans = pairwise([*starts, len(rows) + 1]) if len(starts) == len(tables) else repeat(None)
    claims = []
    for position, (values, span) in enumerate(zip(tables, spans, strict=False), 1):
        own = {line: rows[line - 1] for line in (span[0], *range(*span))} if span else {}
        claims.append(_claim(_ClaimTable(values, source, position, own)))
    return claims


def _claim(table: _ClaimTable) -> Claim:
    kind = table.choice("kind", _KINDS)
    details = _DETAILS.get(kind, ())
    table.refuse_other_keys("target", "reason", *details)
    if details and not any(key in table for key in details):
        raise table.fault(f"a claim of kind `{kind}` needs `{details[0]}`.", "kind")
    return Claim(
        kind,
        table.text("target").strip(),
        callers=tuple(map(str.strip, table.texts("callers"))) if "callers" in table else None,
        caller_count=table.count("caller-count", least=0) if "caller-count" in table else None,
        call_sites=table.count("call-sites", least=0) if "call-sites" in table else None,
        paths=tuple(map(str.strip, table.texts("paths"))) if "paths" in table else (),
        calls=table.text("calls").strip() if "calls" in table else "",
        line=table.line,
    )


def as_table(claim: Claim) -> dict[str, Any]:
    """What `from_tables` reads back as the same claim."""
    table = {
        "kind": claim.kind,
        "target": claim.target,
        "callers": None if claim.callers is None else list(claim.callers),
        "caller-count": claim.caller_count,
        "call-sites": claim.call_sites,
        "paths": list(claim.paths) if claim.kind == "only-referenced-in" else None,
        "calls": claim.calls or None,
    }
    return {key: value for key, value in table.items() if value is not None}


def as_toml(claims: Iterable[Claim]) -> str:
    def written(claim: Claim) -> str:
        pairs = as_table(claim).items()
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in pairs)

    return "\n".join(f"[[claim]]\n{written(claim)}" for claim in claims)
