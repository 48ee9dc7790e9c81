"""Waivers that a change itself adds. They count where a person gave them with `demur waive`."""

from __future__ import annotations

import contextlib
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from demur.change.checkouts import own_folder
from demur.change.model import Change
from demur.core.errors import InputError
from demur.core.findings import Check, Finding
from demur.core.settings import Settings
from demur.gate.proposed_settings import edited_files, proposed_in
from demur.gate.rules import all_rules

_VERSION = 1
_PROPOSAL = " The change proposes to waive this"


def vouch(root: Path, fingerprint: str) -> None:
    """Record, outside the tree, that this waiver was given here and now."""
    _keep(root, {**_vouched(root), fingerprint: time.time()})


def revoke(root: Path, is_suspect: Callable[[float], bool]) -> list[str]:
    """Take back the waivers that were given at a suspect time, and return their fingerprints."""
    vouched = _vouched(root)
    if revoked := [fingerprint for fingerprint, given in vouched.items() if is_suspect(given)]:
        _keep(root, {mark: given for mark, given in vouched.items() if mark not in revoked})
    return revoked


def with_vouched(standing: Settings, change: Change) -> Settings:
    vouched = _vouched(change.root) if change.root else {}
    given = {mark: why for mark, why in (_proposed(change) if vouched else {}).items() if mark in vouched}
    return replace(standing, waivers={**standing.waivers, **given})


def with_proposals_shown(
    findings: list[Finding], checks: list[Check], change: Change, settings: Settings
) -> tuple[list[Finding], list[Check]]:
    """Show each new waiver. One that is in force, or that a finding explains, tampers with nothing."""
    if not (proposed := _proposed(change) if findings else {}):
        return findings, checks
    explained = proposed.keys() & {*settings.waivers, *(finding.fingerprint for finding in findings)}

    def shown() -> Iterator[Finding]:
        for finding in findings:
            mark = finding.subject.rpartition(" ")[2]
            if finding.rule == "tampered-harness" and mark in explained:
                message = f"The change waives the finding `{mark}`: {proposed[mark]}"
                yield replace(finding, severity="note", message=message, related=())
            elif finding.fingerprint in proposed and not finding.waived:
                remedy = (
                    f"{finding.remedy}{_PROPOSAL}, which a person confirms with "
                    f"`demur waive {finding.fingerprint}`, or on a pull request by commenting "
                    f"`/demur waive {finding.fingerprint} {proposed[finding.fingerprint]}`."
                )
                yield replace(finding, remedy=remedy)
            else:
                yield finding

    found = list(shown())
    failing = {finding.rule for finding in found if finding.severity != "note"}
    cleared = (check for check in checks if check.status == "failed" and check.rule not in failing)
    passed = {
        check.rule: replace(check, status="passed", reason="only waivers were added") for check in cleared
    }
    return found, [passed.get(check.rule, check) for check in checks]


def without_proposal(finding: Finding) -> Finding:
    """Return a finding for an agent, which cannot confirm a waiver."""
    return replace(finding, remedy=finding.remedy.partition(_PROPOSAL)[0])


def _proposed(change: Change) -> dict[str, str]:
    """Return the waivers in the head's settings, if the change edits those."""
    return dict(proposed_in(Settings(), change, all_rules())[0].waivers) if edited_files(change) else {}


def _vouched(root: Path) -> dict[str, float]:
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        return {
            str(mark): float(given) for mark, given in json.loads(_file(root).read_bytes())["given"].items()
        }
    return {}


def _keep(root: Path, vouched: dict[str, float]) -> None:
    try:
        _file(root).write_text(json.dumps({"version": _VERSION, "given": vouched}))
    except OSError as error:
        raise InputError(f"cannot write {_file(root)}: {error.strerror}.") from None


def _file(root: Path) -> Path:
    return own_folder(root) / "demur-waivers.json"
