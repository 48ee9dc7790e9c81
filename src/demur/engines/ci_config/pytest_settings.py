"""pytest's settings, in any of its files."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from demur.core.tool_patterns import matching
from demur.engines.ci_config.arguments import (
    RETRIES,
    Arguments,
    Option,
    is_implied,
    is_kept,
    read_arguments,
    split,
)
from demur.engines.ci_config.comparison import Comparison, Config, Tool, section
from demur.engines.ci_config.configuration_diff import ConfigurationDiff, some_of
from demur.engines.ci_config.coverage_settings import COVERAGE
from demur.engines.ci_config.loosening import Loosening
from demur.model.documents import Documents, Table, flag, items, number, strings, table

_PATH_OPTIONS = (
    "--ignore",
    "--ignore-glob",
    "--deselect",
    "--exclude",
    "--extend-exclude",
    "--ignore-pattern",
)
_NAME_PATTERNS = {"python_functions": ("function", "test"), "python_classes": ("class", "Test")}


def _in_pyproject(documents: Documents, path: str) -> Table | None:
    own = section("tool", "pytest")(documents, path)
    return None if own is None else table(own, "ini_options") or own


def _compare(settings: Comparison) -> Iterator[Loosening]:
    yield from _addopts(settings)
    yield from settings.included("testpaths")
    yield from settings.included("python_files", default=("test_*.py", "*_test.py"))
    yield from settings.excluded("norecursedirs")
    yield from _names(settings)
    yield from _warnings(settings)
    if not any(flag(settings.new.get(key)) for key in ("strict", "strict_xfail", "xfail_strict")):
        yield from settings.turned_off("strict", "strict_xfail", "xfail_strict")


def _arguments(config: Config) -> Arguments:
    addopts = config.get("addopts")
    words = strings(addopts)
    # In `ini_options` a list is joined and split again, so one item may hold an option and its value.
    text = " ".join(word if word.startswith("-") or word is addopts else shlex.quote(word) for word in words)
    arguments = read_arguments("pytest", split(text))
    keys = ("strict", "strict_markers", "strict_config")
    as_keys = {Option("--" + key.replace("_", "-")) for key in keys if flag(config.get(key))}
    if "error" in items(config.get("filterwarnings"), r"\n"):
        as_keys.add(Option("-W", "error"))
    return arguments._replace(strict=arguments.strict | as_keys)


def _addopts(settings: Comparison) -> Iterator[Loosening]:
    old, new = _arguments(settings.old), _arguments(settings.new)
    for option in sorted(new.lax):
        if bites(settings.diff, settings.folder, option, old.lax, tests=True):
            loss = settings.loss("addopts", option.value or option.name, f"now always runs with `{option}`")
            yield loss._replace(only_retries=option.name in RETRIES)
    for option in sorted(old.strict):
        if option.name in str(settings.old.get("addopts")) and not _is_still_asked(settings, option, new):
            yield settings.loss("addopts", option.name, f"no longer runs with `{option}`", removed=True)
    if new.targets != old.targets:
        paths = settings.part({"addopts": list(old.targets)}, {"addopts": list(new.targets)})
        if matching(settings.files, new.targets):
            yield from paths.included("addopts")


def _is_still_asked(settings: Comparison, option: Option, new: Arguments) -> bool:
    coverage = option.name == "--cov-fail-under" and COVERAGE.config(settings.diff.head, settings.folder)
    floor = number(coverage.get("report.fail_under")) if coverage else None
    if floor is not None and not any(name == option.name for name, _ in new.strict):
        return floor >= (number(option.value) or 0)
    return is_kept(option, new.strict)


def bites(
    diff: ConfigurationDiff,
    folder: str,
    option: Option,
    had: frozenset[Option],
    *,
    tests: bool,
    targets: Sequence[str] = (".",),
) -> bool:
    """Whether a lax option can leave out anything that was checked before, among `targets` from the root."""
    if is_implied(option, had):
        return False
    if option.name in ("-k", "-m"):
        return _filters_old_tests(diff, option, had)
    if option.name not in _PATH_OPTIONS or re.fullmatch(r"[A-Z]+\d*", option.value):
        return True
    files = diff.kept(folder, tests=tests)
    if left_out := matching(files, [option.value]):
        return not tests or bool(matching([posixpath.join(folder, path) for path in left_out], targets))
    if not tests and matching(files, [option.value], "regex"):
        return True
    path = posixpath.join(folder, option.value.partition("::")[0])
    return not files and diff.edits.roles.of(path) == "test" and path not in diff.head.tree


def _filters_old_tests(diff: ConfigurationDiff, option: Option, had: frozenset[Option]) -> bool:
    """False for a filter whose new terms leave out only tests that the change adds."""
    before = {term for name, value in had if name == option.name for term in value.split(" and ")}
    terms = set(option.value.split(" and "))
    words = [term.removeprefix("not ") for term in terms - before]
    if not all(re.fullmatch(r"not \w+", term) for term in terms):
        return True
    if option.name == "-m":
        marked = [diff.head.project.paths_mentioning([f"mark.{word}"], "python") for word in words]
        return not all(marked) or any(path in diff.base.tree for paths in marked for path in paths)
    left_out = [term.removeprefix("not ").lower() for term in terms & before]
    old = [
        path for path in diff.kept("", "python", tests=True) if not any(w in path.lower() for w in left_out)
    ]
    edits = [edit for edit in diff.edits.of("test") if edit.new]
    old += (edit.path for edit in edits if edit.old and edit.path not in diff.base.tree)  # moved

    def hold(paths: list[str], word: str) -> bool:
        # Besides names, `-k` matches marks and the ids of parameters.
        return any(word.lower() in f"{path} {diff.head.text(path)}".lower() for path in paths)

    added = [edit.path for edit in edits if not edit.old]
    return any(hold(old, word) or not hold(added, word) for word in words)


def _names(settings: Comparison) -> Iterator[Loosening]:
    for key, (kind, default) in _NAME_PATTERNS.items():
        old, new = (side.listed(key) or [default] for side in (settings.old, settings.new))
        if set(old) <= set(new):
            continue
        project = settings.diff.head.project
        lost = {
            path
            for path in settings.files
            if (module := project.module(posixpath.join(settings.folder, path)))
            and any(_named(n.value, old) and not _named(n.value, new) for n in module.nodes(kind))
        }
        if lost:
            yield settings.loss(key, "", f"no longer collects all of {some_of(lost)} through `{key}`")


def _named(name: str, patterns: list[str]) -> bool:
    return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in patterns)


def _warnings(settings: Comparison) -> Iterator[Loosening]:
    key = "filterwarnings"
    old, new = (items(side.get(key), r"\n") for side in (settings.old, settings.new))
    errors = [entry for entry in old if entry.startswith("error")]
    if "error" not in new and Option("-W", "error") not in _arguments(settings.new).strict:
        for entry in errors:
            if entry not in new:
                yield settings.loss(key, entry, f"no longer fails on warnings by `{entry}`", removed=True)
    # An exception that was spelt more narrowly, or for another category, is no new one.
    for entry in new if errors else ():
        is_new = not any(_covers(earlier, entry) for earlier in old if not earlier.startswith("error"))
        if is_new and not entry.startswith("error") and _concerns_own_code(settings.diff, entry):
            yield settings.loss(key, entry, f"now lets warnings pass by `{entry}`")


def _fields(entry: str) -> list[str]:
    """The message, category and module of a warnings filter."""
    return [field.strip() for field in [*entry.split(":"), "", "", ""][1:4]]


def _covers(wide: str, narrow: str) -> bool:
    return all(ours in ("", theirs) for ours, theirs in zip(_fields(wide), _fields(narrow), strict=True))


def _concerns_own_code(diff: ConfigurationDiff, entry: str) -> bool:
    """Return whether a warnings filter covers the project's own code, and not just a dependency's."""
    message, category, module = _fields(entry)
    if message and "." in category and re.search("Deprecat|Removed", category):
        return False  # a deprecation that the project announces, excused by its words
    if module or "." in category:
        package = re.split(r"\W", module or category)[0]
        return bool(diff.head.project.find_import("conftest.py", package)) if package else True
    phrase = max(re.split(r"[^\w ]+", message), key=len).strip()
    is_telling = " " in phrase or len(phrase) > 6
    paths = diff.head.project.paths_mentioning([phrase], "python") if is_telling else []
    return not phrase or any(diff.edits.roles.of(path) == "source" for path in paths)


PYTEST = Tool(
    "pytest",
    "python",
    {
        **dict.fromkeys(
            ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), section("pytest", always=True)
        ),
        "pyproject.toml": _in_pyproject,
        "tox.ini": section("pytest"),
        "setup.cfg": section("tool:pytest"),
    },
    _compare,
    runs_tests=True,
    always_used=True,
)
