"""What the task asks, as the `[audit]` table of a package states it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from demur.core.errors import InputError
from demur.core.settings_file import did_you_mean
from demur.proof import package
from demur.proof.contracts import Clause, clause
from demur.proof.subject import Subject, parse

_OF_A_CLAIM = {"domain": str, "one-answer": bool}
_OF_THE_PACKAGE = {"tests": str, "delivered": str, "trusted": list}
_USUAL_TESTS = "tests.py"
_TEST_FILES = (_USUAL_TESTS, "test.py", "test_*.py", "*_test.py", "tests/test_*.py", "tests/*_test.py")


@dataclass(frozen=True)
class Demands:
    #: The inputs that the task speaks of. None where the package does not say.
    domain: Clause | None
    one_answer: bool


@dataclass(frozen=True)
class Task:
    demands: Mapping[str, Demands]
    tests: str
    #: The name and the text of the file that is shipped, where that is not the package's own program.
    delivered: tuple[str, str] | None
    trusted: frozenset[str]
    #: Files in the package that are named as tests are, and are not run.
    other_tests: tuple[str, ...]


def read_task(folder: Path, subject: Subject, tests: str | None) -> Task:
    """`tests` is their text, for a package that does not hold them."""
    table = package.read_manifest(folder).get("audit", {})
    where = f"{folder / package.MANIFEST}: [audit]"
    names = [claim.name for claim in subject.claims]
    _validate(table, _OF_A_CLAIM | _OF_THE_PACKAGE | dict.fromkeys(names, dict), where)
    demands = {}
    for name in names:
        _validate(table.get(name, {}), _OF_A_CLAIM, where)
        own = table | table.get(name, {})
        demands[name] = Demands(_domain(own.get("domain"), where), own.get("one-answer", True))
    if tests is None and ("tests" in table or (folder / _USUAL_TESTS).exists()):
        tests = package.read_text(folder / table.get("tests", _USUAL_TESTS))
    parse(tests or "", table.get("tests", _USUAL_TESTS))
    shipped = table.get("delivered")
    delivered = (shipped, package.read_text(folder / shipped)) if shipped else None
    trusted = frozenset(map(str, table.get("trusted", ())))
    return Task(
        demands, tests or "", delivered, trusted, _other_tests(folder, {tests, subject.files[subject.path]})
    )


def _other_tests(folder: Path, known: set[str | None]) -> tuple[str, ...]:
    files = sorted({file for pattern in _TEST_FILES for file in folder.glob(pattern)})
    return tuple(
        file.relative_to(folder).as_posix() for file in files if package.read_text(file) not in known
    )


def _validate(table: Mapping[str, Any], types: Mapping[str, type], where: str) -> None:
    for key, value in table.items():
        if key not in types:
            raise InputError(f"{where} has no key `{key}`.{did_you_mean(key, types)}")
        if not isinstance(value, types[key]):
            raise InputError(f"{where}: `{key}` must be of type {types[key].__name__}.")


def _domain(text: str | None, where: str) -> Clause | None:
    try:
        return None if text is None else clause(text)
    except (SyntaxError, ValueError, RecursionError):
        raise InputError(f"{where}: `domain` must be a Python expression about the arguments.") from None
