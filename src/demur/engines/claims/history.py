"""Which commit last changed or removed a piece of code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from demur.change.git import RawEdit, Repository
from demur.change.tree import Entry
from demur.core.roles import language_of
from demur.engines.claims import targets
from demur.engines.claims.model import NamedCode
from demur.model.codebase import Codebase, Target
from demur.syntax.module import MAX_BYTES, Module, qualified_name

MOST_COMMITS = 2000
_MOST_BLOBS = 5000


class History:
    def __init__(self, repository: Repository, code: Codebase) -> None:
        self._repository, self._code = repository, code
        self._head = repository.find_commit("HEAD")

    @cached_property
    def _edits(self) -> list[RawEdit]:
        return self._repository.recent_edits(self._head, MOST_COMMITS) if self._head else []

    def of_present(self, target: Target) -> NamedCode:
        parts = (
            [*target.owner.name.split("."), target.word]
            if target.owner
            else [target.word] * bool(target.node)
        )
        found = NamedCode(target.name, True, target.path, target.node.line or None, "", "")
        committed = self._repository.tree(self._head).entries.get(target.path) if self._head else None
        if _shapes(self._code.module(target.path), parts) != self._shapes(target.path, committed, parts):
            return found._replace(subject="changed in the work tree")
        for edit in (edit for edit in self._edits if edit.path == target.path):
            if self._shapes(edit.path, edit.before, parts) != self._shapes(edit.path, edit.after, parts):
                return found._replace(commit=edit.commit, subject=edit.subject)
        return self._from_the_start(found)

    def _from_the_start(self, found: NamedCode) -> NamedCode:
        repository = self._repository
        commit = self._head
        for _ in range(MOST_COMMITS):
            parents = repository.commit(commit).parents if commit else ()
            if commit and not parents:
                return found._replace(
                    commit=commit, subject=repository.messages(None, commit, 1)[0].split("\n")[0]
                )
            if not parents or not repository.has_commit(parents[0]):
                break
            commit = parents[0]
        return found._replace(subject="unchanged in the history that was read")

    def of_missing(self, name: str) -> NamedCode | None:
        """None if no commit that was read had it."""
        file, parts = targets.split(name)
        owners, rest = targets.nearest_owner(self._code, name)
        if len(owners) == 1:
            name = ".".join([owners[0].name, *rest])
        for edit in self._with_uncommitted():
            if file and not f"/{edit.path}".endswith(f"/{file}"):
                continue
            modules = self._code.module_name(edit.path).split(".")
            skip = max(n for n in range(len(parts) + 1) if n == 0 or modules[-n:] == parts[:n])
            inner = parts[skip:]
            if self._shapes(edit.path, edit.before, inner) and not self._shapes(edit.path, edit.after, inner):
                return NamedCode(name, False, edit.path, None, edit.commit, edit.subject)
        return None

    def _with_uncommitted(self) -> Iterator[RawEdit]:
        now = self._code.project.tree.entries
        committed = self._repository.tree(self._head).entries if self._head else {}
        for path, entry in committed.items():
            if language_of(path) and now.get(path) != entry:
                yield RawEdit("", "removed in the work tree", path, entry, None)
        yield from [edit for edit in self._edits if edit.before and language_of(edit.path)][:_MOST_BLOBS]

    def _shapes(self, path: str, entry: Entry | None, parts: list[str]) -> list[int]:
        if entry is None or not entry.is_file:
            return []
        data = self._repository.read_object(entry.oid, path)
        if len(data) > MAX_BYTES or (
            parts and not re.search(rb"\b%b\b" % re.escape(parts[-1].lstrip("#").encode()), data)
        ):
            return []
        return _shapes(Module(path, data), parts)


def _shapes(module: Module, parts: list[str]) -> list[int]:
    """The code of each definition or assignment whose name ends in these parts."""
    if not parts:
        return [module.root.shape]
    named = [(definition.name.split("."), definition.node) for definition in module.definitions]
    for node in module.nodes("assign"):
        is_field = node.target.source.dotted in ("self", "this", "cls")
        if is_field or (node.target.kind == "name" and not node.enclosing("function")):
            named.append(([*qualified_name(node.enclosing("class")).split("."), node.target.value], node))
    return [node.shape for name, node in named if name[-len(parts) :] == parts]
