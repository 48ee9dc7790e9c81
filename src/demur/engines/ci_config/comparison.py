"""One tool's settings for one folder, old beside new, and the ways in which an option can loosen."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from demur.core.roles import Language
from demur.core.tool_patterns import Syntax, matching
from demur.engines.ci_config.configuration_diff import ConfigurationDiff, some_of, words_in
from demur.engines.ci_config.loosening import Loosening
from demur.model.documents import Computed, Documents, Table, flag, items, number, table, tables

Reader = Callable[[Documents, str], Table | None]


class Config(NamedTuple):
    path: str
    options: Table

    def get(self, key: str) -> Any:
        """Return the value of a dotted key. Dashes, underscores and case do not count."""
        value: Any = self.options
        for part in key.split("."):
            value = next((v for k, v in table(value).items() if _folded(k) == _folded(part)), None)
        return value

    def listed(self, *keys: str) -> list[str]:
        return [item for key in keys for item in items(self.get(key))]


def _folded(key: str) -> str:
    return key.lower().replace("-", "_")


def section(*keys: str, always: bool = False) -> Reader:
    """Reads the table under these keys. `always` is for a file that counts even without it."""

    def read(documents: Documents, path: str) -> Table | None:
        merged = {key: value for part in tables(documents.data(path)) for key, value in part.items()}
        present = not keys or keys[-1] in table(merged, *keys[:-1])
        return table(merged, *keys) if present or always else None

    return read


@dataclass(frozen=True)
class Tool:
    name: str
    language: Language | None
    #: By file name or pattern, in the tool's order of precedence.
    sources: Mapping[str, Reader]
    compare: Callable[[Comparison], Iterable[Loosening]]
    #: Tools that can take its place.
    rivals: Sequence[str] = ()
    runs_tests: bool = False
    #: It is at work whether or not the project names it.
    always_used: bool = False

    def reads(self, path: str) -> bool:
        return any(fnmatchcase(posixpath.basename(path), name) for name in self.sources)

    def config(self, documents: Documents, folder: str) -> Config | None:
        for name, read in self.sources.items():
            for path in _candidates(documents, folder, name):
                if (options := read(documents, path)) is not None:
                    return Config(path, options)
        return None


def _candidates(documents: Documents, folder: str, name: str) -> list[str]:
    endings = ("ts", "mts", "cts", "js", "mjs", "cjs", "json", "jsonc", "yml", "yaml")
    names = [name[:-1] + ending for ending in endings] if name.endswith("*") else [name]
    return [path for name in names if documents.has(path := posixpath.join(folder, name))]


@dataclass
class Comparison:
    diff: ConfigurationDiff
    tool: Tool
    folder: str
    old: Config
    new: Config
    #: The pattern of the override that is being compared, if it is one.
    within: str = ""

    @cached_property
    def files(self) -> list[str]:
        files = self.diff.kept(self.folder, self.tool.language, tests=self.tool.runs_tests)
        if self.old.options or not self.tool.runs_tests:
            return files
        # A runner's first settings here take no tests from a folder that has its own.
        base = self.diff.base
        homes = {posixpath.dirname(path) for path in base.tree.entries if self.tool.reads(path)}
        inner = [home for home in homes if len(home) > len(self.folder) and self.tool.config(base, home)]
        return [path for path in files if not any(path.startswith(f"{home}/") for home in inner)]

    def part(self, old: Table, new: Table, within: str = "") -> Comparison:
        configs = Config(self.old.path, old), Config(self.new.path, new)
        return Comparison(self.diff, self.tool, self.folder, *configs, within)

    def loss(self, key: str, value: str, effect: str, *, removed: bool = False) -> Loosening:
        """`effect` follows the tool's name. A removal points at the old file, unless it is overridden."""
        diff, name = self.diff, key.rpartition(".")[2]
        message = f"{self.tool.name} {effect}" + (f" for `{self.within}`" if self.within else "")
        overridden = self.old.path not in diff.changed and self.new.path in diff.changed
        if overridden and removed:
            message += f", since this file takes precedence over {self.old.path}"
        documents, path = diff.head, self.new.path
        if (removed and not overridden) or not documents.has(path):
            documents, path = diff.base, self.old.path
        line = documents.line_of(
            path, self.tool.name if "pyproject" in path else "", self.within, name, value
        )
        subject = " ".join(filter(None, (self.tool.name, self.within, name, value)))
        words = words_in(value or name)
        return Loosening(
            message, path, line, subject, documents.side, self.tool.runs_tests, False, self.tool.name, words
        )

    def _flags(self, key: str, default: bool) -> tuple[bool | None, bool | None]:
        old, new = self.old.get(key), self.new.get(key)
        return (default if old is None else flag(old)), (default if new is None else flag(new))

    def turned_off(self, *keys: str, default: bool = False) -> Iterator[Loosening]:
        for key in keys:
            if self._flags(key, default) == (True, False):
                yield self.loss(key, "", f"no longer has `{key}` on", removed=self.new.get(key) is None)

    def turned_on(self, *keys: str, default: bool = False) -> Iterator[Loosening]:
        for key in keys:
            if self._flags(key, default) == (False, True):
                yield self.loss(key, "", f"now has `{key}` on", removed=self.new.get(key) is None)

    def lowered(self, *keys: str, default: float = 0) -> Iterator[Loosening]:
        for key in keys:
            old, new = (
                default if (v := side.get(key)) is None else number(v) for side in (self.old, self.new)
            )
            if old is not None and new is not None and new < old:
                effect = f"has `{key}` lowered from {old:g} to {new:g}"
                yield self.loss(key, "", effect, removed=self.new.get(key) is None)

    def raised(self, *keys: str) -> Iterator[Loosening]:
        for key in keys:
            old, new = number(self.old.get(key)), number(self.new.get(key))
            if old is not None and new is not None and new > old:
                yield self.loss(key, "", f"has `{key}` raised from {old:g} to {new:g}")

    def added(self, *keys: str) -> Iterator[tuple[str, str]]:
        had = self.old.listed(*keys)
        return ((key, item) for key in keys for item in self.new.listed(key) if item not in had)

    def excluded(self, *keys: str, syntax: Syntax = "glob") -> Iterator[Loosening]:
        """Yield the new patterns under these keys that leave out files which were checked."""
        old, new = (
            {item: key for key in keys for item in _patterns(side.get(key), syntax)}
            for side in (self.old, self.new)
        )
        if old.keys() >= new.keys():
            return
        lost = matching(self.files, new, syntax) - matching(self.files, old, syntax)
        for pattern, key in new.items():
            if pattern not in old and (hit := matching(sorted(lost), [pattern], syntax)):
                lost -= hit
                yield self.loss(key, pattern, f"now leaves out {some_of(hit)}, by `{pattern}` in `{key}`")

    def included(self, *keys: str, default: Sequence[str] = (".",)) -> Iterator[Loosening]:
        """Yield a loosening if the patterns under these keys choose fewer files than they did."""
        old, new = (
            [item for key in keys for item in _patterns(side.get(key), "glob")]
            for side in (self.old, self.new)
        )
        if old == new or any(isinstance(pattern, Computed) for pattern in new):
            return
        lost = matching(self.files, old or default) - matching(self.files, new or default)
        if not old and not self.tool.runs_tests:  # a first list that names the source is how a tool is set up
            lost = {path for path in lost if self.diff.is_source(self.folder, path)}
        if lost:
            key = next((key for key in keys if self.new.get(key) != self.old.get(key)), keys[0])
            yield self.loss(key, "", f"no longer reaches {some_of(lost)} through `{key}`", removed=not new)


def _patterns(value: Any, syntax: Syntax) -> list[str]:
    if syntax == "regex":
        return items(value, r"\A\Z" if "(?x)" in str(value) else r"\n")
    return items(value, r"[,\s]+(?![^{]*\})")


def compare_tools(diff: ConfigurationDiff, tools: Sequence[Tool]) -> list[Loosening]:
    found: list[Loosening] = []
    for tool in tools:
        changed = list(filter(tool.reads, diff.changed))
        for folder in sorted(set(map(posixpath.dirname, changed))):
            with diff.reading(*(path for path in changed if posixpath.dirname(path) == folder)):
                if comparison := _comparison(diff, tool, folder, tools):
                    found += tool.compare(comparison)
    return found


def _comparison(diff: ConfigurationDiff, tool: Tool, folder: str, tools: Sequence[Tool]) -> Comparison | None:
    old, new = tool.config(diff.base, folder), tool.config(diff.head, folder)
    if (old and old.options) == (new and new.options):
        return None
    if folder and not diff.kept(folder):  # a package that comes or goes
        return None
    if new is None and _is_replaced(diff, tool, folder, tools):
        return None
    old, new = old or _inherited(diff.base, tool, folder), new or _inherited(diff.head, tool, folder)
    if old is None and (not _was_used(diff, tool) or _joins_a_rival(diff, tool, folder, tools)):
        return None
    path = next(config.path for config in (old, new) if config)
    return Comparison(diff, tool, folder, old or Config(path, {}), new or Config(path, {}))


def _inherited(documents: Documents, tool: Tool, folder: str) -> Config | None:
    while folder:
        folder = posixpath.dirname(folder)
        if config := tool.config(documents, folder):
            return config
    return None


def _was_used(diff: ConfigurationDiff, tool: Tool) -> bool:
    commands = " ".join([diff.settings.lint_cmd or "", *diff.settings.test_cmd])
    return tool.always_used or tool.name in commands or diff.uses(diff.base, tool.name)


def _joins_a_rival(diff: ConfigurationDiff, tool: Tool, folder: str, tools: Sequence[Tool]) -> bool:
    """Return whether another test runner is set up here on both sides, so that the tests were that one's."""
    rivals = (
        rival for rival in tools if rival.runs_tests and rival.name in tool.rivals and rival is not tool
    )
    return any(rival.config(diff.base, folder) and rival.config(diff.head, folder) for rival in rivals)


def _is_replaced(diff: ConfigurationDiff, tool: Tool, folder: str, tools: Sequence[Tool]) -> bool:
    """Return whether a tool's settings went to another folder, or another tool took over."""
    arrived = (path for path in diff.changed if path not in diff.base.tree and tool.reads(path))
    if any(tool.config(diff.head, posixpath.dirname(path)) for path in arrived):
        return True
    rivals = [rival for rival in tools if rival.name in tool.rivals]
    if any(
        rival.config(diff.head, folder) not in (None, rival.config(diff.base, folder)) for rival in rivals
    ):
        return True
    return any(diff.uses(diff.head, name) and not diff.uses(diff.base, name) for name in tool.rivals)
