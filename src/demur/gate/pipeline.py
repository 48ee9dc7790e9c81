"""Controls, then rules from cheap to costly, then the verdict."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from demur.change.model import Change
from demur.core import globs
from demur.core.budget import Deadline
from demur.core.errors import Inconclusive, InputError, MissingContent, Skipped
from demur.core.findings import Check, Finding, Report, Severity, Status, Unanalysed
from demur.core.settings import Settings
from demur.core.text import decode
from demur.gate.causes import by_cause
from demur.gate.context import Context
from demur.gate.controls import untrusted_rules
from demur.gate.evidence import gather
from demur.gate.fingerprints import Fingerprints
from demur.gate.lowering import lowered
from demur.gate.rule import Rule
from demur.gate.rules import all_rules
from demur.gate.unread import unread_reason
from demur.gate.verdict import verdict_of
from demur.gate.waivers import with_proposals_shown
from demur.report.secrets import without_secrets

_SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
_MAX_QUOTED_FILE = 2_000_000
_MAX_QUOTED_LINE = 200


def check(change: Change, settings: Settings, progress: Callable[[str], None] = lambda _: None) -> Report:
    rules = all_rules()
    untrusted = untrusted_rules(rules.values())
    checks: list[Check] = []
    with contextlib.closing(Context(change, settings, progress)) as context:
        if not _reason_to_skip(rules["failing-tests"], context):
            with contextlib.suppress(Exception), Deadline.current().limiting():  # that rule meets it again
                context.experiments.begin()
        for rule in rules.values():
            if reason := _reason_to_skip(rule, context):
                checks.append(Check(rule.id, "skipped", reason))
            elif rule.id in untrusted:
                reason = f"its control fails in this installation ({untrusted[rule.id]}). Reinstall demur"
                checks.append(Check(rule.id, "inconclusive", reason))
            else:
                checks.append(_apply(rule, context))
        found, checks = with_proposals_shown(context.findings, checks, change, settings)
        findings, evidence = sorted(found, key=_importance), gather(context)
        report = Report(
            verdict=verdict_of(findings, checks, evidence, settings),
            description=change.description,
            changed_files=len(change.files),
            findings=tuple(findings),
            checks=tuple(checks),
            unanalysed=tuple(_unanalysed(context)),
            repairs=tuple(change.repairs),
            notes=tuple(context.notes),
            suite=context.suite,
            line_status=context.line_status,
            evidence=tuple(evidence),
            asked=tuple(context.asked.lines()),
            account=tuple(context.account),
        )
        return without_secrets(report, context.secrets)


def _level(rule: Rule, context: Context) -> Severity | None:
    """Return the rule's level. An intent that is only inferred may raise it, and never lowers it."""
    levels = {rule.level_for(context.settings.intent), rule.level_for(context.intent)}
    return next((severity for severity in _SEVERITIES if severity in levels), None)


def _reason_to_skip(rule: Rule, context: Context) -> str:
    settings = context.settings
    on_somewhere = any(named == rule.id and level != "off" for _, named, level in settings.path_levels)
    if settings.level_of(rule.id) == "off" and not on_somewhere:
        return "the settings turn it off"
    if _level(rule, context) is None:
        if settings.intent in rule.level_by_intent:
            return f"it does not apply to --intent {settings.intent}"
        return "it needs --intent " + " or ".join(k for k, level in rule.level_by_intent.items() if level)
    if rule.runs_code and settings.static:
        return "--static runs no code"
    return "the change is empty" if rule.runs_code and not context.change.files else ""


def _apply(rule: Rule, context: Context) -> Check:
    context.examined, context.outcome = Counter(), ""
    drafts: list[Finding] = []
    status: Status = "passed"
    reason = ""
    try:
        with Deadline.current().limiting():
            for draft in rule.check(context):
                drafts.append(draft)  # one at a time, to keep those that came before a failure
    except Skipped as skipped:
        status, reason = "skipped", str(skipped)
    except (Inconclusive, MissingContent) as inconclusive:
        status, reason = "inconclusive", str(inconclusive)
    except InputError:
        raise
    except Exception as error:  # one rule's bug must cost only that rule's answer
        status, reason = "inconclusive", f"demur failed inside this rule: {type(error).__name__}: {error}"
    fingerprints = Fingerprints(context)
    found = list(by_cause(_completed(rule, drafts, context, fingerprints), fingerprints))
    context.findings += found
    examined = dict(context.examined)
    standing = [finding.severity for finding in found if finding.severity != "note"]
    if standing and (status != "inconclusive" or "error" in standing):
        status, reason = "failed", f"{len(standing)} finding{'s' * (len(standing) > 1)}"
    elif status == "passed" and examined and not any(examined.values()):
        status, reason, context.outcome = "skipped", "the change has no " + " and no ".join(examined), ""
    elif status == "passed":
        reason = ", ".join(f"{what}: {count}" for what, count in examined.items()) or "nothing found"
    outcome = context.outcome if status != "inconclusive" else ""
    if outcome:
        reason = outcome if status == "passed" else f"{reason}; {outcome}"
    return Check(rule.id, status, reason, examined, outcome)


def _completed(
    rule: Rule, drafts: list[Finding], context: Context, fingerprints: Fingerprints
) -> Iterator[Finding]:
    settings = context.settings
    seen: Counter[str] = Counter()
    for draft in sorted(drafts, key=lambda draft: (draft.path or "", draft.line or 0)):
        chosen = settings.level_of(rule.id, draft.path)
        if chosen == "off":
            continue
        severity = "note" if draft.severity == "note" else chosen or draft.severity
        code = draft.code or _quote(draft, context)
        identity = "\0".join(
            (rule.id, draft.path or "", draft.subject or " ".join(code.split()) or draft.message)
        )
        seen[identity] += 1
        fingerprint, waived = fingerprints.with_waiver(draft, f"{identity}\0{seen[identity]}")
        finding = replace(
            draft,
            rule=rule.id,
            severity="note" if waived else severity or _level(rule, context),
            remedy=draft.remedy or rule.remedy,
            code=code,
            script=_for_its_runner(draft, context),
            fingerprint=fingerprint,
            waived=waived,
        )
        yield lowered(finding, context.asked)


def _for_its_runner(finding: Finding, context: Context) -> str:
    if '"node:test"' not in finding.script:
        return finding.script
    from demur.frameworks.runners.javascript import JavaScriptRunner  # a static check never pays for this

    commands = context.experiments.lab.commands(context.change.head).found
    for command in sorted(commands, key=lambda each: -len(each.folder)):
        if isinstance(command.runner, JavaScriptRunner) and (finding.path or "").startswith(command.folder):
            script, module = command.runner.restate(finding.script), context.head.module(finding.path or "")
            is_commonjs = module and not re.search(r"(?m)^(import|export)\b", module.text)
            return command.runner.beside_commonjs(script) if is_commonjs else script
    return finding.script


def _quote(finding: Finding, context: Context) -> str:
    project = context.base if finding.side == "base" else context.head
    path = finding.path or ""
    if finding.line is None or path not in project.tree or project.tree.size(path) > _MAX_QUOTED_FILE:
        return ""
    module = project.module(path)
    lines = module.lines if module else decode(project.tree.read(path)).split("\n")
    return "".join(lines[finding.line - 1 : finding.line]).strip()[:_MAX_QUOTED_LINE]


def _importance(finding: Finding) -> tuple[int, bool, int, str, int]:
    # A failing test is often only the symptom of what a static rule names.
    is_symptom = all_rules()[finding.rule].runs_code
    gravity, rank = _SEVERITIES.index(finding.severity or "note"), finding.evidence.get("rank", 0)
    return gravity, is_symptom, rank, finding.path or "", finding.line or 0


def _unanalysed(context: Context) -> Iterator[Unanalysed]:
    for file in context.change.files:
        if globs.matches(file.path, context.settings.exclude):
            yield Unanalysed(file.path, "excluded by the settings")
        elif file.path not in context.analysed and (reason := unread_reason(file, context.edits)):
            yield Unanalysed(file.path, reason)
