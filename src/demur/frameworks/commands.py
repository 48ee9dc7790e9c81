"""Finds how a tree's tests are run, where no setting says."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from demur.change.tree import Tree
from demur.core.roles import Language, language_of
from demur.frameworks.steps import make_checks, package_steps
from demur.model.roles import Roles
from demur.sandbox.interpreter import Interpreter
from demur.sandbox.scratch import Scratch

#: The files that can hold pytest's settings, with the text that shows that they do.
_PYTEST_SETTINGS = {
    **dict.fromkeys(("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"), b""),
    "pyproject.toml": b"[tool.pytest",
    "tox.ini": b"[pytest]",
    "setup.cfg": b"[tool:pytest]",
}
_PYTEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_HOLDS_A_TEST = re.compile(rb"^\s*(async\s+)?def test|TestCase\b|load_tests", re.MULTILINE)
_NEEDS_PYTEST = re.compile(
    rb"^(async\s+)?def test_\w+\(|^(import|from) pytest\b|^class Test\w*:", re.MULTILINE
)
_NODE_RUNNER = re.compile(
    r"(?P<before>((export|set) [^&]*&& )*(cross-env\s+|\w+=\S*\s+)*(npx\s+|(pnpm|npm)\s+exec\s+)?(\S*/)?)"
    r"(?P<runner>vitest(\s+(run|watch|dev))?|(node\s+(-\S+\s+)*\S*/)?jest(\.js)?|(node|tsx)(\s+[^\s;&|]+)*?\s+--test)"
    r"(?P<after>(\s[^;&|<>]*)?)"
)
#: Options that would make a run wait, stop early or report elsewhere.
_OWN_OPTIONS = re.compile(r"\s--(watch(All)?|coverage|bail([= ]\d+)?|test-reporter[\w-]*[= ]\S+)(?=\s|$)")
_OTHER_SETTINGS = re.compile(r"package\.json|Makefile|(vite(st)?|jest)\.config\.\w+")


@dataclass(frozen=True)
class Command:
    text: str
    #: As the shell gets it, once `{python}`, `{junit}` and `{node-reporter}` are filled in.
    line: str
    #: Set where demur chose the command, and so knows which tests it runs and that it must report them.
    language: Language | None = None
    #: Test files can be named at the end of the line.
    takes_paths: bool = False

    @property
    def shown(self) -> str:
        return self.text.replace("{python}", "python")


class Step(NamedTuple):
    """A part of the project's test script that is no test runner: a build, a type check, a script."""

    text: str
    follows_the_tests: bool = False


class Commands(NamedTuple):
    found: list[Command]
    #: For tests that exist and cannot be run: why not, and what would help.
    obstacles: dict[Language, str]
    steps: list[Step]
    #: The steps that cannot be run apart from their script.
    left_out: list[str]


def find_commands(
    tree: Tree, roles: Roles, given: tuple[str, ...], interpreter: Interpreter, has_modules: bool
) -> Commands:
    if given:
        lines = (text if "{junit}" in text else _reporting(text) or text for text in given)
        return Commands([Command(text, line) for text, line in zip(given, lines, strict=True)], {}, [], [])
    commands = Commands([], {}, [], [])
    _add_python(commands, tree, roles, interpreter)
    for text in make_checks(tree) if commands.found else ():
        if "$" in text:
            commands.left_out.append(text)
        else:
            commands.steps.append(Step(text))
    _add_node(commands, tree, roles, has_modules)
    return commands


def commands_in(scratch: Scratch, tree: Tree) -> Commands:
    """The commands for a tree, given what its copies are lent."""
    settings = scratch.settings
    is_lent = any("node_modules" in found.node_modules for found in scratch.untracked.values())
    return find_commands(
        tree, scratch.roles, settings.test_cmd, scratch.interpreter, is_lent or bool(settings.setup_cmd)
    )


def steers_tests(path: str) -> bool:
    """Whether a file can hold the settings or the command of a test runner."""
    name = path.rpartition("/")[2]
    return name in _PYTEST_SETTINGS or _OTHER_SETTINGS.fullmatch(name) is not None


def test_files(tree: Tree, roles: Roles, language: Language) -> list[str]:
    return [
        path
        for path, entry in tree.entries.items()
        if entry.is_file and language_of(path) == language and roles.of(path) == "test"
    ]


def holds_python_tests(tree: Tree, roles: Roles) -> bool:
    return any(_HOLDS_A_TEST.search(tree.read(path)) for path in test_files(tree, roles, "python"))


def import_roots(tree: Tree) -> list[str]:
    """The folders, beside the top, that an install would put on the import path."""
    has_sources = any(path.startswith("src/") and path.endswith(".py") for path in tree.entries)
    return ["src"] if has_sources and "src/__init__.py" not in tree else []


def _add_python(commands: Commands, tree: Tree, roles: Roles, interpreter: Interpreter) -> None:
    files = test_files(tree, roles, "python")
    configured = any(name in tree and mark in tree.read(name) for name, mark in _PYTEST_SETTINGS.items())
    if not files and not configured:
        return
    needs_pytest = any(_NEEDS_PYTEST.search(tree.read(path)) for path in files)
    uses_pytest = configured or needs_pytest
    oddly_named = any(
        not _PYTEST_FILE.search(path) and _HOLDS_A_TEST.search(tree.read(path)) for path in files
    )
    suits_pytest = not oddly_named and not _uses_load_tests(tree, files)
    if not uses_pytest and "manage.py" in tree and b"django" in tree.read("manage.py"):
        commands.found.append(Command("{python} manage.py test", "{python} manage.py test --noinput"))
    elif interpreter.has_pytest and (uses_pytest or suits_pytest):
        text = "{python} -m pytest"
        if not configured and oddly_named:  # it passes over tests.py unless told
            text += " -o python_files='test_*.py *_test.py *_tests.py test.py tests.py'"
        commands.found.append(Command(text, text + " -q --rootdir=.", "python"))
    elif needs_pytest or (configured and not files and _asks_for_doctests(tree)):
        commands.obstacles["python"] = (
            f"the tests need pytest, which {interpreter.executable} does not have. "
            "Install it, or name the project's interpreter with --python"
        )
    else:
        commands.found.extend(Command(text, text, "python") for text in _discoveries(tree, files))


def _uses_load_tests(tree: Tree, files: list[str]) -> bool:
    return any(b"def load_tests" in tree.read(path) for path in files)


def _asks_for_doctests(tree: Tree) -> bool:
    return any(name in tree and b"--doctest" in tree.read(name) for name in _PYTEST_SETTINGS)


def _discoveries(tree: Tree, files: list[str]) -> Iterator[str]:
    """Yield a `unittest discover` command for each folder of tests, since one looks only inside packages."""
    searches = set()
    for path in map(PurePosixPath, files):
        if _HOLDS_A_TEST.search(tree.read(str(path))):
            start = next((p for p in path.parents if f"{p}/__init__.py" not in tree), PurePosixPath())
            searches.add((str(start), "" if path.name.startswith("test") else " -p '*_test*.py'"))
    for start_folder, pattern in sorted(searches):
        where = "" if start_folder == "." else f" -s {shlex.quote(start_folder)}"
        yield "{python} -m unittest discover" + where + pattern


def _add_node(commands: Commands, tree: Tree, roles: Roles, has_modules: bool) -> None:
    if not test_files(tree, roles, "typescript") and "package.json" not in tree:
        return
    script = package_steps(tree)
    steps = [(step, line) for step in script if (line := _reporting(step))]
    if not steps:
        if test_files(tree, roles, "typescript"):
            commands.obstacles["typescript"] = (
                "package.json has no test script that runs vitest, jest or node --test. "
                "Name the command with --test-cmd"
            )
    elif not has_modules and not all(re.search(r"\bnode\b.*\s--test\b", step) for step, _ in steps):
        if test_files(tree, roles, "typescript"):
            commands.obstacles["typescript"] = (
                "the tests need node_modules, which is missing. Install the packages, or set setup-cmd"
            )
    else:
        for step, line in steps:
            takes_paths = re.fullmatch(r"(vitest( run)?|jest)( --\S+)*", step) is not None
            commands.found.append(Command(step, line, "typescript", takes_paths))
        first = script.index(steps[0][0])
        commands.steps.extend(
            Step(text, at > first) for at, text in enumerate(script) if not _reporting(text)
        )


def _reporting(text: str) -> str | None:
    """Rewrite a plain call of a JavaScript runner to run once and report each test. None for other text."""
    call = _NODE_RUNNER.fullmatch(text.strip())
    if not call:
        return None
    before, runner, after = call["before"], call["runner"], call["after"]
    runner, after = (_OWN_OPTIONS.sub("", part) for part in (runner, after))
    if runner.startswith("vitest"):
        after = re.sub(r"\s--(reporter|outputFile\S*?)[= ]\S+", "", after)
        options = "--reporter=junit --outputFile={junit} --bail=0 --coverage.enabled=false"
        return f"CI=true {before}vitest run{after} {options}"
    if runner.endswith("--test"):
        return (
            f"{before}{runner} --test-reporter={{node-reporter}} --test-reporter-destination={{junit}}{after}"
        )
    return f"{before}{runner}{after} --ci --bail=0 --coverage=false --json --outputFile={{junit}}"
