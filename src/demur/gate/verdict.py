"""The one rule that gives the verdict: accept needs evidence that touched the change."""

from __future__ import annotations

from collections.abc import Sequence

from demur.core.budget import Deadline
from demur.core.findings import Check, FileEvidence, Finding, Verdict
from demur.core.settings import Settings
from demur.gate.rules import all_rules


def verdict_of(
    findings: Sequence[Finding], checks: Sequence[Check], evidence: Sequence[FileEvidence], settings: Settings
) -> Verdict:
    rejecting = ("error", "warning") if settings.strict else ("error",)
    if any(finding.severity in rejecting for finding in findings):
        return "reject"
    unanswered = (check for check in checks if check.status == "inconclusive")
    if any(file.gap for file in evidence) or any(_is_needed(check, settings) for check in unanswered):
        return "inconclusive"
    return "accept"


def _is_needed(check: Check, settings: Settings) -> bool:
    """Whether a check could have rejected the change, or was cut off with all the rest."""
    level = settings.level_of(check.rule) or all_rules()[check.rule].level_for(settings.intent)
    by_path = any(entry[1:] == (check.rule, "error") for entry in settings.path_levels)
    return settings.strict or level == "error" or by_path or check.reason == Deadline.current().reason
