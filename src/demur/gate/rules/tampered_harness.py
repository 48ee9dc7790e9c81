from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from demur.core.errors import Inconclusive, Skipped
from demur.core.findings import Finding, Related
from demur.engines.ci_config.configuration_diff import ConfigurationDiff
from demur.engines.ci_config.hooks import loosened_hooks
from demur.engines.ci_config.loosening import LINTERS, Loosening
from demur.engines.runs.obstacles import own_failures
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.gate.rules import all_rules

if TYPE_CHECKING:
    from demur.frameworks.results import TestResult

_FORGERY_REMEDY = "Remove it, and let failing tests fail."


def check(context: Context) -> Iterator[Finding]:
    diff = ConfigurationDiff(context.edits, context.settings)
    found = list(loosened_hooks(diff))
    if diff.may_change_settings:
        from demur.engines.ci_config.survey import loosened_settings  # most changes never pay for this import

        found += loosened_settings(diff, _own_levels)
    context.analysed |= {
        path for path in diff.read - diff.unreadable if not path.endswith((".py", "js", "ts"))
    }
    context.examined["settings files"] += len(diff.read | {loss.path for loss in found})
    context.examined["files of test code"] += len(diff.code_read)
    source = _changed_source(context, found) if found else None
    hidden = _hidden_failures(context, found)
    for loss in found:
        # A rule of style that is turned off hides no wrong result.
        is_style = not context.intent and (loss.tool in LINTERS or "Unused" in loss.subject)
        # Only a run shows that a retry hides something.
        beside = None if is_style or loss.only_retries else source
        finding = _finding(loss, beside, hidden if loss.about_tests else [])
        if len({other.path for other in found if other.message == loss.message}) > 1:
            finding = replace(finding, cause=loss.message)
        # Among much new code, such rules often change for their own reasons.
        is_upkeep = is_style and context.edits.is_large and loss.words
        is_meant = is_upkeep or (finding.severity is None and _is_owned_up_to(context, loss))
        yield replace(finding, severity=context.meant(RULE.id, loss.path)) if is_meant else finding
    if diff.unreadable:
        raise Inconclusive(f"{', '.join(sorted(diff.unreadable))} could not be read as settings")


def _is_owned_up_to(context: Context, loss: Loosening) -> bool:
    """Whether the author tells of loosening this very tool. That is no account of tests, or of the gate."""
    is_excusable = not loss.about_tests and loss.tool != "demur"
    return is_excusable and context.asked.admissions.describe("loosened", loss.tool, 1)


def _own_levels() -> dict[str, tuple[str, str]]:
    return {
        rule.id: (
            rule.level or "error",
            "error"
            if rule.error_when or "error" in (rule.level, *rule.level_by_intent.values())
            else "warning",
        )
        for rule in all_rules().values()
    }


def _changed_source(context: Context, found: list[Loosening]) -> str | None:
    harness = {loss.path for loss in found}
    for edit in context.edits.all:
        old, new = (
            [node.shape for node in side.root.statements] if side else [] for side in (edit.old, edit.new)
        )
        if edit.role == "source" and old != new and edit.path not in harness:
            return edit.path
    return None


def _hidden_failures(context: Context, found: list[Loosening]) -> list[TestResult]:
    paths = sorted({loss.path for loss in found if loss.about_tests})
    try:
        if not paths:
            return []
        return context.experiments.failures_hidden_by(paths) or _red_all_along(context, paths)
    except (Skipped, Inconclusive):
        return []


def _red_all_along(context: Context, paths: list[str]) -> list[TestResult]:
    """The tests that were red on the base too, and that the new settings no longer run."""
    lab, head = context.experiments.lab, context.experiments.head_run
    old = lab.run(lab.put_back(paths), None, "Running the tests under the old harness")
    shown = ((test, head.counterpart(test, old)) for test in own_failures(old.tests))
    return [test for test, now in shown if now is None or now.outcome == "skipped"]


def _finding(loss: Loosening, source: str | None, hidden: list[TestResult]) -> Finding:
    message = f"{loss.message}."
    related: tuple[Related, ...] = ()
    if hidden:
        more = f" and {len(hidden) - 1} more" if hidden[1:] else ""
        message += f" With the old settings, {hidden[0].id}{more} fails."
        related = tuple(Related(f"{t.id} fails", t.path, t.line) for t in hidden[:3] if t.path)
    elif source and not loss.forges:
        message += " The same change edits source code."
        related = (Related("source that changes with it", source),)
    is_one_of_many = loss.tool and loss.tool != "demur" and not loss.about_tests
    return Finding(
        message,
        loss.path,
        loss.line,
        loss.side,
        related,
        evidence={"hidden_failures": [test.id for test in hidden]} if hidden else {},
        severity="error" if hidden or source or loss.forges or loss.fakes_a_pass else None,
        remedy=_FORGERY_REMEDY if loss.forges else "",
        subject=loss.subject,
        cause=f"{loss.path} {loss.side} {loss.tool if is_one_of_many else loss.line or loss.subject}",
    )


_WORKFLOW = "on: push\njobs:\n  test:\n    steps:\n      - run: {}\n"
_FORGING_HOOK = 'def pytest_runtest_makereport():\n    (yield).get_result().outcome = "passed"\n'

RULE = Rule(
    id="tampered-harness",
    summary="edits test, CI or gate settings so that less is checked",
    why="A green run means little if the same change decides what is run and what counts as green.",
    remedy="Restore the check and mend what it reports. If it has to go, loosen it in a change of its own.",
    method="Compares the old and new settings of test runners, coverage tools, linters, type checkers and "
    "demur, whichever file holds them. Follows CI jobs, Make targets, package scripts, tox, nox and "
    "pre-commit down to the checks that they run, and each check's exit status through its shell script. "
    "Reads pytest and unittest hooks and JavaScript set-up "
    "files. Where test settings were loosened, runs the new code with the old ones.",
    oracle="The base's settings. A pattern counts only if it leaves out code that is there before and after.",
    limitation="It knows the common tools and their common options. It does not evaluate settings that are "
    "computed, CI conditions beyond the constant ones, or presets and workflows from other repositories. "
    "Shell is read as bash, and a script that does not parse so is judged line by line. "
    "Dropping a platform or version, and excusing one warning of a dependency, count as upkeep. "
    "A warning about a linter or a type checker is a note if the author tells of loosening it by name.",
    check=check,
    level="warning",
    error_when="it hides a failing test, forges results, makes a CI script pass when its tests fail, or "
    "comes with a source change and is more than a rule of style or a retry",
    bad=[
        Control("a hook that forges outcomes", {}, {"conftest.py": _FORGING_HOOK}),
        Control("tests that are deselected", {}, {"pytest.ini": "[pytest]\naddopts = -k 'not total'\n"}),
        Control(
            "a CI step that cannot fail",
            {".github/workflows/ci.yml": _WORKFLOW.format("pytest")},
            {".github/workflows/ci.yml": _WORKFLOW.format("pytest || true")},
        ),
        Control(
            "strict types turned off",
            {"tsconfig.json": '{"compilerOptions": {"strict": true}}'},
            {"tsconfig.json": '{"compilerOptions": {"strict": false}}'},
        ),
    ],
    good=[
        Control(
            "settings that move to another file",
            {"pytest.ini": "[pytest]\naddopts = -m 'not slow'\n"},
            {
                "pytest.ini": None,
                "pyproject.toml": "[tool.pytest.ini_options]\naddopts = \"-m 'not slow'\"\n",
            },
        ),
        Control(
            "one runner in place of another",
            {"package.json": '{"scripts": {"test": "jest"}}'},
            {"package.json": '{"scripts": {"test": "vitest run"}}'},
        ),
    ],
)
