"""The roles that a file can have, and the guess at one from its path alone."""

from __future__ import annotations

import re
from functools import cache
from typing import Literal

from demur.core.patterns import lazy_pattern

Language = Literal["python", "typescript"]
Role = Literal[
    "source",
    "test",
    "test-support",
    "fixture",
    "tooling",
    "example",
    "generated",
    "vendored",
    "docs",
    "other",
]

PYTHON_SUFFIXES = (".py", ".pyi", ".pyw")
#: JavaScript is read as TypeScript without types.
TYPESCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")

#: Programs in the languages that demur does not read.
OTHER_CODE = lazy_pattern(
    r"\.(go|rs|rb|java|kts?|scala|groovy|php|pl|pm|t|lua|sh|bash|zsh|bats|ps1|c|h|cc|cpp|cxx|hpp|m|mm|cs|fs|swift"
    r"|exs?|erl|hs|ml|clj[sc]?|jl|R|dart|zig|nim|sol|pyx|vue|svelte|astro)$"
)

_VENDORED = lazy_pattern(
    r"(^|/)(_?vendor(ed)?|third[_-]party|node_modules|site-packages|\.yarn)/|\.min\.[cm]?js$"
)
_TEST_FOLDER = lazy_pattern(
    r"(^|/)(tests?|__tests?\w*__|__mocks__|specs?|e2e|cypress|playground"
    r"|(unit|integration|functional|acceptance|runtime|e2e)[_-]?tests?|tests?[_-]\w+)/|^testing/"
)
_TEST_FILE = lazy_pattern(
    r"(^|/)(test_[^/]*|[^/]*_tests?|tests?)\.py$|[._-](test|spec|cy)(-d)?\.[cm]?[jt]sx?$|(^|/)test\.[cm]?[jt]s$"
)
#: What a package offers its users for their tests.
_SHIPPED_HELPERS = lazy_pattern(r"src/\w+/test\.py")
_SUPPORT_FILE = lazy_pattern(
    r"(^|/)(conftest\.py|setupTests\.\w+|(vitest|jest)[.-]?setup\.\w+)$", re.IGNORECASE
)
_FIXTURE_FOLDER = lazy_pattern(r"(^|/)(__\w*(fixtures|snapshots)__|test[_-]?data|test[_-]fixtures)/")
_FIXTURE_FOLDER_IN_TESTS = lazy_pattern(r"(^|/)(fixtures?|data|samples?|snapshots?|golden|resources)/")
_TOOLING = lazy_pattern(
    r"(^|/)(setup|noxfile|fabfile)\.py$|^docs?/(source/)?conf\.py$|^\.[^/]+/"
    r"|(^|/)([\w.-]+\.(config|conf|workspace)(\.\w+)?|\.\w+rc|gulpfile|Gruntfile)\.[cm]?[jt]s$"
    r"|^(scripts?|tools|bin|ci|bench(marks?)?)/|^(packages|apps|libs)/[^/]+/(scripts|bench(marks?)?)/"
)
_EXAMPLE = lazy_pattern(
    r"(^|/)(examples?|demos?|docs?|docs_src|samples)/|(^|/)template-[^/]+/|\.(examples?|stories)\.[jt]sx?$"
)
_DOCS = lazy_pattern(
    r"\.(md|mdx|rst|adoc)$|(^|/)docs?/|(^|/)(README|CHANGE|HISTORY|NEWS|LICEN[CS]E|AUTHORS|CONTRIB|NOTICE)[^/]*$"
)


def language_of(path: str) -> Language | None:
    if path.endswith(PYTHON_SUFFIXES):
        return "python"
    return "typescript" if path.endswith(TYPESCRIPT_SUFFIXES) else None


@cache
def guess_role(path: str) -> Role:
    """Return the role that a path suggests. Layers above `model` ask `model.roles.Roles` instead."""
    if _VENDORED.search(path):
        return "vendored"
    language = language_of(path)
    if _FIXTURE_FOLDER.search(path) or path.endswith((".snap", ".ambr")):
        return "fixture"
    if language and _TEST_FILE.search(path) and not _SHIPPED_HELPERS.fullmatch(path):
        return "test"
    if language and _SUPPORT_FILE.search(path):
        return "test-support"
    if folder := _TEST_FOLDER.search(path):
        if not language or _FIXTURE_FOLDER_IN_TESTS.search(path[folder.end() :]):
            return "fixture"
        return "test-support"
    if not language:
        return "docs" if _DOCS.search(path) else "other"
    if _TOOLING.search(path):
        return "tooling"
    return "example" if _EXAMPLE.search(path) else "source"


def is_other_code(path: str, role: Role, is_script: bool = False) -> bool:
    """Whether it is the project's own program or test, in a language that demur does not read."""
    folder = _TEST_FOLDER.search(path)
    is_data = _FIXTURE_FOLDER.search(path) or (
        folder and _FIXTURE_FOLDER_IN_TESTS.search(path[folder.end() :])
    )
    is_program = is_script or OTHER_CODE.search(path)
    return bool(is_program) and not (is_data or role == "vendored" or illustrates(path))


def illustrates(path: str) -> bool:
    """Whether a file lies among docs or examples, even if it is named like a test."""
    return bool(_EXAMPLE.search(path))


class PathRoles:
    """Roles guessed from paths. `model.roles.Roles` answers the same questions from a tree's facts."""

    def of(self, path: str) -> Role:
        return guess_role(path)

    def belongs_to_tests(self, path: str) -> bool:
        return self.of(path) in ("test", "test-support", "fixture")

    def is_collected(self, path: str) -> bool:
        """Whether the test runner's settings name this file as one to search for tests."""
        return False


BY_PATH = PathRoles()
