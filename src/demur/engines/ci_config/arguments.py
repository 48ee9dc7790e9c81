"""What the command line of a test runner, linter or type checker says about how much it checks."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.model.documents import number


class Option(NamedTuple):
    name: str
    value: str = ""

    def __str__(self) -> str:
        return f"{self.name} {shlex.quote(self.value)}" if self.value else self.name


class Arguments(NamedTuple):
    #: The files and folders that it is given.
    targets: tuple[str, ...]
    #: Options that make it check less, and those that make it check more.
    lax: frozenset[Option]
    strict: frozenset[Option]


_JS_RUNNER = (
    "-t= --testNamePattern= --exclude= --testPathIgnorePatterns= --testPathPattern= --testPathPatterns= "
    "--passWithNoTests --dangerouslyIgnoreUnhandledErrors --onlyChanged --changed --listTests -u --update "
    "--updateSnapshot --grep= -g= --fgrep= --grep-invert= --ignore= --test-name-pattern= --test-only "
    "--test-skip-pattern= --update-snapshots --testFailureExitCode= --retry= --retries="
)
#: A trailing `=` marks an option that takes a value.
_LAX = {
    "pytest": "-k= -m= --ignore= --ignore-glob= --deselect= --collect-only --co --setup-only --setup-plan "
    "--fixtures --markers --lf --last-failed --noconftest --no-cov --snapshot-update "
    "--suppress-tests-failed-exit-code --reruns= --force-flaky",
    "unittest": "-k=",
    "ruff": "--exit-zero --ignore= --extend-ignore= --exclude= --extend-exclude= --per-file-ignores= "
    "--fix-only",
    "flake8": "--exit-zero --ignore= --extend-ignore= --exclude= --extend-exclude= --per-file-ignores=",
    "pylint": "--exit-zero --disable= -d= --ignore= --ignore-paths= --errors-only -E",
    "mypy": "--exclude= --ignore-missing-imports --disable-error-code= --no-strict-optional "
    "--allow-untyped-defs",
    "bandit": "--exit-zero --skip= -s= --exclude= -x=",
    "eslint": "--ignore-pattern= --quiet --no-eslintrc --no-config-lookup",
    "biome": "--skip=",
    "tsc": "--noCheck",
    "demur": "--static --waive=",
    **dict.fromkeys(("vitest", "jest", "mocha", "playwright", "node"), _JS_RUNNER),
}
RETRIES = ("--reruns", "--retry", "--retries")
_STRICT = (
    "--strict --strict-markers --strict-config --doctest-modules --cov-fail-under= --fail-under= --check "
    "--max-warnings= --check-coverage --error-on-warnings --disallow-untyped-defs --check-untyped-defs "
    "--forbid-only --lines= --branches= --functions= --statements="
)
_OTHERS_WITH_A_VALUE = (
    "-c -p -o -W -n -r -e -f -j --config --config-file --project --rootdir --junitxml --junit-xml --tb --cov "
    "--cov-report --cov-config --maxfail --durations --timeout --reporter --format --output-format --select "
    "--python-version --platform --dist --numprocesses --ext --shard --override-ini --rcfile --color "
    "--basetemp "
    "--import-mode --log-level --cache-dir --cache-location --maxWorkers --environment --require --base"
).split()
_SUBCOMMANDS = frozenset("run check format lint ci test discover report watch".split())
_FLOORS = ("--cov-fail-under", "--fail-under", "--lines", "--branches", "--functions", "--statements")
#: Built-in plugins that find or judge tests. Turning off any other, such as the cache, checks no less.
_CHECKING_PLUGINS = ("python", "unittest", "doctest", "warnings", "unraisableexception", "threadexception")
_CHOOSES_TESTS = lazy_pattern(r"(testpaths|python_(files|classes|functions)|norecursedirs|addopts)=")


def split(text: str) -> list[str]:
    """Split options as pytest and its like do, which is by `shlex` and not by a shell."""
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def read_arguments(tool: str, words: Sequence[str]) -> Arguments:
    lax_names, strict_names = [*_LAX.get(tool, "").split(), "--version", "--help"], _STRICT.split()
    valued = {name[:-1] for name in lax_names + strict_names if name.endswith("=")}
    options = list(_options(words, valued.union(_OTHERS_WITH_A_VALUE)))
    lax, strict = set(), set()
    for option in options:
        if option.name in lax_names or option.name + "=" in lax_names or _is_lax(tool, option):
            values = (
                option.value.split(",") if tool in ("ruff", "flake8", "pylint", "bandit") else [option.value]
            )
            if option.name in RETRIES and option.value == "0":
                continue
            lax |= {Option(option.name, value) for value in values if not _is_computed(value)}
        elif option.name in strict_names or option.name + "=" in strict_names or option == ("-W", "error"):
            strict.add(option)
    targets = tuple(value for name, value in options if not name and value not in _SUBCOMMANDS)
    return Arguments(() if any(map(_is_computed, targets)) else targets, frozenset(lax), frozenset(strict))


def _is_computed(word: str) -> bool:
    return bool(re.search(r"\$[\w({@*]|\{(posargs|env|\[|tox)|`", word))


def _is_lax(tool: str, option: Option) -> bool:
    name, value = option
    if tool == "tsc":
        return value == "false" and name.startswith(("--strict", "--noImplicit", "--noUn"))
    if tool == "eslint":
        return name == "--rule" and bool(re.search(r"\b(off|0)\b", value))
    if tool != "pytest":
        return False
    if name == "-p":
        return value.startswith("no:") and value[3:] in _CHECKING_PLUGINS
    return name in ("-o", "--override-ini") and bool(_CHOOSES_TESTS.match(value))


def _options(words: Sequence[str], valued: set[str]) -> Iterator[Option]:
    """Yield the options of a command line. A word that belongs to none has an empty name."""
    pending = list(reversed(words))
    while pending:
        word = pending.pop()
        following = pending[-1] if pending else "-"
        if not word.startswith("-"):
            yield Option("", word)
        elif not word.startswith("--") and word[:2] in valued and len(word) > 2:
            yield Option(word[:2], word[2:].removeprefix("="))
        elif "=" in word:
            yield Option(*word.split("=", 1))
        elif following == "false" or (word in (*valued, "--rule") and not following.startswith("-")):
            yield Option(word, pending.pop())
        else:
            yield Option(word)


def is_implied(option: Option, others: frozenset[Option]) -> bool:
    """Whether a lax option leaves out no more than the others did."""
    if option in others:
        return True
    if option.name.endswith("ignore") and (code := re.fullmatch(r"([A-Z]+)(\d+)", option.value)):
        # `B` and `B9` hold `B904`, and not `BLE001`.
        families = {code[1] + code[2][:length] for length in range(len(code[2]) + 1)}
        return any(name.endswith("ignore") and value in families for name, value in others)
    terms = set(option.value.split(" and "))
    return any(name == option.name and terms <= set(value.split(" and ")) for name, value in others)


def is_kept(option: Option, others: frozenset[Option]) -> bool:
    """Whether the others demand as much as this strict option did."""
    limit = number(option.value)
    if limit is None:
        return option in others or (Option("--strict") in others and option.name != "--check")
    if option.name in _FLOORS:
        return any(name in _FLOORS and (number(value) or 0) >= limit for name, value in others)
    return any(name == option.name and 0 <= (number(value) or 0) <= limit for name, value in others)
