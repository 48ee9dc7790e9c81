"""What demur knows of a test runner, and the commands that run one."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from demur.core.roles import language_of
from demur.frameworks.calls import Call, call_of
from demur.frameworks.place import Place
from demur.frameworks.reports import Reader
from demur.frameworks.results import Selection, TestResult
from demur.sandbox.scratch import Scratch
from demur.sandbox.workspace import Workspace

PLANTED = "a failure that demur planted"
#: The system refuses an argument of 128 KB, and a shell line is one.
_LONGEST_LINE = 100_000
#: Programs that only pass judgement on files, each with an argument that it needs for that, if any.
_LINTERS = {
    "eslint|oxlint|xo|standard|stylelint|biome|mypy|pyright|flake8|pylint": "",
    "prettier": "-c|-l|--check|--list-different",
    "tsc|vue-tsc|tsgo": "--noEmit",
    "ruff|black|isort": "check|--check(-only)?",
}
_WRITES = r"-[wo]|--(fix|write|apply|unsafe|output|junit|init)\S*|false"


@dataclass(frozen=True)
class Command:
    text: str
    #: As the shell gets it, once `{python}`, `{junit}` and `{reporters}` are filled in.
    line: str
    #: None where demur does not know what the line runs.
    runner: Runner | None = None
    #: Where it runs, with the interpreter of that project. This and its results' paths start at the top.
    folder: str = ""
    #: The runner's call, from which a line for some of the tests is made.
    call: Call | None = None

    @property
    def language(self) -> str | None:
        return self.runner.language if self.runner else None

    @property
    def shown(self) -> str:
        """Its name in reports, and the id of its own result."""
        return _in_folder(self.folder, self.text.replace("{python}", "python"))

    def line_for(self, selection: Selection | None) -> str | None:
        """A line that runs at least those of these tests that are this command's. None if none is."""
        if selection is None or self.runner is None:
            return self.line
        paths = sorted(filter(self.runner.takes, selection.paths))
        if not any(f"{path}/".startswith(posixpath.join(self.folder, "")) for path in paths):
            return None
        if self.call is None or re.search(r"\bcd ", self.call.setting):
            return self.line
        inside = [posixpath.relpath(path, self.folder or ".") for path in paths]
        names = sorted({name for path, name in selection.tests if self.runner.takes(path)})
        line = (
            self.runner.select_tests(self.call, inside, names) if selection.files.isdisjoint(paths) else None
        )
        line = line or self.runner.select(self.call, inside)
        return self.line if line is None or len(line) > _LONGEST_LINE else line or None


class Step(NamedTuple):
    """A part of the project's test script that is no test runner: a build, a type check, a script."""

    text: str
    follows_the_tests: bool = False
    folder: str = ""

    @property
    def shown(self) -> str:
        return _in_folder(self.folder, self.text)

    @property
    def is_a_linter(self) -> bool:
        """Whether it is known to leave nothing that a test could need. A type check counts too."""
        return any(
            (not needed or any(re.fullmatch(needed, word) for word in call.words))
            and not any(re.fullmatch(_WRITES, word) for word in call.words)
            for program, needed in _LINTERS.items()
            if (call := call_of(self.text, program))
            and all(re.fullmatch(r"\w+=.*|(cross-)?env|yarn", word) for word in call.before)
        )


class Commands(NamedTuple):
    found: list[Command]
    #: For tests that exist and cannot be run: why not, and what would help.
    #: The key is their language, or a project's folder and language where the change is known to affect it.
    obstacles: dict[str, str]
    steps: list[Step]
    #: The steps that cannot be run apart from their script.
    left_out: list[str]


class Runner:
    """One test runner. A subclass overrides what applies to it."""

    name: ClassVar[str]
    language: ClassVar[str]
    #: A pattern for the names of the files that hold its settings.
    settings: ClassVar[str] = "(?!)"
    #: A pattern that a shell line which runs it matches.
    mention: ClassVar[str] = "(?!)"

    def find(self, place: Place) -> list[Command]:
        """The commands for a project that uses this runner and names it in no script."""
        return []

    def adapt(self, text: str, place: Place) -> Command | None:
        """Make a plain call of this runner run once and report each test. None for any other line."""
        return None

    def takes(self, path: str) -> bool:
        """Whether this file could hold some of its tests."""
        return language_of(path) == self.language

    def select(self, call: Call, paths: list[str]) -> str | None:
        """A line for the tests in these files, which may be any code. Empty for no test, None for all."""
        return None

    def select_tests(self, call: Call, paths: list[str], names: list[str]) -> str | None:
        """A line for the tests of these names in these files. None if it can only run whole files."""
        return None

    def prepare(self, scratch: Scratch, workspace: Workspace, folder: str) -> dict[str, str]:
        """Give a copy what the runner needs in this folder, if anything, and return the variables to set."""
        return {}

    def read(self, report: bytes, reader: Reader) -> Iterable[TestResult]:
        """The results in what the command wrote to `{junit}`. Raises `ValueError` if it is no report."""
        return reader.standard(report)

    def plant(self, path: str, text: bytes) -> Mapping[str, str]:
        """Files that put a failing test named `PLANTED` in or beside this file of tests."""
        return {}

    def is_source(self, path: str) -> bool:
        """Whether a file that demur cannot read is source, though it may hold tests too."""
        return False

    def with_old_tests(self, path: str, old: bytes, new: bytes) -> bytes | None:
        """A changed file with its old tests and its new source. None if it held none, or demur reads it."""
        return None


def logged(line: str) -> str:
    """Make all that a line prints its report. The end of it is still printed, to explain a failure."""
    return f"({line}) > {{junit}} 2>&1; status=$?; grep -v '^{{' {{junit}} | tail -n 20; exit $status"


def _in_folder(folder: str, line: str) -> str:
    return f"cd {shlex.quote(folder)} && {line}" if folder else line
