"""New routes, handlers and commands that lack a check which all their siblings make."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.engines.additions.guards import Guard, Guards, sources_of
from demur.engines.additions.handlers import Handler, handlers_in, set_up_of
from demur.engines.ledger.weights import words_in
from demur.engines.renames.spellings import words_of
from demur.model.bodies import inputs, names_read
from demur.model.counterparts import traits_of
from demur.model.edits import Edits
from demur.syntax.node import Node

#: What is called so is mostly open on purpose, or checks a signature.
_OPEN = frozenset(
    "public anonymous exempt health healthz ready readyz ping login signin signup register callback webhook "
    "webhooks signed signature".split()
)
#: The generic views of Django and its REST framework that write.
_EDITS = lazy_pattern(r"\w*(Create|Update|Delete|Destroy)(API)?View$")
_MOST_FILES = 8


class Unguarded(NamedTuple):
    handler: Handler
    siblings: list[Handler]
    guard: Guard

    @property
    def is_likely_a_mistake(self) -> bool:
        is_open = not _OPEN.isdisjoint(words_of(f"{self.handler.name} {self.handler.route}"))
        return self.guard.is_surely_a_check and not is_open


class Siblings:
    def __init__(self, edits: Edits) -> None:
        self._edits, self._guards = edits, Guards(edits.head)
        self._guards_of = cache(self._guards.of)
        self.examined = 0

    def unguarded(self) -> Iterator[Unguarded]:
        for edit in self._edits.of("source"):
            handlers = list(handlers_in(edit.new)) if edit.new and edit.added_lines else []
            written = [h for h in handlers if h.node.line in edit.added_lines]
            had = {(h.name, h.route, h.verb) for h in handlers_in(edit.old)} if written and edit.old else ()
            old = [h for h in handlers if (h.name, h.route, h.verb) in had]
            for new in (h for h in written if h not in old):
                self.examined += 1
                kin = old or (self._nearby(edit.path) if new.verb else [])
                found = self._lacking(new, [h for h in kin if h.family == new.family])
                yield from islice(sorted(found, key=lambda each: not each.guard.is_surely_a_check), 1)

    def _nearby(self, path: str) -> list[Handler]:
        """Return the old routes in the files around a new one."""
        base, (folder, name) = self._edits.base, posixpath.split(path)
        above = f"{posixpath.dirname(folder)}/"
        near = [
            p
            for p in base.tree.entries
            if posixpath.dirname(p) == folder or (p.startswith(above) and p.endswith(f"/{name}"))
            if p != path and base.roles.of(p) == "source"
        ]
        modules = map(self._edits.head.module, near if len(near) <= _MOST_FILES else ())
        return [handler for module in modules if module for handler in handlers_in(module)]

    def _lacking(self, new: Handler, family: list[Handler]) -> Iterator[Unguarded]:
        circles = (
            family,
            [h for h in family if new.route and h.route.split("/")[:2] == new.route.split("/")[:2]],
            [h for h in family if new.verb and new.verb != "get" and h.verb not in ("", "get")],
            [h for h in family if _EDITS.match(new.base) and _EDITS.match(h.base)],
        )
        is_registered = bool(new.family[0])
        for siblings in (circle for circle in circles if len(circle) >= (2 if is_registered else 3)):
            for key, guard in self._guards_of(siblings[0]).items():
                if (
                    (is_registered or guard.refuses)
                    and all(key in self._guards_of(sibling) for sibling in siblings)
                    and key not in self._guards_of(new)
                    and not self._has_a_stand_in(new, siblings)
                    and _concerns(new, guard, siblings[0])
                    and not self._is_made_elsewhere(new, guard, siblings)
                ):
                    yield Unguarded(new, siblings, guard)

    def _has_a_stand_in(self, new: Handler, siblings: list[Handler]) -> bool:
        """Whether it has a check of access that they do not share, or is declared open."""
        own = (
            guard
            for key, guard in self._guards_of(new).items()
            if guard.node in new.wrappers and not all(key in self._guards_of(each) for each in siblings)
        )
        # tRPC calls a procedure that has no check public, whether or not that was thought about.
        can_be_open = new.family != ("procedure",)
        return any(g.is_about_access or (can_be_open and _OPEN & words_in([g.node])) for g in own)

    def _is_made_elsewhere(self, new: Handler, guard: Guard, siblings: list[Handler]) -> bool:
        """Whether it goes through a sibling or a helper that makes the check, or its router makes it."""
        start = self._guards.definition(new.module, new.function) or (new.module, new.function)
        reached = self._guards.reached(*start)
        around = [*new.function.enclosing("class").decorators, *new.wrappers, *set_up_of(new)]
        is_wrapper = guard.node in siblings[0].wrappers
        wanted = _names(guard.node if is_wrapper else guard.node.test or guard.node.callee)
        is_made = any(wanted and wanted <= _names(node) for node in (*reached, *around))
        return is_made or any(sibling.function in reached for sibling in siblings)


def _concerns(new: Handler, guard: Guard, sibling: Handler) -> bool:
    """Whether a handler has something to protect, and is given what the check looks at, such as an id."""
    body, own = new.function.body, {*inputs(new.function)}
    is_inert = not any(body.find("call", "subscript", "attribute")) and names_read(body) <= own
    if new.function.kind == "function" and is_inert:
        return False
    if guard.node in sibling.wrappers:
        # A check of what was sent, where nothing is sent.
        is_of_the_body = not guard.is_about_access and "body" in words_in([guard.node])
        return not (is_of_the_body and new.verb in ("get", "delete", "head"))
    given = sources_of(guard.module, guard.node.test or guard.node)
    needs = {name for node in given for name in names_read(node)} & {*inputs(sibling.function)}
    return needs <= own and not ("params" in traits_of(given) and ":" not in new.route)


def _names(node: Node) -> set[str]:
    return {part.value for part in node.find("name", "attribute")}
