"""Claims as `[[claim]]` tables: reading them, and writing them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, get_args

from demur.core.errors import InputError
from demur.core.settings_file import VERSION, did_you_mean
from demur.engines.claims.model import Claim, Kind

_KINDS: tuple[Kind, ...] = get_args(Kind)
#: For each kind, the keys of which it needs at least one.
_DETAILS = {
    "only-called-from": ("callers", "caller-count", "call-sites"),
    "only-referenced-in": ("paths",),
    "always-calls": ("calls",),
}
_HEADER = re.compile(r"\s*\[\[\s*(tool\.demur\.)?claim\s*\]\]")


class _Wrong(Exception):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def from_toml(text: str, source: str) -> list[Claim]:
    """The claims of a claims file, a demur.toml or a pyproject.toml."""
    import tomllib

    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        detail = str(error).replace("at end of document", f"at line {len(text.splitlines())}, the last")
        raise InputError(f"{source} is not valid TOML: {detail}.") from None
    tools = document.get("tool")
    if isinstance(tools, dict) and isinstance(tools.get("demur"), dict):
        document = tools["demur"]
    if document.get("version", VERSION) != VERSION:
        raise InputError(f"{source} has version {document['version']!r}, and this demur reads {VERSION}.")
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
    claims = []
    for position, table in enumerate(tables):
        start = starts[position] if len(starts) == len(tables) else None
        try:
            claims.append(_claim(table, start))
        except _Wrong as wrong:
            place = f"claim {position + 1}"
            if start:
                key = re.compile(rf"\s*{re.escape(wrong.key)}\s*=")
                within = range(start, (*starts, len(rows) + 1)[position + 1])
                place = f"line {next((n for n in within if key.match(rows[n - 1])), start)}"
            raise InputError(f"{source}, {place}: {wrong}") from None
    return claims


def _claim(table: Mapping[str, Any], line: int | None) -> Claim:
    written = _text(table, "kind")
    kind = next((kind for kind in _KINDS if kind == written), None)
    if kind is None:
        hint = did_you_mean(written, _KINDS)
        raise _Wrong("kind", f"`{written}` is no kind of claim. The kinds are {', '.join(_KINDS)}.{hint}")
    details = _DETAILS.get(kind, ())
    known = ("kind", "target", "reason", *details)
    for key in table:
        if key not in known:
            raise _Wrong(key, f"a claim of kind `{kind}` has no `{key}`.{did_you_mean(key, known)}")
    if details and not any(key in table for key in details):
        raise _Wrong("kind", f"a claim of kind `{kind}` needs `{details[0]}`.")
    return Claim(
        kind,
        _text(table, "target"),
        callers=_texts(table, "callers") if "callers" in table else None,
        caller_count=_count(table, "caller-count"),
        call_sites=_count(table, "call-sites"),
        paths=_texts(table, "paths"),
        calls=_text(table, "calls") if "calls" in table else "",
        line=line,
    )


def _text(table: Mapping[str, Any], key: str) -> str:
    value = table.get(key)
    if not isinstance(value, str) or not value.strip():
        raise _Wrong(key, f"the claim needs `{key}`, as one name in quotes.")
    return value.strip()


def _texts(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    values = [value] if isinstance(value, str) else value
    if not isinstance(values, list | tuple) or not all(isinstance(v, str) and v.strip() for v in values):
        raise _Wrong(key, f"`{key}` must be a list of names in quotes.")
    return tuple(value.strip() for value in values)


def _count(table: Mapping[str, Any], key: str) -> int | None:
    value = table.get(key)
    if value is not None and (type(value) is not int or value < 0):
        raise _Wrong(key, f"`{key}` must be a whole number.")
    return value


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
