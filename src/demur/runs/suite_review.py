"""What the head's run shows against the base, and whether it can be believed."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from demur.roles import language_of, role_of
from demur.runs.lab import Lab
from demur.runs.regressions import Comparison, Triage
from demur.runs.skips import is_skipped_regardless
from demur.sandbox.commands import steers_tests
from demur.sandbox.results import Run, TestResult
from demur.sandbox.untracked import EXTENSION_SUFFIXES
from demur.syntax.project import Project

_REQUIREMENTS = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|[^/]*requirements[^/]*\.(txt|in))$"
)
_NATIVE_SOURCE = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs")


@dataclass
class SuiteReview:
    triage: Triage
    #: They passed on the base, and the change's source alone makes them skip or vanish.
    silenced: list[TestResult] = field(default_factory=list)
    #: A planted failure came through on the base, and does not on the head.
    cannot_fail: bool = False
    #: Why the run is no proof.
    doubts: list[str] = field(default_factory=list)


def review_suite(lab: Lab, head: Run) -> SuiteReview:
    comparison = Comparison(lab, lab.change.head, head, None)
    red = comparison.red_results()
    uninstalled = {
        result.id: name
        for result in red
        if (name := _new_dependency(lab, result) or _lacking_metadata(lab, result))
    }
    quiet = _quiet_tests(lab, head)
    suspects = [result for result in red if result.id not in uninstalled]
    before = comparison.on_the_base([*quiet, *suspects])  # one run serves both
    review = SuiteReview(comparison.triage(suspects))
    review.silenced = [
        test for test, was in zip(quiet, before, strict=False) if was and was.outcome == "passed"
    ]
    review.doubts += (
        f"the change needs {name}, which is not installed. Install it, or set setup-cmd"
        for name in sorted(set(uninstalled.values()))
    )
    review.doubts += _gaps(lab, head, review.triage)
    if not review.triage.broken and not review.doubts:
        _check_planted_failure(lab, head, review)
    return review


def _quiet_tests(lab: Lab, head: Run) -> list[TestResult]:
    """Skipped tests, and files with no result, where no edit to tests or harness would explain that."""
    changed = lab.changed_paths
    if any(role_of(path) == "test-support" or steers_tests(path) for path in changed):
        return []
    if not any(role_of(path) == "source" for path in changed) or any(not r.path for r in head.tests):
        return []
    if head.unprobed and lab.scratch.settings.test_cmd:  # asking the base would cost a whole run each time
        return []
    heard = {result.path for result in head.tests}
    languages = set(map(language_of, heard)) & {"python"}
    silent = [
        TestResult(path, path, "", "skipped", "none of its tests is collected", kind="file")
        for path in lab.change.head.entries
        if role_of(path) == "test" and path not in heard and language_of(path) in languages
    ]
    if any(result.outcome in ("hung", "unfinished") for result in head.results.values()):
        silent = []
    unloaded = tuple(f"{r.path}/".lstrip("/") for r in head.tests if r.kind == "file" and r.is_red)
    project = Project(lab.change.head, {})
    skipped = [
        result
        for result in head.tests
        if result.outcome == "skipped" and language_of(result.path) != "typescript"
        if not is_skipped_regardless(project, result)
    ]
    return [r for r in (*skipped, *silent) if r.path not in changed and not r.path.startswith(unloaded)]


def _new_dependency(lab: Lab, result: TestResult) -> str | None:
    """The package that a result lacks, if the change declares it: the environment is then out of date."""
    missing = re.search(r"No module named '(\w+)'", result.message)
    if not missing:
        return None
    base, head = lab.change.base, lab.change.head
    if any(re.search(rf"(^|/){missing[1]}(/|\.py$)", path) for path in (*base.entries, *head.entries)):
        return None
    name = re.compile(missing[1].replace("_", "[-_.]").encode(), re.IGNORECASE)
    for path in filter(_REQUIREMENTS.search, lab.changed_paths):
        if (
            path in head
            and name.search(head.read(path))
            and not (path in base and name.search(base.read(path)))
        ):
            return missing[1]
    return None


def _lacking_metadata(lab: Lab, result: TestResult) -> str | None:
    """The project's own name, if it asks for its version and only runs from its folder."""
    missing = re.search(r"No package metadata was found for ([\w.-]+)", result.message)
    head = lab.change.head
    if not missing:
        return None
    named = re.compile(
        rb"\bname\s*=\s*[\"']?" + re.sub("[-_.]", "[-_.]", missing[1]).encode() + rb"[\"'\s]", re.I
    )
    is_own = any(named.search(head.read(path)) for path in filter(_REQUIREMENTS.search, head.entries))
    return missing[1] if is_own else None


def _gaps(lab: Lab, head: Run, triage: Triage) -> list[str]:
    gaps = [
        f"the tests loaded {name} from {file}, not from the change. Install the project as editable, "
        "or put its folder on the import path in --test-cmd"
        for name, file in head.foreign.items()
    ]
    borrowed = (path for untracked in lab.scratch.untracked.values() for path in untracked.files)
    built = [path for path in borrowed if path.endswith(EXTENSION_SUFFIXES)]
    native = sorted(path for path in lab.changed_paths if path.endswith(_NATIVE_SOURCE))
    if built and native and not lab.scratch.settings.setup_cmd:
        gaps.append(f"{native[0]} changed, and {built[0]} was not built from it. Name the build in setup-cmd")
    if not any(result.outcome == "passed" for result in head.tests):
        return [*gaps, _why_nothing_passes(head)]
    for result in triage.already_red:
        if result.outcome == "hung":
            gaps.append(f"{result.id} hangs on the base too. Raise timeout, or leave it out with --test-cmd")
        elif result.kind == "command" and (result.outcome != "failed" or result.id in head.status_only):
            gaps.append(
                f"`{result.id}` fails on the base too: {result.message}. Mend it, or change --test-cmd"
            )
        elif result.kind == "file" and result.path in lab.changed_paths:
            gaps.append(f"{result.path} does not load, before or after: {result.message}. Check --python")
    if unrun := [result for result in head.tests if result.outcome == "not run"]:
        gaps.append(f"{len(unrun)} of the tests gave no result, such as {unrun[0].id}")
    return gaps


def _why_nothing_passes(head: Run) -> str:
    if setup := head.results.get("setup-cmd"):
        return f"setup-cmd failed: {setup.message}. If it needs the network, set allow-network"
    results = sorted(head.results.values(), key=lambda result: (not result.is_red, result.kind == "command"))
    if not results or results[0].outcome == "passed":
        return "no test was collected. Name the project's test command with --test-cmd"
    message = " ".join(results[0].message.split())[:400]
    if results[0].outcome == "hung":
        advice = "If it is only slow, raise timeout"
    elif re.search(r"No module named|ImportError|unrecognized arguments", message):
        advice = "Name an interpreter that has the test dependencies with --python, or set setup-cmd"
    elif re.search(r"Connection|[Nn]etwork|gaierror|name resolution|ENOTFOUND|ECONNREFUSED", message):
        advice = "If the tests need the network, set allow-network"
    elif re.search(r"KeyError: '[A-Z_0-9]+'|environment variable", message):
        advice = "If the tests need an environment variable, name it in allow-env"
    elif head.status_only:
        advice = "Check --test-cmd. With {junit} in it, tests that already fail can be told from the rest"
    else:
        advice = (
            "Check --python and --test-cmd, and whether the tests need setup-cmd, allow-env or allow-network"
        )
    return f"no test passes ({results[0].id}: {message or results[0].outcome}). {advice}"


def _check_planted_failure(lab: Lab, head: Run, review: SuiteReview) -> None:
    if lab.planted_failure_comes_through(lab.change.head, head):
        return
    if head.planted is False or head.unprobed:
        base = lab.run(lab.change.base, None, "Running all tests on the base")
        review.cannot_fail = lab.planted_failure_comes_through(lab.change.base, base)
    if not review.cannot_fail:
        review.doubts.append(
            "a failure that demur planted did not come through, so a pass shows nothing. "
            "Give a --test-cmd that fails when a test fails"
        )
