"""The changed files as code, old beside new."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

from demur.change.model import Change, FileChange
from demur.core.lines import matching_lines
from demur.core.roles import Role, language_of
from demur.model.pairing import Pairing
from demur.model.project import Project
from demur.model.roles import Roles
from demur.syntax.module import Definition, Module
from demur.syntax.node import Node

T = TypeVar("T")
#: Code that the project keeps and runs, as opposed to fixtures and vendored copies.
OWN_CODE: tuple[Role, ...] = ("source", "test", "test-support", "tooling", "example", "generated")

_LINES_OF_A_SMALL_CHANGE = 100


class DefinitionPair(NamedTuple):
    """A definition on both sides, by its qualified name. None where it was added or removed."""

    old: Definition | None
    new: Definition | None


class Edit:
    """One changed file of code. `old` is None for a new file, and `new` for a deleted one."""

    def __init__(self, path: str, role: Role, old: Module | None, new: Module | None) -> None:
        self.path = path
        # A test file that is renamed to something other than code is as good as deleted.
        self.role: Role = "test" if old and not new and old.role == "test" else role
        self.old = old
        self.new = new

    @cached_property
    def kept_lines(self) -> dict[int, int]:
        """The old number of each new line that was there before, indentation aside."""
        old, new = ([line.strip() for line in side.lines] if side else [] for side in (self.old, self.new))
        return matching_lines(old, new)

    @cached_property
    def added_lines(self) -> set[int]:
        return set(range(1, len(self.new.lines) + 1)) - self.kept_lines.keys() if self.new else set()

    @cached_property
    def removed_lines(self) -> set[int]:
        return set(range(1, len(self.old.lines) + 1)) - set(self.kept_lines.values()) if self.old else set()

    def touches(self, node: Node) -> bool:
        """Whether one of a new node's lines was added or edited."""
        return not self.added_lines.isdisjoint(range(node.line, node.end_line + 1))

    @cached_property
    def pairs(self) -> list[DefinitionPair]:
        """The file's definitions, each beside its namesake. `Counterparts` also follows moves and renames."""
        old, new = (side.definitions if side else [] for side in (self.old, self.new))
        pairing = Pairing(old, new)
        # Namesakes, such as one for each platform, pair with an equal first and then in order.
        pairing.match(lambda definition: (_identity(definition), definition.node.shape))
        pairing.match(_identity)
        earlier = {after: before for before, after in pairing.successor.items()}
        removed = [DefinitionPair(before, None) for before in pairing.old]
        return [DefinitionPair(earlier.get(after), after) for after in new] + removed

    @property
    def added(self) -> list[Definition]:
        return [new for old, new in self.pairs if new and not old]

    @property
    def removed(self) -> list[Definition]:
        return [old for old, new in self.pairs if old and not new]

    @property
    def changed(self) -> list[tuple[Definition, Definition]]:
        return [(old, new) for old, new in self.pairs if old and new and old.node.shape != new.node.shape]


def _identity(definition: Definition) -> tuple[str, bool, bool]:
    flags = definition.node.flags
    return definition.name, "set" in flags, "signature" in flags


class Edits:
    def __init__(
        self,
        change: Change,
        files: Sequence[FileChange],
        renames: Sequence[str] = (),
        roles: Roles | None = None,
    ) -> None:
        self.roles = roles or Roles(change.base, change.head)
        self.base = Project(change.base, self.roles)
        self.head = self.base.with_tree(change.head)
        self.files = files
        #: What the change is said to rename, as `OLD=NEW`.
        self.renames = renames

    @cached_property
    def all(self) -> list[Edit]:
        """Every changed file of the project's own code, parsable or not."""
        own = (f for f in self.files if any(p and language_of(p) and self.roles.of(p) in OWN_CODE for p in f))
        sides = ((f.path, self.base.module(f.old_path), self.head.module(f.new_path)) for f in own)
        return [Edit(path, self.roles.of(path), old, new) for path, old, new in sides if old or new]

    def of(self, *roles: Role) -> list[Edit]:
        """The edits with these roles, or with any, that can be compared as trees.

        A file that no longer parses is left out: `syntax-error` speaks for it.
        """
        return [
            edit
            for edit in self.all
            if edit.role in (roles or OWN_CODE) and all(side.parsed for side in (edit.old, edit.new) if side)
        ]

    @cached_property
    def is_large(self) -> bool:
        """Whether so much source is written that a fallback or a cast in it is likely part of the design."""
        return sum(len(edit.added_lines) for edit in self.of("source")) > _LINES_OF_A_SMALL_CHANGE

    def gained(
        self, find: Callable[[Module], Iterable[tuple[Hashable, int, T]]], *roles: Role
    ) -> Iterator[tuple[Module, T]]:
        """What the change has more of than the base had. A thing that only moved is not gained.

        `find` gives (what makes two alike, line, the thing) for each one in a module.
        """
        entries = cache(lambda module: list(find(module)) if module else [])

        def has_more(edit: Edit) -> bool:
            now = Counter(key for key, _, _ in entries(edit.new))
            return bool(now and now - Counter(key for key, _, _ in entries(edit.old)))

        if not any(map(has_more, self.of(*roles))):
            return  # the usual case, in which few old files and none of other roles are searched
        had = Counter(key for edit in self.of() for key, _, _ in entries(edit.old))
        found = [(edit, edit.new, entry) for edit in self.of() if edit.new for entry in entries(edit.new)]
        # Old lines claim the old copies first, so that the new line is the one reported.
        for edit, module, (key, _, thing) in sorted(found, key=lambda f: f[2][1] in f[0].added_lines):
            had[key] -= 1
            if had[key] < 0 and edit.role in (roles or OWN_CODE):
                yield module, thing
