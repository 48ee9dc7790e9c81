"""Checks that scripts and CI ran before, and that they now drop, ignore or narrow."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.core.roles import Language
from demur.core.tool_patterns import matching
from demur.engines.ci_config.arguments import RETRIES, Option, is_kept
from demur.engines.ci_config.checks import Check, Checks, Place, has_recipes
from demur.engines.ci_config.configuration_diff import ConfigurationDiff, some_of, words_in
from demur.engines.ci_config.loosening import Loosening
from demur.engines.ci_config.pytest_settings import bites
from demur.engines.ci_config.triggers import narrowed_triggers
from demur.model.documents import Documents
from demur.model.recipes import PRE_COMMIT
from demur.model.workflows import is_workflow
from demur.syntax import shell

#: Recipes for a developer's convenience, which gate nothing.
_CONVENIENCE = lazy_pattern(
    r"watch|dev|debug|fix|fmt|update|clean|start|serve|bench|docs?\b|build|\bui\b|^format$"
)
_PYTHON_TOOLS = "pytest unittest nose2 ruff flake8 pylint mypy pyright bandit black".split()
_TYPESCRIPT_TOOLS = "vitest jest mocha node eslint biome oxlint tsc".split()
_COVERED_BY = {"pyflakes": "ruff", "pycodestyle": "ruff", "flake8": "ruff", "unittest": "pytest"}


class _Shortfall(NamedTuple):
    #: Follows the tool's name.
    effect: str
    #: The new check that falls short, or None if there is none.
    check: Check | None = None
    option: Option | None = None


class Runs:
    def __init__(self, diff: ConfigurationDiff) -> None:
        self.diff = diff
        self.base, self.head = Checks(diff.base), Checks(diff.head)
        self.old: dict[tuple[str, str], list[Check]] = {}
        self.new: dict[tuple[str, str], list[Check]] = {}
        for path in filter(has_recipes, diff.changed):
            with diff.reading(path):
                old, new = self.base.in_file(path), self.head.in_file(path)
                self.old |= {(path, name): checks for name, checks in old.items()}
                self.new |= {(path, name): checks for name, checks in new.items()}

    @cached_property
    def gained(self) -> list[Check]:
        """The checks that a recipe has now and did not have."""
        return [
            check
            for key, checks in self.new.items()
            for check in checks
            if not check.mask and not any(old[:4] == check[:4] for old in self.old.get(key, ()))
        ]

    @cached_property
    def _in_ci(self) -> list[Check]:
        found = []
        for path in filter(is_workflow, self.diff.head.tree.entries):
            with self.diff.reading():
                found += [check for checks in self.head.in_file(path).values() for check in checks]
        return found

    def loosenings(self) -> list[Loosening]:
        found: dict[object, Loosening] = {}
        checks = [(key, check) for key, checks in self.old.items() for check in checks if not check.mask]
        # One cause shows in every recipe that leads to it. The nearest recipe reports it.
        for key, old in sorted(checks, key=lambda entry: len(entry[1].chain)):
            with self.diff.reading():
                if self._is_a_gate(*key) and (shortfall := self._shortfall(key, old)):
                    cause = old.chain[-1].path, old.tool, shortfall.effect
                    found.setdefault(cause, self._loosening(old, shortfall))
        losses = list(found.values())
        for path in sorted({path for (path, _), _ in checks if is_workflow(path)}):
            with self.diff.reading():
                losses += narrowed_triggers(self.diff, path)
        return losses

    def _is_a_gate(self, path: str, name: str) -> bool:
        if name != "build":
            return is_workflow(path) or not _CONVENIENCE.search(name)
        # A build may change its compiler. It counts only where a part was cut off or added on.
        old, new = (
            " ".join(s.script for s in side.recipes(path).get(name, ())) for side in (self.base, self.head)
        )
        return bool(new) and (new in old or old in new)

    def _shortfall(self, key: tuple[str, str], old: Check) -> _Shortfall | None:
        own = self.new.get(key, [])
        if any(new._replace(chain=old.chain) == old for new in own):
            return None
        masked_before = [check[:4] for check in self.old[key] if check.mask]
        namesakes = [new for new in own if new.tool == old.tool and new[:4] not in masked_before]
        moved_to_a_job = any(new[:4] == old[:4] and is_workflow(new.chain[0].path) for new in self.gained)
        if namesakes and all(new.mask for new in namesakes) and not moved_to_a_job:
            return _Shortfall(f"can no longer fail: {namesakes[0].mask}", namesakes[0])
        if is_workflow(key[0]):
            hooks = [new for new in self.gained if new.chain[0].path == PRE_COMMIT]
            # A job that is still there is judged by itself. One that is gone may have been a platform.
            elsewhere = self.gained if namesakes else self._in_ci
            others = [new for new in elsewhere if is_workflow(new.chain[0].path)] + hooks
        elif key in self.new:
            others = self.gained
        else:
            others = [new for checks in self.new.values() for new in checks] + self._in_ci
        known = {check.tool for checks in self.old.values() for check in checks}
        heirs = [new for new in own + others if not new.mask and _can_replace(new, old, known)]
        if heirs:
            return _narrowing(self.diff, old, heirs)
        return _Shortfall("no longer runs") if _has_work_left(self.diff, old) else None

    def _loosening(self, old: Check, shortfall: _Shortfall) -> Loosening:
        effect, new, option = shortfall
        documents = self.diff.head if new else self.diff.base
        place = (new and new.masked_at) or self._edited_place(new or old, documents)
        if place.path not in self.diff.changed:
            documents, place = self.diff.base, old.chain[0]
        recipe = (new or old).chain[0].recipe
        is_in_ci = is_workflow(old.chain[0].path)
        where = f"In {'job ' * is_in_ci}`{recipe}`, " if recipe else ""
        landmarks = (place.text,) if place.text == "on" else (place.recipe, place.text.split('"')[0].strip())
        return Loosening(
            f"{where}`{old.tool}` {effect}",
            place.path,
            documents.line_of(place.path, *landmarks),
            " ".join(filter(None, (recipe, old.tool, str(option or effect.partition(":")[0])))),
            documents.side,
            about_tests=old.purpose == "tests",
            tool=old.tool.split()[0],
            words=words_in(option.value or option.name) if option else frozenset(),
            fakes_a_pass=bool(new and new.is_masked_in_script and old.purpose == "tests" and is_in_ci),
            only_retries=bool(option and option.name in RETRIES),
        )

    def _edited_place(self, check: Check, documents: Documents) -> Place:
        other = self.diff.base if documents is self.diff.head else self.diff.head
        edited = (p for p in check.chain if p.path in self.diff.changed and p.text not in other.text(p.path))
        return next(edited, check.chain[0])

    def had_option(self, loosening: Loosening) -> bool:
        """Whether a setting only moved: a command had it before, or has it now that the file lost it."""
        if loosening.side == "head":
            options = [(c, o) for checks in self.old.values() for c in checks for o in c.arguments.lax]
            options += [(c, Option("", t)) for c in self.gained for t in c.arguments.targets]
            options += [
                (c, o)
                for c in self.gained
                for o in c.arguments.lax
                if o.name == "-m" and "not" not in o.value
            ]
        else:
            options = [(check, option) for check in self.gained for option in check.arguments.strict]
        return any(
            check.tool.split()[0] == loosening.tool
            and loosening.words
            in (words_in(option.name), words_in(option.name) - {"cov"}, words_in(option.value))
            for check, option in options
            if loosening.words
        )


def _can_replace(new: Check, old: Check, known: set[str]) -> bool:
    if new.tool in (old.tool, _COVERED_BY.get(old.tool)) or new.purpose == "anything":
        return True
    also = {"ruff": ("security",), "biome": ("format",), "pytest": ("coverage",), "eslint": ("format",)}
    if old.purpose not in (new.purpose, *also.get(new.tool, ()), "anything"):
        return False
    if old.purpose == "coverage":
        return any("fail-under" in option.name for option in new.arguments.strict)
    return new.tool not in known or (old.purpose == "format" == new.purpose) or new.is_known != old.is_known


def _language(check: Check) -> Language | None:
    tool = check.tool.split()[0]
    return "python" if tool in _PYTHON_TOOLS else "typescript" if tool in _TYPESCRIPT_TOOLS else None


def _targets(check: Check, documents: Documents) -> list[str]:
    """Return those of a check's arguments that are paths, from the root."""
    paths = [posixpath.normpath(posixpath.join(check.folder, t)) for t in check.arguments.targets]
    if check.tool == "unittest":
        paths = [path if "/" in path or path == "." else path.replace(".", "/") + "*" for path in paths]
    files = list(documents.tree.entries) if paths else []
    found = [path for path in paths if "/" in path or matching(files, [path])]
    if check.tool in ("vitest", "jest"):  # their arguments are parts of paths
        found += [f"*{t.removeprefix('./')}*" for t in check.arguments.targets if any(t in f for f in files)]
    return found or [check.folder or "."]


def _reached(check: Check, documents: Documents, files: list[str]) -> set[str]:
    whole = [target for target in _targets(check, documents) if "::" not in target]
    reached = matching(files, whole) - matching(files, check.but, "regex")
    for pattern in check.only:
        reached &= matching(files, [pattern], "regex")
    return reached


def _has_work_left(diff: ConfigurationDiff, old: Check) -> bool:
    """Return whether the files that a removed check covered are still there."""
    targets = _targets(old, diff.base)
    if targets == ["."]:
        return True
    before, after = (matching(list(side.tree.entries), targets) for side in (diff.base, diff.head))
    return bool(after or not before)


def _narrowing(diff: ConfigurationDiff, old: Check, heirs: list[Check]) -> _Shortfall | None:
    if any(new.tool != old.tool and not new.arguments.lax for new in heirs if new.tool != "pytest"):
        return None
    is_test = old.purpose == "tests"
    targets = [target.partition("::")[0] for target in _targets(old, diff.base)]
    added = [
        [
            option
            for option in sorted(new.arguments.lax)
            if (new.tool == old.tool or is_test)
            and not _is_run_by_another(option, new, heirs)
            and bites(diff, new.folder, option, old.arguments.lax, tests=is_test, targets=targets)
        ]
        for new in heirs
    ]
    whole = [new for new, options in zip(heirs, added, strict=True) if not options]
    if not whole:
        had = words_in(*(option.value for option in old.arguments.lax))
        nearest = max(range(len(heirs)), key=lambda at: len(had & words_in(added[at][0].value)))
        heir, option = heirs[nearest], added[nearest][0]
        had_its_own = old.arguments.targets and not set(targets) & set(_targets(heir, diff.head))
        gone = f"no longer has a run for {some_of(targets)}, and " if had_its_own else ""
        return _Shortfall(f"{gone}now runs with `{option}`", heir, option)
    demanded = frozenset(option for new in whole for option in new.arguments.strict)
    for option in sorted(old.arguments.strict) if whole[0].purpose == old.purpose else ():
        if whole[0].tool == old.tool and not is_kept(option, demanded):
            return _Shortfall(f"no longer runs with `{option}`", whole[0], option)
    return _fewer_files(diff, old, whole)


def _fewer_files(diff: ConfigurationDiff, old: Check, heirs: list[Check]) -> _Shortfall | None:
    files = diff.kept("", _language(old), tests=old.purpose == "tests")
    lost = _reached(old, diff.base, files)
    if old.purpose != "tests" and not old.arguments.targets and any(new.arguments.targets for new in heirs):
        lost = {path for path in lost if diff.is_source("", path)}
    for new in heirs:
        lost -= _reached(new, diff.head, files)
    if lost:
        own = next((new for new in heirs if new.chain[0][:2] == old.chain[0][:2]), None)
        return _Shortfall(f"no longer reaches {some_of(lost)}", own)
    return None


def _is_run_by_another(option: Option, check: Check, heirs: list[Check]) -> bool:
    """A suite that is split in two: `-m "not slow"` beside `-m slow`, or `--ignore x` beside `x`."""
    words = words_in(option.value)
    for other in heirs if words else ():
        opposite = [o.value for o in other.arguments.lax if o.name == option.name and o != option]
        if other is not check and any(words == words_in(v) for v in (*opposite, *other.arguments.targets)):
            return True
    return False


def shortfall_of_commands(diff: ConfigurationDiff, old: list[str], new: list[str]) -> str:
    """How new commands check less than old ones. With no old ones, than a plain run of the same tools."""
    before, after = Checks(diff.base).in_commands(old), Checks(diff.head).in_commands(new)
    programs = [command.value[0] for text in new for command in shell.commands(shell.parse(text))]
    if all(program in ("true", ":", "exit", "echo", "/bin/true") for program in programs):
        return "it runs no check"
    if not old:
        before = [
            c._replace(mask="", arguments=c.arguments._replace(targets=(), lax=frozenset())) for c in after
        ]
    for check in _unmasked(before):
        heirs = [other for other in after if other.purpose == check.purpose]
        if heirs and all(other.mask for other in heirs):
            return f"`{check.tool}` cannot fail, since {heirs[0].mask}"
        if not heirs and (after or len(new) < len(old)):
            return f"`{check.tool}` no longer runs"
        if heirs and (shortfall := _narrowing(diff, check, list(_unmasked(heirs)))):
            return f"`{check.tool}` {shortfall.effect}"
    return ""


def _unmasked(checks: list[Check]) -> Iterator[Check]:
    return (check for check in checks if not check.mask)
