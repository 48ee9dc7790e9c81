"""A finding's fingerprint, which ties a waiver to the code that it was given for."""

from __future__ import annotations

import hashlib
from functools import cache
from typing import NamedTuple

from demur.change.tree import Tree
from demur.core.findings import Finding
from demur.core.lines import matching_lines
from demur.core.settings_file import SETTINGS_FILES
from demur.core.text import decode
from demur.gate.context import Context
from demur.model.project import Project
from demur.syntax.module import MAX_BYTES

_HALF = 8
_COMMITS_SEARCHED = 1000


class _Passage(NamedTuple):
    """Some lines of a file, all without white space."""

    lines: tuple[str, ...]
    first: int
    last: int

    @property
    def text(self) -> str:
        return "".join(self.lines[self.first - 1 : self.last])


class Fingerprints:
    """The first half of one says what was found where. The second says how the change leaves that code."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._lines, self._matching = cache(_lines_of), cache(matching_lines)

    def with_waiver(self, finding: Finding, identity: str) -> tuple[str, str]:
        """Return the fingerprint, and the reason of a waiver that covers the finding, or ""."""
        waivers, (old, new) = self._context.settings.waivers, self._passages(finding)
        is_untouched = old.text == new.text
        # Findings about a whole changed file have only this, and so have the waivers that 0.1.0 stored.
        general = _digest(identity)[: 2 * _HALF]
        if general in waivers and not self._is_spent(general, finding.path, old, is_untouched):
            return general, waivers[general]
        if not (finding.line or is_untouched or finding.state or general in waivers):
            return general, ""
        mark = general[:_HALF] + _digest(new.text + finding.state)[:_HALF]
        # A spent waiver stays in the settings, so the same finding in a later change needs another name.
        while mark in waivers and (
            self._is_past(mark) if is_untouched else self._is_spent(mark, finding.path, old, False)
        ):
            mark = mark[:_HALF] + _digest(mark)[:_HALF]
        return mark, waivers.get(mark, "")

    def _passages(self, finding: Finding) -> tuple[_Passage, _Passage]:
        """Return the innermost function that holds a finding, or else its line or file, as it was and is."""
        context, path, is_old = self._context, finding.path, finding.side == "base"
        old_path, new_path = next((file for file in context.files if file[not is_old] == path), (path, path))
        old, new = self._lines(context.base.tree, old_path), self._lines(context.head.tree, new_path)
        if not (line := finding.line):
            return _Passage(old, 1, len(old)), _Passage(new, 1, len(new))
        spans = _functions(context.base if is_old else context.head, path)
        first, last = max((span for span in spans if span[0] <= line <= span[1]), default=(line, line))
        own = _Passage(old if is_old else new, first, last)
        if not is_old:
            return self._counterpart(own, old), own
        # An edit to the function next to it says nothing of this one.
        neighbours = {start for start, end in spans if end < first or start > last}
        kept, (_, first, last) = self._matching(old, new), self._counterpart(own, new)
        for start, end in _functions(context.head, new_path):
            if kept.get(start) in neighbours and start < first <= end:
                first = end + 1
        return own, _Passage(new, first, last)

    def _counterpart(self, passage: _Passage, lines: tuple[str, ...]) -> _Passage:
        """Return what stands, in another version of the file, between the lines around a passage."""
        kept = self._matching(lines, passage.lines).items()
        start = max((other for line, other in kept if line < passage.first), default=0)
        end = min((other for line, other in kept if line > passage.last), default=len(lines) + 1)
        return _Passage(lines, start + 1, end - 1)

    def _is_spent(self, fingerprint: str, path: str | None, old: _Passage, is_untouched: bool) -> bool:
        """Whether the code has changed on the base since the waiver was written, so that its change is in.

        Where the change leaves the finding's own code alone, the cause is in the files that it does edit.
        """
        change, mark = self._context.change, fingerprint.encode()
        if not (files := self._holders(fingerprint)):
            return False
        causes = {file.path for file in change.files if is_untouched} - {*SETTINGS_FILES}
        edits = change.history([*files, *causes, path or ""], _COMMITS_SEARCHED)
        commits = list(dict.fromkeys(edit.commit for edit in edits))
        written = [edit.commit for edit in edits if edit.path in files and mark not in (edit.before or b"")]
        since = commits[: commits.index(written[0]) + 1] if written else commits
        later = [(edit.path, edit.before) for edit in edits if edit.commit in since and edit.before]
        return any(
            name in causes or (name == path and self._counterpart(old, _lines(before)).text != old.text)
            for name, before in later
        )

    def _is_past(self, fingerprint: str) -> bool:
        """Whether the base has this waiver, other than as all that its last commit did."""
        change = self._context.change
        if not (files := self._holders(fingerprint)):
            return False
        last = change.history(change.base.entries, 1)
        return not last or any(e.path not in files or fingerprint.encode() in (e.before or b"") for e in last)

    def _holders(self, fingerprint: str) -> list[str]:
        base = self._context.change.base
        return [name for name in SETTINGS_FILES if name in base and fingerprint.encode() in base.read(name)]


def _functions(project: Project, path: str | None) -> list[tuple[int, int]]:
    module = project.module(path) if path else None
    functions = module.nodes("function") if module else ()
    return [
        (min(part.line for part in (node, *node.decorators.children)), node.end_line) for node in functions
    ]


def _lines_of(tree: Tree, path: str | None) -> tuple[str, ...]:
    if not path or path not in tree:
        return ()
    is_readable = tree.entries[path].is_file and tree.size(path) <= MAX_BYTES
    return _lines(tree.read(path)) if is_readable else (tree.entries[path].oid,)


def _lines(data: bytes) -> tuple[str, ...]:
    return tuple("".join(line.split()) for line in decode(data).split("\n"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
