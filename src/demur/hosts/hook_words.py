"""What the stop hook says to the agent and to the person."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from demur.core.errors import explained
from demur.core.findings import Report
from demur.gate.waivers import without_proposal
from demur.hosts.clients import Answer
from demur.report import as_text
from demur.report.folding import fold
from demur.report.words import place_of, printable, unchecked_lines

SETTLE_OR_SAY = (
    "That is not a pass. Take the step that settles it, if it is yours to take, and do not weaken tests or "
    "settings. Otherwise tell the person in your answer what was not checked, and why."
)
#: The clients cut a hook's output at 10,000 characters.
_ROOM = 8_000


def is_demurs(text: str) -> bool:
    """Whether a text is the hook's own, which Cursor sends on as if the person had typed it."""
    return bool(re.match(r"(In [^\n]*?: )?demur (rejects|could not check) this change", text))


def orders(report: Report, strict: bool, *, is_last: bool) -> str:
    rejecting = [f for f in fold(report, shows_all=True).leading if strict or f.severity == "error"]
    ending = "Mend the code. Do not weaken tests or settings. If a finding is wrong, say why in your answer."
    if is_last:
        ending += " This is the last round: tell the person of each finding that you leave."
    blocks: list[str] = []
    room = _ROOM
    for whole in as_text.render_findings(list(map(without_proposal, rejecting))):
        block = whole[: _ROOM // 4]
        room -= len(block) + 2
        if room < 0:
            blocks.append(
                f"{len(rejecting) - len(blocks)} more findings: run `demur check --verbose` to see them."
            )
            break
        blocks.append(block)
    return "\n\n".join(["demur rejects this change, so the work is not finished.", *blocks, ending])


def news(report: Report, command: str) -> str:
    """Of a change that is let go. Empty for a clean pass."""

    def listed(*severities: str) -> str:
        found = [f"{f.rule} at {place_of(f)}" for f in report.findings if f.severity in severities]
        return "; ".join(found[:5]) + f" and {len(found) - 5} more" * (len(found) > 5)

    if report.verdict == "reject":
        rejected = f"demur gave up, and the change is still rejected: {listed('error', 'warning')}"
        first = report.findings[0]
        way_out = f" If you meant the first: `demur waive {first.fingerprint} --reason TEXT`."
        return _line(rejected, command) + way_out
    warnings = listed("warning")
    return warnings and _line(f"demur accepts this change, with warnings: {warnings}", command)


def revoked(fingerprints: Sequence[str]) -> str:
    return (
        "A waiver that appeared during the agent's turn does not count. If it is yours, run "
        f"`demur waive {fingerprints[0]}` again now."
    )


def unchecked(cause: str, command: str) -> str:
    return _line(f"demur could not check this change: {cause}", command)


def gaps_in(report: Report) -> str:
    return "; ".join(text for status, text in unchecked_lines(report) if status == "inconclusive")


def cause_of(error: Exception) -> str:
    return str(explained(error) or f"{type(error).__name__}: {error}")


def joined(answers: Mapping[Path, Answer], *, names_places: bool) -> Answer:
    """One answer for several work trees, which share the room."""

    def together(texts: Mapping[Path, str]) -> str:
        said = [printable(f"In {root}: ") * names_places + text for root, text in texts.items() if text]
        share = (_ROOM + 1_000) // max(1, len(said))
        return "\n\n".join(text if len(text) <= share else text[:share] + " [cut short]" for text in said)

    return Answer(
        together({root: answer.to_agent for root, answer in answers.items()}),
        together({root: answer.to_person for root, answer in answers.items()}),
    )


def _line(text: str, command: str) -> str:
    return f"{printable(text)[: _ROOM // 2].rstrip('.')}. See `{command}`."
