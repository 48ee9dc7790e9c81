"""The report as SARIF 2.1.0, within what GitHub's code scanning takes."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, Protocol
from urllib.parse import quote

from demur import __version__
from demur.change.model import Change
from demur.core.findings import Finding, Report
from demur.report.diff import anchor
from demur.report.words import advice, gap_lines, printable

#: GitHub shows 5,000 results and 100 places for each, and takes descriptions of 1,024 characters.
_MOST_RESULTS, _MOST_PLACES, _LONGEST_DESCRIPTION = 5_000, 100, 1_024
#: With the most results, this keeps the file under GitHub's 10 MB once it is compressed.
_LONGEST_MESSAGE = 2_000


class RuleText(Protocol):
    @property
    def summary(self) -> str: ...
    @property
    def why(self) -> str: ...
    @property
    def remedy(self) -> str: ...


def render(report: Report, change: Change, rules: Mapping[str, RuleText]) -> str:
    # GitHub ignores SARIF's suppressions, so a waived finding would stay open there.
    standing = [finding for finding in report.findings if not finding.waived]
    gaps = [f"{check.rule}: {check.reason}" for check in report.checks if check.status == "inconclusive"]
    gaps += gap_lines(report)
    if len(standing) > _MOST_RESULTS:
        gaps.append(f"{len(standing) - _MOST_RESULTS} more findings are in --format json.")
    driver = {"name": "demur", "version": __version__, "rules": [_rule(*item) for item in rules.items()]}
    invocation = {
        "executionSuccessful": report.verdict != "inconclusive",
        "toolExecutionNotifications": [{"level": "warning", "message": _message([gap])} for gap in gaps],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": [_result(finding, change, list(rules)) for finding in standing[:_MOST_RESULTS]],
        "properties": {"verdict": report.verdict},
    }
    document = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(document, indent=2) + "\n"


def _rule(name: str, rule: RuleText) -> dict[str, Any]:
    return {
        "id": name,
        "name": name,
        "shortDescription": {"text": f"The change {rule.summary}."[:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": rule.why[:_LONGEST_DESCRIPTION]},
        "help": {"text": rule.remedy},
    }


def _result(finding: Finding, change: Change, names: list[str]) -> dict[str, Any]:
    # GitHub drops a result that has no place, so one about the whole change goes on a file of it.
    files = sorted(change.files, key=lambda file: file.new_path is None)
    place = anchor(finding, change) or (files[0].path if files else ".", 1)
    related = [other for other in finding.related if other.side == "head"][:_MOST_PLACES]
    return {
        "ruleId": finding.rule,
        "ruleIndex": names.index(finding.rule),
        "level": finding.severity,
        "message": _message(advice(finding)),
        "locations": [_location(*place)],
        "relatedLocations": [
            {"id": number, **_location(other.path, other.line or 1), "message": _message([other.message])}
            for number, other in enumerate(related, 1)
        ],
        "partialFingerprints": {
            "primaryLocationLineHash": finding.fingerprint,
            "demur/v1": finding.fingerprint,
        },
    }


def _location(path: str, line: int) -> dict[str, Any]:
    artifact = {"uri": quote(path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}}


def _message(lines: list[str]) -> dict[str, str]:
    """In SARIF's plain text, braces are placeholders and brackets are links."""
    text = "\n".join(map(printable, lines))[:_LONGEST_MESSAGE]
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]\\]", r"\\\g<0>", text))}
