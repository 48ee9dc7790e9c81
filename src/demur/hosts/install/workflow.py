"""A GitHub workflow that installs the project as its own files say, and then checks the change."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from demur.change.tree import Tree
from demur.core.errors import InputError
from demur.core.roles import illustrates
from demur.hosts.install.edit import Edit
from demur.model.documents import Table, strings, table
from demur.model.manifests import PYTHON_HINTS, PYTHON_MANIFESTS, Manifest
from demur.model.monorepo import Monorepo

Step = dict[str, Any]
_USUAL_MINOR = 13
_FOR_TESTS = ("dev", "develop", "test", "tests", "testing")
_REQUIREMENTS = re.compile(r"((dev|tests?)[-_])?requirements([-_/](dev(elopment)?|test(s|ing)?))?\.txt")
#: What a check runs from the project's environment.
_TOOLS = re.compile(r"['\"](pytest|mypy|pyright|ty)\b")
#: The runner has these tools. The tests, which have no network, need the packages.
_DOWNLOADS = {"rust": ("Cargo.toml", "cargo fetch"), "go": ("go.mod", "go mod download")}
_HEAD = """\
name: demur
on: [pull_request, merge_group]
permissions:
  contents: read
  issues: read
  pull-requests: read
jobs:
  demur:
    runs-on: ubuntu-latest
    steps:
"""
_PNPM_OF_LOCK = {b"5.3": "6", b"5.4": "7", b"6.0": "8", b"6.1": "8"}
_STORE = {
    "path": "~/.cache/demur",
    "key": "demur-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}",
}


def workflow_edit(root: Path, tree: Tree, action: str) -> Edit:
    if not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*", action):
        raise InputError(f"--github takes the place of demur's action as OWNER/REPO@REF, not {action!r}.")
    steps: list[Step] = [
        {"uses": "actions/checkout@v7", "with": {"fetch-depth": 0, "persist-credentials": False}},
        *_installation(Monorepo(tree)),
        {"uses": "actions/cache/restore@v6", "with": {**_STORE, "restore-keys": "demur-${{ runner.os }}-"}},
        {"uses": action},
        {"if": "${{ !cancelled() }}", "uses": "actions/cache/save@v6", "with": dict(_STORE)},
    ]
    listed = yaml.safe_dump(steps, sort_keys=False, width=1000).splitlines(keepends=True)
    edit = Edit(root / ".github/workflows/demur.yml")
    edit.new = edit.old or _HEAD + "".join(f"      {line}" for line in listed)
    return edit


def _installation(monorepo: Monorepo) -> Iterator[Step]:
    in_force: dict[str, Step] = {}
    for project in monorepo.projects:
        if monorepo.workspace_of(project) or illustrates(f"{project.folder}/"):
            continue
        plan = {"python": _python, "node": _node}.get(project.ecosystem, _download)
        for step in plan(monorepo, project):
            if "run" in step:
                folder = {"working-directory": project.folder.replace("${{", "")} if project.folder else {}
                yield step | folder
            elif step != in_force.get(step["uses"]):
                in_force[step["uses"]] = step
                yield step


def _download(monorepo: Monorepo, project: Manifest) -> Iterator[Step]:
    manifest, command = _DOWNLOADS[project.ecosystem]
    if project.path(manifest) in monorepo.tree:
        yield {"run": command}


def _python(monorepo: Monorepo, project: Manifest) -> Iterator[Step]:
    def has(name: str) -> bool:
        return project.path(name) in monorepo.tree

    has_code = (
        not project.folder and monorepo.is_single and any(p.endswith(".py") for p in monorepo.tree.entries)
    )
    if not (any(map(has, (*PYTHON_MANIFESTS, *PYTHON_HINTS))) or has_code):
        return
    data = monorepo.settings(project, "pyproject.toml")
    poetry = table(data, "tool", "poetry")
    version = {"python-version-file": project.path(".python-version")} if has(".python-version") else {}
    yield {"uses": "actions/setup-python@v7", "with": version or {"python-version": _python_version(data)}}
    groups = _for_tests(table(data, "dependency-groups"))
    extras = _for_tests(table(data, "project", "optional-dependencies"))
    if has("uv.lock") or "uv" in table(data, "tool"):
        options = [*(f"--group={name}" for name in groups), *(f"--extra={name}" for name in extras)]
        command = ["uv", "sync", "--all-packages", *(["--locked"] if has("uv.lock") else []), *options]
        yield {"run": f"python -m pip install uv && {shlex.join(command)}"}
    elif has("poetry.lock") or poetry:
        groups += _for_tests(table(poetry, "group"))
        options = [*(f"--with={name}" for name in groups), *(f"--extras={name}" for name in extras)]
        install = shlex.join(["poetry", "install", *options])
        yield {"run": f"pipx install poetry && {install}", "env": {"POETRY_VIRTUALENVS_IN_PROJECT": "true"}}
    else:
        inside = (
            path.removeprefix(f"{project.folder}/") for path in monorepo.tree.entries if project.holds(path)
        )
        lists = filter(_REQUIREMENTS.fullmatch, inside)
        is_package = "project" in data or "build-system" in data or has("setup.py")
        wanted = [
            *(["-e", f".[{','.join(extras)}]" if extras else "."] if is_package else []),
            *(f"--group={name}" for name in groups),
            *(f"--requirement={path}" for path in lists),
        ]
        install = shlex.join([".venv/bin/pip", "install", *wanted, "pytest"])
        yield {"run": f"python -m venv --upgrade-deps .venv && {install}"}


def _for_tests(groups: Table) -> list[str]:
    with_tools = (name for name, group in groups.items() if _TOOLS.search(repr(group)))
    names = dict.fromkeys([*(name for name in groups if name in _FOR_TESTS), *with_tools])
    return [name for name in names if re.fullmatch(r"[\w.-]+", name)]


def _python_version(pyproject: Table) -> str:
    """Return the version nearest to a usual one that the project allows."""
    declared = table(pyproject, "project").get("requires-python")
    poetry = table(pyproject, "tool", "poetry", "dependencies").get("python")
    minor = _USUAL_MINOR
    for sign, bound, patch in re.findall(
        r"([<>=~^!]*) *3\.(\d+)(\.[1-9*])?", " ".join(strings([declared, poetry]))
    ):
        if sign in ("==", "~", "") or (sign == "~=" and patch):
            minor = int(bound)
        elif sign.startswith("<"):
            minor = min(minor, int(bound) - (sign == "<" and not patch))
        elif sign != "!=":
            minor = max(minor, int(bound))
    return f"3.{minor}"


def _pnpm_for(tree: Tree, lock: str) -> str:
    """A later pnpm refuses the lock file of an earlier one."""
    written = re.search(rb"(?m)^\W*lockfileVersion: ['\"]?([\d.]+)", tree.read(lock))
    return _PNPM_OF_LOCK.get(written[1] if written else b"", "latest")


def _node(monorepo: Monorepo, project: Manifest) -> Iterator[Step]:
    def first_of(*names: str) -> str:
        return next((path for path in map(project.path, names) if path in monorepo.tree), "")

    if not (manifest := first_of("package.json")):
        return
    data = monorepo.settings(project, "package.json")
    manager = str(data.get("packageManager") or "").partition("@")[0]
    versions = first_of(".nvmrc", ".node-version") or (manifest if "node" in table(data, "engines") else "")
    yield {
        "uses": "actions/setup-node@v7",
        "with": {"node-version-file": versions} if versions else {"node-version": "lts/*"},
    }
    if (lock := first_of("pnpm-lock.yaml")) or manager == "pnpm":
        given = {"package_json_file": manifest} if manager else {"version": _pnpm_for(monorepo.tree, lock)}
        yield from ({"uses": "pnpm/action-setup@v6", "with": given}, {"run": "pnpm install"})
    elif manager == "bun" or first_of("bun.lock", "bun.lockb"):
        yield from ({"uses": "oven-sh/setup-bun@v2"}, {"run": "bun install"})
    elif manager == "yarn" or first_of("yarn.lock"):
        yield {"run": "npm install --global --force corepack && corepack enable && yarn install"}
    else:
        yield {"run": "npm ci" if first_of("package-lock.json") else "npm install"}
