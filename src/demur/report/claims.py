"""The report on claims, for people and for programs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from demur.core.text import counted
from demur.engines.claims import declared
from demur.engines.claims.model import ClaimsReport, NamedCode, Result
from demur.model.answers import Evidence
from demur.report.words import printable

SCHEMA = "demur.claims/1"
_COLOURS = {"holds": "1;32", "refuted": "1;31", "unknown": "1;33"}
_SHOWN_FOR_HOLDS = 5


def as_object(report: ClaimsReport) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "status": report.status,
        "source": report.source,
        "claims": [_claim_object(result) for result in report.results],
        "not_understood": [unread._asdict() for unread in report.unread],
        "items": [
            {**item._asdict(), "code": [code._asdict() for code in item.code]} for item in report.items
        ],
        "toml": declared.as_toml(result.claim for result in report.results),
        "notes": list(report.notes),
    }


def _claim_object(result: Result) -> dict[str, Any]:
    claim = result.claim
    return {
        **declared.as_table(claim),
        "status": result.status,
        "evidence": [
            {"path": each.path or None, "line": each.line or None, "message": each.message}
            for each in result.evidence
        ],
        "witness": result.witness,
        "breach": result.breach,
        "read_as": claim.statement,
        "sentence": claim.sentence or None,
        "line": claim.line,
    }


def as_toml(report: ClaimsReport) -> str:
    """The claims that do not hold are commented out, so that it can be added to the settings as it is."""
    tables = []
    for result in report.results:
        table = declared.as_toml([result.claim])
        rows = (f"# {row}\n" for row in (f"{result.status}:", *table.splitlines()))
        tables.append(table if result.status == "holds" else "".join(rows))
    return "\n".join(tables)


def as_text(report: ClaimsReport, *, colour: bool = False) -> str:
    def styled(text: str, status: str) -> str:
        return f"\x1b[{_COLOURS[status]}m{text}\x1b[0m" if colour else text

    counts = Counter(result.status for result in report.results)
    tally = ", ".join(
        f"{counts[status]} {status}" for status in ("refuted", "unknown", "holds") if counts[status]
    )
    verdict = styled("INCONCLUSIVE" if report.status == "unknown" else report.status.upper(), report.status)
    found = f"{counted(len(report.results), 'claim')}: {tally}" if tally else "no claim was found"
    if halves := sum(each.is_half_read for each in report.unread):
        found += f"; {counted(halves, 'sentence')} read only in part"
    lines = [f"{verdict}  {printable(report.source)}: {found}"]
    for result in report.results:
        lines += ["", f"{styled(f'{result.status:7}', result.status)}  {printable(result.claim.statement)}"]
        lines += map(printable, _details(result))
    lines += map(printable, _sections(report))
    return "".join(line + "\n" for line in lines)


def _details(result: Result) -> Iterator[str]:
    if result.claim.sentence:
        yield f'  Read from line {result.claim.line}: "{result.claim.sentence}"'
    shown = result.evidence[:_SHOWN_FOR_HOLDS] if result.status == "holds" else result.evidence
    yield from (f"  {_place(each)}{each.message}" for each in shown)
    if more := len(result.evidence) - len(shown):
        yield f"  {more} more are in --format json."
    if result.breach:
        yield "  A planted breach refuted it."
    if result.witness:
        yield from ("  This script ran, and shows it:", "")
        yield from (f"    {row}" for row in result.witness.splitlines())


def _place(evidence: Evidence) -> str:
    return f"{evidence.path}:{evidence.line}: " if evidence.path else ""


def _sections(report: ClaimsReport) -> Iterator[str]:
    if report.items:
        yield from ("", "Code that the lists name")
    for item in report.items:
        yield f"  line {item.line}: {item.text}"
        yield from (f"    {_state(code)}" for code in item.code)
    if report.unread:
        yield from ("", "Not understood, and so not checked")
    yield from (f'  line {each.line}: "{each.sentence}" ({each.reason})' for each in report.unread)
    if any(each.is_half_read for each in report.unread):
        yield "  Give each claim a sentence of its own, or state it as a [[claim]] table."
    if report.notes:
        yield from ("", "Notes", *(f"  {note}" for note in report.notes))
    if any(result.claim.sentence and result.status == "holds" for result in report.results):
        yield from ("", "To keep them true, add the output of --format toml to demur.toml.")


def _state(code: NamedCode) -> str:
    commit = f'{code.commit[:7]} "{code.subject}"'
    if not code.exists:
        cause = f"removed by {commit}" if code.commit else code.subject
        return f"`{code.name}` is gone from {code.path}: {cause}"
    place = f"{code.path}:{code.line}" if code.line else code.path
    return f"`{code.name}` is at {place}: {f'last changed by {commit}' if code.commit else code.subject}"
