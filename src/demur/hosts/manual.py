"""What a rule says of itself, for `demur explain` and the rule reference."""

from __future__ import annotations

import difflib
import textwrap
from collections.abc import Iterable, Iterator

from demur.core.errors import InputError
from demur.core.tables import did_you_mean
from demur.gate.rule import Control, Rule
from demur.gate.rules import all_rules
from demur.hosts import kit

_WIDTH = 100


def level_in_words(rule: Rule) -> str:
    by_level: dict[str | None, list[str]] = {}
    for intent, level in rule.level_by_intent.items():
        if level != rule.level:
            by_level.setdefault(level, []).append(intent)
    parts = [f"{level or 'off'} for {', '.join(intents)}" for level, intents in by_level.items()]
    parts += [f"error if {rule.error_when}"] if rule.error_when else []
    return "; ".join([*parts, f"otherwise {rule.level or 'off'}"]) if parts else str(rule.level)


def _entries(rule: Rule) -> dict[str, str]:
    return {
        "Level": level_in_words(rule) + (". It runs code, so --static skips it." if rule.runs_code else "."),
        "Why": rule.why,
        "To do": rule.remedy,
        "Method": rule.method,
        "Oracle": rule.oracle,
        "Limits": rule.limitation,
    }


def explain(topic: str) -> str:
    """A rule, a procedure of the kit, or the procedure for a status or a check of the audit."""
    rules = all_rules()
    if not topic:
        return index(rules.values()) + f"\nProcedures: {', '.join(kit.names())}\n"
    if topic in rules:
        return explanation(rules[topic]) + f"\nThe procedure: demur explain {kit.for_rule(topic)}\n"
    skills = {name: name for name in kit.names()} | kit.failures()
    if (name := topic.replace(" ", "-")) in skills:
        return kit.text_of(skills[name]).partition("\n---\n")[2].lstrip()
    hint = did_you_mean(topic, [*rules, *skills]) or " `demur explain` lists them."
    raise InputError(f"there is no rule or procedure `{topic}`.{hint}")


def explanation(rule: Rule) -> str:
    lines = [textwrap.fill(f"{rule.id}: the change {rule.summary}.", _WIDTH), ""]
    for label, text in _entries(rule).items():
        lines.append(textwrap.fill(text, _WIDTH, initial_indent=f"{label:8}", subsequent_indent=" " * 8))
    for verb, control in (("Flags", rule.bad[0]), ("Passes", rule.good[0])):
        lines += ["", f"{verb}: {control.name}", *(f"  {line}" for line in _diff(control))]
    return "\n".join(lines) + "\n"


def _diff(control: Control) -> Iterator[str]:
    for path, text in control.head.items():
        old, new = control.base.get(path, "").splitlines(), (text or "").splitlines()
        yield path
        yield from (
            line for line in list(difflib.unified_diff(old, new, lineterm=""))[2:] if line[:2] != "@@"
        )


def index(rules: Iterable[Rule]) -> str:
    indent = " " * 21
    entries = (
        textwrap.fill(r.summary, _WIDTH, initial_indent=f"{r.id:21}", subsequent_indent=indent) for r in rules
    )
    return "\n".join([f"{'rule':21}the change...", *entries, "", "`demur explain RULE` says more."]) + "\n"


def reference(rules: Iterable[Rule]) -> str:
    """docs/rules.md"""
    listed = sorted(rules, key=lambda rule: rule.id)
    lines = [
        "# Rules",
        "",
        "<!-- Made from the rules' own files by `make docs`. -->",
        "",
        "An error rejects a change. A warning rejects it only under `--strict`. A level may depend on",
        "`--intent`, and the [settings](settings.md) can change it. `demur explain RULE` adds examples.",
        "",
        "| rule | the change… | level |",
        "| --- | --- | --- |",
        *(f"| [{rule.id}](#{rule.id}) | {rule.summary} | {level_in_words(rule)} |" for rule in listed),
    ]
    for rule in listed:
        lines += ["", f"## {rule.id}", "", rule.why, ""]
        entries = _entries(rule)
        lines += [f"- **{label}:** {entries[label]}" for label in ("To do", "Method", "Limits")]
    return "\n".join(lines) + "\n"
