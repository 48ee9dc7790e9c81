"""A verdict depends on what the code means, and not on how it is spelt."""

import itertools
from dataclasses import replace
from random import Random

import pytest
from respelling import respelt

from demur.gate.controls import run_controls
from demur.gate.rules import all_rules

#: Words that hold, or are, the name of something else.
MISLEADING = """password database replace log base mock pass error valid check stub print real""".split()


def outcome(rule, word=None):
    """Return each control's fault, if it has one, and the severities of the findings in all of them."""
    severities = []

    def check(context):
        for finding in rule.check(context):
            severities.append(finding.severity or rule.level)
            yield finding

    random = Random(f"{rule.id} {word}")
    bad, good = (
        [respelt(control, word, random) if word else control for control in controls]
        for controls in (rule.bad, rule.good)
    )
    results = run_controls(replace(rule, check=check, bad=bad, good=good))
    return {result.name: result.fault for result in results if result.fault}, severities


@pytest.mark.parametrize("rule", [r for r in all_rules().values() if not r.runs_code], ids=lambda r: r.id)
def test_no_spelling_changes_what_a_static_rule_finds(rule):
    _, severities = outcome(rule)
    assert {word: outcome(rule, word) for word in MISLEADING} == dict.fromkeys(MISLEADING, ({}, severities))


@pytest.mark.parametrize(
    ("rule", "word"),
    list(zip([r for r in all_rules().values() if r.runs_code], itertools.cycle(MISLEADING))),
    ids=lambda value: getattr(value, "id", value),
)
def test_another_spelling_changes_no_verdict_of_a_rule_that_runs_code(rule, word):
    faults, _ = outcome(rule, word)
    assert faults == {}
