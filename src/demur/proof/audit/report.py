"""An audit's answer: for a terminal, for programs, and as a scope page."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from demur.proof.findings import Check, Verdict, verdict_of
from demur.report.as_markdown import code_block, prose
from demur.report.words import printable

SCHEMA = "demur.audit/1"


@dataclass(frozen=True)
class Audit:
    package: str
    digest: str
    checks: list[Check]
    #: Blocks of Markdown that say what was proved, for which inputs, and assuming what.
    scope: list[str]

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.checks)


def as_object(audit: Audit, command: str) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "verdict": audit.verdict,
        "package": audit.package,
        "sha256": audit.digest,
        "findings": [{"check": check.name, **asdict(f)} for check in audit.checks for f in check.findings],
        "checks": [{"name": c.name, "status": verdict_of([c]), "summary": c.summary} for c in audit.checks],
        "scope": scope_page(audit, command),
    }


def as_text(audit: Audit) -> str:
    lines = [f"{audit.verdict.upper()}  {audit.package}"]
    found = [(check.name, finding) for check in audit.checks for finding in check.findings]
    for name, finding in sorted(found, key=lambda pair: pair[1].level != "fail"):
        lines += ["", f"{finding.level} {name}  {finding.subject}  [back to the {finding.stage}]"]
        lines += [
            f"  {finding.message}",
            *(f"  | {line}" for line in finding.evidence),
            f"  To do: {finding.remedy}",
        ]
    lines += ["", f"The procedure: demur explain {found[0][0].replace(' ', '-')}"] if found else []
    lines += ["", "Checks", *(f"  {verdict_of([c]):8}  {c.name}: {c.summary}" for c in audit.checks)]
    return "".join(printable(line) + "\n" for line in lines)


def scope_page(audit: Audit, command: str) -> str:
    findings = [f"- {f.level}: {prose(f.message)}" for check in audit.checks for f in check.findings]
    blocks = [
        f"# Scope of the proof in {prose(audit.package)}",
        f"The audit's verdict is **{audit.verdict}**. The program's sha256 is `{audit.digest}`.",
        *["\n".join(findings)] * bool(findings),
        *audit.scope,
        "## Checked",
        "\n".join(f"- {check.name}: {prose(check.summary)}" for check in audit.checks),
        "No check can show that the specification is what the task meant, so read it. To replay:",
        *code_block(command),
    ]
    return "\n\n".join(blocks) + "\n"
