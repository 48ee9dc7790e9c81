"""The report as GitHub Actions' workflow commands, which become annotations."""

from __future__ import annotations

from demur.change.model import Change
from demur.core.findings import Finding, Report
from demur.report.diff import anchor
from demur.report.words import advice, printable, tally, unchecked_lines

_COMMANDS = {"error": "error", "warning": "warning"}


def render(report: Report, change: Change) -> str:
    lines = [_annotation(finding, change) for finding in report.findings]
    for status, text in unchecked_lines(report):
        if status == "inconclusive":
            lines.append(_command("warning", [text], title="demur could not check this"))
        else:
            lines.append(_logged(f"{status}: {text}"))
    lines += (_logged(f"note: {note}") for note in report.notes)
    verdict = _logged(f"{report.verdict.upper()}  {report.description}: {tally(report)}")
    return "".join(line + "\n" for line in (verdict, *lines))


def _annotation(finding: Finding, change: Change) -> str:
    place = anchor(finding, change)
    where = {"file": place[0], "line": str(place[1])} if place else {}
    name = _COMMANDS.get(finding.severity or "", "notice")
    return _command(name, advice(finding), **where, title=f"demur {finding.rule} [{finding.fingerprint}]")


def _command(name: str, lines: list[str], **properties: str) -> str:
    def escaped(value: str) -> str:
        return printable(value).replace("%", "%25")

    listed = (
        f"{key}={escaped(text).replace(':', '%3A').replace(',', '%2C')}" for key, text in properties.items()
    )
    return f"::{name} {','.join(listed)}::" + "%0A".join(map(escaped, lines))


def _logged(text: str) -> str:
    """The runner obeys the old form of a command anywhere in a line that is not itself a command."""
    return "demur: " + printable(text).replace("##[", "## [")
