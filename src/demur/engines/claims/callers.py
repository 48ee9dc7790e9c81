"""`only-called-from` and `only-referenced-in`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice

from demur.core import globs
from demur.engines.claims import targets
from demur.engines.claims.computed import computed_lookups
from demur.engines.claims.decorators import wrapper_of
from demur.engines.claims.implicit import implicit_callers
from demur.engines.claims.model import Claim, Result, decided
from demur.model.answers import Evidence
from demur.model.codebase import Codebase, Target, class_symbol, wrapping_decorators
from demur.model.members import is_receiver, is_stored
from demur.model.names import known_name
from demur.model.uses import Use, Uses, stands_called
from demur.syntax.module import qualified_name
from demur.syntax.node import EMPTY, Node

#: They call a function that they are given before they return, and do not keep it.
_CALL_AT_ONCE = {"functools.reduce", *(f"builtins.{name}" for name in "sorted min max map filter".split())}
_METHODS_THAT_CALL_AT_ONCE = set("sort reduce map filter forEach some every find findIndex flatMap".split())
_CONSUMERS = "list tuple set frozenset dict sorted sum min max any all next".split()
_ONLY_LOOK = ("isinstance", "issubclass", "hasattr", "callable", "repr", "id")
_STILL_THE_FUNCTION = ("__call__", "__func__", "__get__", "__wrapped__")
_MOST_ALIASES = 4


class Calls:
    """The calls of a target, through every alias of it."""

    def __init__(self, code: Codebase, target: Target, *, with_tests: bool) -> None:
        self.code, self.target, self.with_tests = code, target, with_tests
        self.sites: list[Use] = []
        #: Places where it is handed on, so that anyone may call it.
        self.loose: list[Evidence] = []
        self._under_each_name: list[Uses] = []
        self._gather(target, 0)

    def _gather(self, target: Target, depth: int) -> None:
        references = Uses(self.code, target, with_tests=self.with_tests)
        self._under_each_name.append(references)
        self.loose += references.unread
        for use in references:
            if use.node.kind == "pair" or (use.node.kind != "alias" and not is_stored(use.node)):
                self._sort(use, depth)

    def _sort(self, use: Use, depth: int) -> None:
        node, parent = use.node, use.node.parent or EMPTY
        if "get" in self.target.node.flags or stands_called(use) or _is_called_at_once(use):
            self.sites.append(use)
            if _is_called_later(use):
                self.loose.append(use.at(f"`{use.module.excerpt(parent)}` calls it for whoever iterates."))
        elif parent.kind == "attribute" and parent.value in _STILL_THE_FUNCTION:
            self._sort(use._replace(node=parent), depth)
        elif parent.kind == "cast" or (parent.kind == "attribute" and parent.value == "bind"):
            self._sort(use._replace(node=parent if parent.kind == "cast" else parent.parent or parent), depth)
        elif use.module.original_name(parent.callee) == "partial" and parent.arguments[0] is node:
            self._sort(use._replace(node=parent), depth)
        elif parent.kind == "assign" and parent.source is node and depth < _MOST_ALIASES:
            self._follow_alias(use, parent.target, depth + 1)
            if parent.value == ":=":
                self._sort(use._replace(node=parent), depth)
        elif node.kind == "pair" and node.source.kind == "name":
            if depth < _MOST_ALIASES:
                self._follow_alias(use, node.source, depth + 1)
        elif not self._is_only_looked_at(node):
            excerpt = use.module.lines[node.line - 1].strip()
            self.loose.append(
                use.at(f"It is handed on in `{excerpt}`, and who calls it then cannot be told.")
            )

    def _is_only_looked_at(self, node: Node) -> bool:
        parent = node.parent or EMPTY
        if parent.kind in ("attribute", "compare", "unary", "template") or "type" in node.flags:
            return True
        if parent.callee.dotted in _ONLY_LOOK or node.callee.dotted == "hasattr" or parent.test is node:
            return True
        if parent.value.startswith("jsx_closing") if parent.kind == "other" else False:
            return True
        exported = parent.parent.parent if parent.kind == "pair" and parent.parent else None
        if exported is not None and exported.target.dotted == "module.exports":
            return True
        return any(
            around.annotation.contains(node) or around.bases.contains(node) for around in node.ancestors()
        )

    def _follow_alias(self, use: Use, name: Node, depth: int) -> None:
        module, scope = use.module, name.enclosing("function", "class")
        if name.dotted in ("default", "module.exports") or name.source.dotted in (
            "exports",
            "module.exports",
        ):
            return
        if name.kind == "name" and scope.kind == "function":
            bindings = module.lookup(name)
            for read in module.scopes.reads.get(name.value, ()):
                if module.lookup(read) == bindings:
                    self._sort(Use(module, read, use.certainty), depth)
            return
        around = name.enclosing("class")
        if name.kind == "name" and not scope:
            alias = Target(name.value, module.path, name.parent or name, word=name.value)
        elif around and (name.kind == "name" or is_receiver(module, name.source)):
            owner = class_symbol(module.path, around)
            member = self.code.member(owner, name.value)
            alias = Target(name.value, module.path, member.node if member else name, owner, owner, name.value)
        else:
            self.loose.append(use.at(f"It is stored in `{module.excerpt(name)}`, which anyone may call."))
            return
        if alias.word != self.target.word or alias.path != self.target.path:
            self._gather(alias, depth)

    def unseen(self) -> Iterator[Evidence]:
        """Callers that no reference shows."""
        yield from self.loose
        target, module = self.target, self.code.module(self.target.path)
        for decorator in wrapping_decorators(target.node):
            if "cache" not in decorator.last_name and not wrapper_of(self.code, module, decorator):
                message = f"`@{module.excerpt(decorator)}` gets the function, and may call it or hand it on."
                yield Evidence(target.path, decorator.line, message)
        for references in self._under_each_name:
            yield from implicit_callers(references)
        for references in self._under_each_name:
            yield from islice(computed_lookups(references, calls_only=True), 1)


def _is_called_at_once(use: Use) -> bool:
    given = use.node.parent if use.node.parent and use.node.parent.kind == "keyword" else use.node
    callee = (given.parent or EMPTY).callee
    if use.module.language == "typescript":
        return callee.last_name in _METHODS_THAT_CALL_AT_ONCE
    return callee.value == "sort" or known_name(use.module, callee) in _CALL_AT_ONCE


def _is_called_later(use: Use) -> bool:
    """Python's `map` and `filter` call nothing until their result is used, which may be in other hands."""
    call = use.node.parent or EMPTY
    if use.module.language != "python" or call.callee.dotted not in ("map", "filter"):
        return False
    user = call.parent or EMPTY
    is_consumed = user.callee.dotted in _CONSUMERS or user.callee.last_name in ("join", "extend", "update")
    is_looped_over = user.kind == "loop" and (user.parent or EMPTY).value != "generator"
    return not (is_consumed or is_looped_over or user.kind == "spread")


def caller_of(use: Use) -> str:
    """The function that a use is in, within its file."""
    return qualified_name(use.node.enclosing("function", "class")) or "<module>"


def check_callers(code: Codebase, claim: Claim, target: Target) -> Result:
    listed = claim.callers or ()
    names_tests = any(part.startswith("test") for name in listed for part in targets.split(name)[1])
    calls = Calls(code, target, with_tests=names_tests or code.project.roles.belongs_to_tests(target.path))
    by_name = {name: [use for use in calls.sites if _is_in(code, use, name)] for name in listed}
    outside = [use for use in calls.sites if not target.node.contains(use.node)]
    others = [use for use in outside if not any(use in uses for uses in by_name.values())]
    others = others if claim.callers is not None else []
    against = [
        use.at(f"`{caller_of(use)}` calls it{', and is not listed' * bool(listed)}.")
        for use in others
        if use.certainty == "certain"
    ]
    doubts = [_unsure(use) for use in others]
    idle = [name for name in listed if not by_name[name]]
    if claim.informal and any(_reaches_indirectly(code, calls, name, 2) for name in idle):
        return Result(claim, "unknown", (target.at("It is called indirectly, which may be what is meant."),))
    for name in idle:
        # A caller that is there may still make its call through something that cannot be followed.
        exists = bool(_definitions(code, name, target))
        (doubts if exists and next(calls.unseen(), None) else against).append(_idle(code, name, target))
    for name, uses in by_name.items():
        if uses and all(use.certainty == "guess" for use in uses):
            doubts.append(_unsure(uses[0]))
        doubts += _namesakes(code, target, name, uses)
    _count(claim, calls, outside, against, doubts)
    support = [use.at(f"`{caller_of(use)}` calls it.") for use in calls.sites]
    return decided(claim, against, chain(doubts, calls.unseen()), support or [target.at("Nothing calls it.")])


def _unsure(use: Use) -> Evidence:
    return use.at(f"`{use.module.excerpt(use.node)}` in `{caller_of(use)}` may be it, or a namesake.")


def _count(
    claim: Claim, calls: Calls, sites: list[Use], against: list[Evidence], doubts: list[Evidence]
) -> None:
    sure = [use for use in sites if use.certainty == "certain"]
    for claimed, noun in ((claim.call_sites, "call site"), (claim.caller_count, "caller")):
        if claimed is None:
            continue
        least, most = (
            len({(use.module.path, caller_of(use)) if noun == "caller" else use.node for use in uses})
            for uses in (sure, sites)
        )
        if claimed < least or (claimed > most and not next(calls.unseen(), None)):
            against.append(
                calls.target.at(f"It has {least if claimed < least else most} {noun}(s), not {claimed}.")
            )
            against += (use.at(f"`{caller_of(use)}` calls it.") for use in sure)
        elif claimed != most or any(use.certainty == "guess" for use in sites):
            doubts += (_unsure(use) for use in sites if use.certainty != "certain")


def _is_in(code: Codebase, use: Use, listed: str) -> bool:
    """Whether a listed function, class or file is, or is around, the place of a use."""
    file, parts = targets.split(listed)
    if file and not f"/{use.module.path}".endswith(f"/{file}"):
        return False
    module_parts = code.module_name(use.module.path).split(".")
    inner = caller_of(use).split(".")
    whole = [*module_parts, *inner]
    ends = range(len(module_parts) + (len(parts) == 1 and inner != ["<module>"]), len(whole) + 1)
    if not parts or any(whole[:end][-len(parts) :] == parts for end in ends):
        return True
    if parts[-1] not in inner or len(parts) < 2:
        return False
    return any(found.node.contains(use.node) for found in targets.candidates(code, listed))  # inherited, say


def _definitions(code: Codebase, listed: str, target: Target) -> list[Target]:
    found = targets.candidates(code, listed)
    return [each for each in found if each.path == target.path] or found


def _idle(code: Codebase, listed: str, target: Target) -> Evidence:
    if found := _definitions(code, listed, target):
        return found[0].at(f"`{listed}` is listed, and does not call it.")
    return target.at(f"`{listed}` is listed, and does not exist.")


def _namesakes(code: Codebase, target: Target, listed: str, uses: list[Use]) -> Iterator[Evidence]:
    """A bare name means the target's own class first, so a caller of that name elsewhere may be a new one."""
    owner = target.named_in
    if owner and listed.isidentifier() and code.member(owner, listed):
        for use in uses:
            around = use.node.enclosing("class")
            symbol = class_symbol(use.module.path, around)
            if not around or not (code.descends(symbol, owner) or code.descends(owner, symbol)):
                yield use.at(
                    f"`{caller_of(use)}` calls it, and `{listed}` may mean another. List both in full."
                )


def _reaches_indirectly(code: Codebase, calls: Calls, listed: str, depth: int) -> bool:
    for name, path in {(caller_of(use), use.module.path) for use in calls.sites}:
        for caller in targets.candidates(code, f"{path}:{name}"):
            above = Calls(code, caller, with_tests=calls.with_tests)
            if any(_is_in(code, use, listed) for use in above.sites):
                return True
            if depth > 1 and _reaches_indirectly(code, above, listed, depth - 1):
                return True
    return False


def check_paths(code: Codebase, claim: Claim, target: Target) -> Result:
    references = Uses(
        code, target, with_tests=not claim.informal or code.project.roles.belongs_to_tests(target.path)
    )

    def is_outside(path: str) -> bool:
        return not globs.matches(path, claim.paths) and not (claim.informal and path == target.path)

    outside = [use for use in references if is_outside(use.module.path)]
    against = [
        use.at(f"It is referred to here: `{use.module.lines[use.node.line - 1].strip()}`.")
        for use in outside
        if use.certainty == "certain"
    ]
    unseen = chain(references.unread, computed_lookups(references, calls_only=False))
    doubts = chain(map(_unsure, outside), islice((place for place in unseen if is_outside(place.path)), 1))
    first_uses = {use.module.path: use for use in reversed(list(references))}
    support = [use.at("It is referred to in this file.") for use in first_uses.values()]
    return decided(claim, against, doubts, support or [target.at("Nothing refers to it.")])
