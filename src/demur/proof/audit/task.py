"""What the task asks, as the `[audit]` table of a package states it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from demur.core.tables import Table
from demur.proof import package
from demur.proof.contracts import Clause, clause
from demur.proof.subject import Subject, parse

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
    table = package.read_manifest(folder).table("audit")
    names = [claim.name for claim in subject.claims]
    table.refuse_other_keys("domain", "one-answer", "tests", "delivered", "trusted", *names)
    own = {name: table.table(name) for name in names}
    # A claim may be called `tests`, and then the key is the claim's.
    shared = Table({key: value for key, value in table.values.items() if key not in own}, table.where)
    usual = _demands(shared, Demands(None, one_answer=True))
    demands = {name: _demands(own[name], usual) for name in names}
    for each in own.values():
        each.refuse_other_keys()
    test_file = shared.text("tests", _USUAL_TESTS)
    if tests is None and ("tests" in shared or (folder / test_file).exists()):
        tests = package.read_text(folder / test_file)
    parse(tests or "", test_file)
    shipped = shared.text("delivered", "")
    delivered = (shipped, package.read_text(folder / shipped)) if shipped else None
    trusted = frozenset(shared.texts("trusted", ()))
    return Task(
        demands, tests or "", delivered, trusted, _other_tests(folder, {tests, subject.files[subject.path]})
    )


def _other_tests(folder: Path, known: set[str | None]) -> tuple[str, ...]:
    files = sorted({file for pattern in _TEST_FILES for file in folder.glob(pattern)})
    return tuple(
        file.relative_to(folder).as_posix() for file in files if package.read_text(file) not in known
    )


def _demands(table: Table, usual: Demands) -> Demands:
    try:
        domain = clause(table.text("domain")) if "domain" in table else usual.domain
    except (SyntaxError, ValueError, RecursionError):
        raise table.fault("`domain` must be a Python expression about the arguments.") from None
    return Demands(domain, table.flag("one-answer", usual.one_answer))
