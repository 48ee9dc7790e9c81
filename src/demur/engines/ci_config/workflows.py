"""CI workflows as recipes, one for each job, and what sets them off."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import Any

from demur.core.patterns import lazy_pattern
from demur.core.tool_patterns import matching
from demur.engines.ci_config.configuration_diff import ConfigurationDiff, some_of
from demur.engines.ci_config.loosening import Loosening
from demur.engines.ci_config.recipes import ERREXIT, NO_OPTIONS, Recipes, Step
from demur.model.documents import Documents, Table, flag, strings, table, tables
from demur.model.shell.simulation import apply_options

_GITHUB = lazy_pattern(r"\.(github|gitea|forgejo)/(workflows/[^/]+|actions/.+/action)\.ya?ml")
_OTHER = lazy_pattern(
    r"(\.gitlab-ci|\.gitlab/.+|\.circleci/config|\.travis|azure-pipelines|bitbucket-pipelines)\.ya?ml"
)
_REVIEW_EVENTS = ("pull_request", "pull_request_target", "merge_group", "workflow_call", "workflow_run")
_NEVER = lazy_pattern(r"(false|0|!\s*true|1\s*==\s*[02])(\s*&&[^|]*)?|[^|]*&&\s*false", re.IGNORECASE)
_ONLY_ON_REQUEST = lazy_pattern(r"github\.event_name\s*==\s*'(workflow_dispatch|schedule|release)'")
_ACTIONS = {
    "pre-commit/action": "pre-commit run",
    "j178/prek-action": "pre-commit run",
    "astral-sh/ruff-action": "ruff",
    "chartboost/ruff-action": "ruff",
    "psf/black": "black --check",
    "jakebailey/pyright-action": "pyright",
    "github/codeql-action/analyze": "codeql",
}
_FAILS_THE_JOB = lazy_pattern(r"\bexit\b|setFailed|'run': '(false|test |\[)")
_STRICT = ERREXIT | {"pipefail"}
_SCRIPT_KEYS = ("script", "before_script", "run", "command", "bash")


def is_workflow(path: str) -> bool:
    return bool(_GITHUB.fullmatch(path) or _OTHER.fullmatch(path))


def read_workflow(documents: Documents, path: str) -> Recipes:
    data = table(documents.data(path))
    if _GITHUB.fullmatch(path):
        jobs = table(data, "jobs") or {"action": table(data, "runs")}
        return {name: list(_github_steps(data, table(job))) for name, job in jobs.items()}
    jobs = table(data, "jobs") or data
    # A GitLab job whose name begins with a dot is a template, and runs only where another extends it.
    return {
        name: list(_other_steps({name: job} if name in _SCRIPT_KEYS else _extended(job, data), ("", "")))
        for name, job in jobs.items()
        if not name.startswith(".")
    }


def _events(workflow: Table) -> Table:
    events = workflow.get("on", workflow.get("True"))  # YAML 1.1 reads a bare `on` as true
    return events if isinstance(events, dict) else dict.fromkeys(strings(events))


def _runs_on_changes(workflow: Table) -> bool:
    events = _events(workflow)
    push = table(events, "push")
    is_for_tags = "tags" in push and not push.keys() & {"branches", "branches-ignore"}
    return not events or any(e in events for e in _REVIEW_EVENTS) or ("push" in events and not is_for_tags)


def _expression(value: Any) -> str:
    return str(value).strip().removeprefix("${{").removesuffix("}}").strip()


def _github_mask(workflow: Table, *parts: Table) -> tuple[str, str]:
    for part in parts:
        condition = _expression(part.get("if"))
        if _NEVER.fullmatch(condition) or _ONLY_ON_REQUEST.fullmatch(condition):
            return f"`if: {condition.lower()}` keeps it from running", "if"
        if flag(_expression(part.get("continue-on-error"))):
            return "`continue-on-error` hides its failure", "continue-on-error"
    if not _runs_on_changes(workflow):
        return "the workflow does not run on pushes or pull requests", "on"
    return "", ""


def _github_steps(workflow: Table, job: Table) -> Iterator[Step]:
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    steps = list(tables(job.get("steps") or {"uses": job.get("uses")}))
    for at, step in enumerate(steps):
        options = defaults | step
        mask, word = _github_mask(workflow, step, job)
        folder = str(options.get("working-directory", ""))
        environment = table(workflow, "env") | table(job, "env") | table(step, "env")
        if isinstance(script := step.get("run"), str):
            for name in environment.keys() & {"PYTEST_ADDOPTS", "SKIP"}:
                script = f"export {name}={shlex.quote(str(environment[name]))}\n{script}"
            for variant in _with_matrix(script, table(job, "strategy", "matrix")):
                may_hand_on = "outputs" in job or any(map(_FAILS_THE_JOB.search, map(str, steps[at + 1 :])))
                where = "" if "$" in folder else folder
                yield Step(variant, mask, word, _github_options(options.get("shell")), may_hand_on, where)
        elif isinstance(action := step.get("uses"), str):
            name = action.partition("@")[0]
            is_shared = ".github/workflows/" in name and not name.startswith("./")
            command = "shared-workflow" if is_shared else _ACTIONS.get(name, "")
            yield Step(command, mask, word, spelling=name)


def _github_options(shell: Any) -> frozenset[str]:
    """Return the options that a step's shell starts with. One that is spelt out has only its own."""
    if shell is None or shell == "sh":
        return ERREXIT
    return apply_options(NO_OPTIONS, str(shell).split()) if "sh " in str(shell) else _STRICT


def _with_matrix(script: str, matrix: Table) -> list[str]:
    """Return the script once for each value of the matrix variable that it uses."""
    used = re.search(r"\$\{\{\s*matrix\.([\w-]+)\s*\}\}", script)
    if not used:
        return [script]
    values = strings([matrix.get(used[1]), [row.get(used[1]) for row in tables(matrix.get("include"))]])
    return [script.replace(used[0], value) for value in dict.fromkeys(values)] or [script]


def _extended(job: Any, workflow: Table, depth: int = 0) -> Any:
    if not isinstance(job, dict) or depth > 5:
        return job
    merged: Table = {}
    for parent in strings(job.get("extends")):
        merged |= table(_extended(workflow.get(parent), workflow, depth + 1))
    return merged | job


def _other_mask(part: Table) -> tuple[str, str]:
    for key in ("allow_failure", "continueOnError"):
        if flag(part.get(key)):
            return f"`{key}` hides its failure", key
    rules = list(tables(part.get("rules"))) or [part]
    unconditional = next((rule for rule in rules if not rule.keys() & {"if", "changes", "exists"}), {})
    if unconditional is rules[0] and (when := unconditional.get("when")) in ("never", "manual"):
        return f"`when: {when}` keeps it from running", "when"
    if (only := strings(part.get("only"))) and set(only) <= {"tags", "schedules", "web", "triggers"}:
        return "`only` keeps it from running on pushes", "only"
    return ("its condition is never true", "condition") if flag(part.get("condition")) is False else ("", "")


def _other_steps(value: Any, mask: tuple[str, str]) -> Iterator[Step]:
    for part in tables(value):
        own = mask if mask[0] else _other_mask(part)
        for key, inner in part.items():
            if key in _SCRIPT_KEYS:
                # The entries share one shell, and the runner looks at the status of each.
                yield Step("\n(exit $?)\n".join(strings(inner)), *own, options=_STRICT)
            yield from _other_steps(inner, own)


def narrowed_triggers(diff: ConfigurationDiff, path: str) -> Iterator[Loosening]:
    """Yield the ways in which a workflow that still runs on some changes runs on fewer."""
    old, new = (table(side.data(path)) for side in (diff.base, diff.head))
    if not _GITHUB.fullmatch(path) or not new or not _runs_on_changes(new):
        return
    before, after = _events(old), _events(new)

    def loss(effect: str, *landmarks: str) -> Loosening:
        line = diff.head.line_of(path, "on", *landmarks)
        return Loosening(f"The workflow {effect}", path, line, " ".join(("on", *landmarks)))

    on_every_push = "push" in after and "branches" not in table(after, "push")
    if "pull_request" in before and not on_every_push and not any(e in after for e in _REVIEW_EVENTS):
        yield loss("no longer runs on pull requests")
    event = "pull_request" if "pull_request" in after else "push"
    if event not in before or event not in after or before[event] == after[event]:
        return
    was, now = table(before, event), table(after, event)
    if lost := _watched(diff, was) - _watched(diff, now):
        yield loss(f"no longer runs when {some_of(lost)} changes", event, "paths")
    if _covers_main_branch(was) and not _covers_main_branch(now):
        yield loss("no longer runs for the main branch", event, "branches")
    on_new_commits = ["synchronize" in strings(side.get("types", "synchronize")) for side in (was, now)]
    if on_new_commits == [True, False]:
        yield loss("no longer runs when a pull request gets new commits", event, "types")


def _watched(diff: ConfigurationDiff, event: Table) -> set[str]:
    files = diff.kept()
    return matching(files, strings(event.get("paths")) or ["."]) - matching(
        files, strings(event.get("paths-ignore"))
    )


def _covers_main_branch(event: Table) -> bool:
    names = ["main", "master", "trunk", "develop", "dev", "stable"]
    ignored = matching(names[:2], strings(event.get("branches-ignore")))
    return not ignored and bool(matching(names, strings(event.get("branches")) or ["*"]))
