"""Finds a program's own code under names that suggest something else, such as `vendor`, `specs` or `docs`."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from demur.change.tree import Tree
from demur.core.patterns import lazy_pattern
from demur.core.roles import Role, guess_role, language_of
from demur.model.documents import Documents
from demur.model.import_graph import ImportGraph
from demur.model.imports import Import, imports_of
from demur.model.project import Project
from demur.model.project_layout import Layout, Runner, folders_above
from demur.syntax.module import MAX_BYTES

NAMED_FOR_TESTS = lazy_pattern(r"test|e2e|cypress")
#: No project gives its own code one of these names.
_RESERVED = lazy_pattern(r"node_modules|site-packages|_vendor|_?vendored|__\w+__|\..*")
_SHOWN_TO_USERS = lazy_pattern(r"examples?|demos?|samples|docs_src|template-.*")
#: Files that come with a copy of another project, and lines that stand at the top of its code.
_PAPERS = lazy_pattern(
    r"(LICEN[CS]E|COPYING|NOTICE)[^/]*$|/license(\.md|\.txt)?$|vendor\.txt$|-info/|\.min\.js$"
    r"|(vendor|party)/.+/(package\.json|pyproject\.toml|PKG-INFO)$"
)
_NOTICE = lazy_pattern(
    rb"(?im)(copyright|@license|SPDX-License|\b(vendored|copied) from|^__version__ =)[^\r\n]*"
)
_NOTICE_BYTES = 2000
#: How many files are looked into for one question.
_MOST_FILES = 40


class FileRole(NamedTuple):
    role: Role
    #: What says so, such as a settings file or an import. Empty if only the path does.
    reason: str = ""


class OwnCode:
    """One tree's evidence. A folder is examined once, and only if the role of a file in it is asked."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._project = Project(tree)
        self._graph = ImportGraph(self._project)
        self.layout = Layout(Documents(self._project, "base"))
        self._own_in = cache(self._find_own)
        self._is_test_folder = cache(self._holds_mostly_tests)

    def text(self, path: str) -> bytes:
        """Empty for what is missing, too large or no regular file."""
        entry = self.tree.entries.get(path)
        return self.tree.read(path) if entry and entry.is_file and self.tree.size(path) <= MAX_BYTES else b""

    def by_folder(self, path: str) -> FileRole:
        """The role that a path suggests, once the names of the program's own folders are set aside."""
        if (guess := guess_role(path)) in ("source", "other"):
            return FileRole(guess)
        folder = plain = reason = ""
        for name in path.split("/")[:-1]:
            folder += f"{name}/"
            if (suggested := guess_role(f"{plain}{name}/code.py")) != "source":
                own = self._own_in(folder, suggested) if language_of(path) or guess != "docs" else {}
                if not (found := own.get(folder) or own.get(path)):
                    break
                name, reason = "own", found
            plain += f"{name}/"
        else:
            return FileRole(guess_role(plain + posixpath.basename(path)), reason)
        return FileRole(guess_role(f"{plain}{name}/{path.removeprefix(folder)}"), reason)

    def as_part_of_the_program(self, path: str) -> FileRole | None:
        """The role of a file that packaging names or source imports."""
        reason = self.layout.shipped(path).get(path) or self._imports_into(path).get(path)
        return FileRole("source", reason) if reason else None

    def is_imported(self, path: str) -> bool:
        return path in self._imports_into(path)

    def only_serves_tests(self, path: str, runner: Runner) -> bool:
        """Whether a file lies in one of the runner's test folders that is not also a package of source."""
        folder = next((f"{each}/" for each in runner.test_folders if path.startswith(f"{each}/")), "")
        stem = posixpath.basename(path)
        has_own_test = posixpath.join(posixpath.dirname(path), f"test_{stem}") in self.tree
        return bool(folder) and not has_own_test and self._is_test_folder(folder)

    def _holds_mostly_tests(self, folder: str) -> bool:
        code = [p for p in self._below(folder) if language_of(p) and not p.endswith("__init__.py")]
        runner = self.layout.runner(f"{folder}code.py")
        is_selective = runner is not None and not runner.collects_every_file
        tests = [
            p for p in code if guess_role(p) == "test" or (is_selective and runner and runner.collects(p))
        ]
        return (
            2 * len(tests) >= len(code)
            and folder[:-1] not in self.layout.shipped(folder)
            and bool(self._import_of_source(folder, tests))
            and not self._imports_into(folder)
        )

    def _find_own(self, folder: str, suggested: Role) -> dict[str, str]:
        """The reason for each file of a folder that is source. The folder itself stands for all of them."""
        parent, name = posixpath.split(folder[:-1])
        paths = [] if _RESERVED.fullmatch(name) else self._below(folder)
        code = [path for path in paths if language_of(path)]
        has_tests = any(guess_role(posixpath.basename(path)) == "test" for path in code)
        is_for_tests = bool(NAMED_FOR_TESTS.search(name))
        if not code or (has_tests and is_for_tests):
            return {}
        if suggested == "vendored" and any(map(_PAPERS.search, paths)):
            return {}
        if suggested == "vendored" and (reason := self._import_of_source(folder, code)):
            return {folder: reason}
        if suggested == "vendored" and ("party" in name or self._has_foreign_notice(folder, code)):
            return {}
        shipped = self.layout.shipped(folder)
        may_be_whole = not (has_tests and suggested == "test-support")
        # npm's `files` ships examples and docs to be read, where a Python package is there to be imported.
        packaging = shipped.get(folder[:-1], "")
        if may_be_whole and packaging and not (suggested == "example" and packaging.endswith(".json")):
            return {folder: packaging}
        may_be_whole &= not is_for_tests and not _SHOWN_TO_USERS.fullmatch(name)
        if may_be_whole and all(f"{each}/__init__.py" in self.tree for each in (parent, folder[:-1])):
            return {folder: f"its place in the package {parent}"}
        own = {path: shipped[path] for path in code if path in shipped} | self._imports_into(folder)
        if own and may_be_whole and suggested in ("vendored", "test-support"):
            return {folder: next(iter(own.values()))}
        reached = list(own)
        for importer in reached:
            for path in self._imported_by(importer):
                if path.startswith(folder) and path not in own:
                    own[path] = f"its import by {importer}"
                    reached.append(path)
        return own

    def _imports_into(self, place: str) -> dict[str, str]:
        """The files in a folder, or the one file, that source elsewhere imports, each with the reason."""
        name = posixpath.basename(place[:-1] if place.endswith("/") else posixpath.splitext(place)[0])
        word = re.escape(name.encode(errors="replace"))
        in_an_import = re.compile(
            rb"(?m)^[ \t]*(?:(?:from|import) [\w., ]*)?\b%b(?:\b[\w., ]*import|[\w.]*(?: as \w+)?(?:,|\r?$))"
            rb"|(?:from|import|require)[ (]*[\"'][^\"'\n]*\b%b[./\"']" % (word, word)
        )
        importers = (
            path
            for path in self._project.paths_mentioning([name])
            if self._is_source_outside(place, path)
            and any(map(in_an_import.search, _lines_with(name, self.text(path))))
        )
        return {
            path: f"its import by {importer}"
            for importer in islice(importers, _MOST_FILES)
            for path in self._imported_by(importer)
            if path.startswith(place)
        }

    def _import_of_source(self, folder: str, code: Iterable[str]) -> str:
        """Words for the first import, by one of these files, of source outside their folder."""
        found = (
            f"the import of {path} by {importer}"
            for importer in islice(code, _MOST_FILES)
            for path in self._imported_by(importer)
            if self._is_source_outside(folder, path)
            and path[: -len("__init__.py")] not in folders_above(folder)
        )
        return next(found, "")

    def _has_foreign_notice(self, folder: str, code: Iterable[str]) -> bool:
        """Whether a file starts with a copyright or a version that the project's source does not share."""
        notices = (_NOTICE.search(self.text(path)[:_NOTICE_BYTES]) for path in islice(code, _MOST_FILES))
        return any(
            not any(
                self._is_source_outside(folder, path) for path in self._project.paths_mentioning([notice])
            )
            for notice in {found[0].decode(errors="replace") for found in notices if found}
        )

    def _is_source_outside(self, place: str, path: str) -> bool:
        return not path.startswith(place) and guess_role(path) == "source" and ".stories." not in path

    def _imported_by(self, importer: str) -> Iterator[str]:
        if module := self._project.module(importer):
            passed_on = [Import(s.value, "*", "", s, s) for s in module.nodes("export") if s.value]
            for entry in imports_of(module) + passed_on:
                yield from self._graph.loaded_by(importer, entry)

    def _below(self, folder: str) -> list[str]:
        paths = self._sorted_paths
        return paths[bisect_left(paths, folder) : bisect_left(paths, folder[:-1] + "0")]  # "0" follows "/"

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.tree.entries)


def _lines_with(word: str, text: bytes) -> Iterator[bytes]:
    needle = word.encode(errors="replace")
    return (line for line in text.split(b"\n") if needle in line)
