"""Friends: the project's code that reaches an object's attribute other than through the class's `self`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

from demur.engines.claims import targets
from demur.engines.claims.computed import computed_lookups, lookups, name_pattern
from demur.model.answers import Evidence
from demur.model.codebase import Codebase, Target, class_symbol, is_callee, stem
from demur.model.members import RECEIVERS, is_stored
from demur.model.uses import Use, Uses, namespace_of
from demur.model.visibility import is_private
from demur.syntax.module import Module, qualified_name
from demur.syntax.node import EMPTY, Node

#: They serve `copy` and `pickle`, and no caller is meant to use them.
COPY_HOOKS = ("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__getnewargs__", "__deepcopy__")


@dataclass
class Friends:
    #: Each expression that may be the object, where something private is looked up on it.
    receivers: dict[Node, Use] = field(default_factory=dict)
    #: The functions and other classes' methods that lead to those, with whether anyone may call each.
    functions: dict[Node, tuple[Module, bool]] = field(default_factory=dict)
    #: Uses that cannot be followed.
    gaps: list[Evidence] = field(default_factory=list)
    #: Why a leak through them is not certain: one may hold a namesake, or be out of an outsider's reach.
    doubts: list[Evidence] = field(default_factory=list)


def friends_of(
    code: Codebase, target: Target, aliases: Collection[str], followed: Collection[Node]
) -> Friends:
    """`aliases` are fields that share a part with the attribute. `followed` is what the class runs."""
    search = _Search(code, target, followed)
    search.add_members(aliases)
    search.add_patterns()
    search.add_computed_names()
    return search.friends


def unfollowed_uses(code: Codebase, target: Target) -> Iterator[Evidence]:
    """Of a module's variable, the uses outside that module's functions which may pass it on."""
    references = Uses(code, target, with_tests=False)
    yield from islice(computed_lookups(references, calls_only=False), 1)
    for use in references:
        is_at_home = use.module.path == target.path
        if use.node.enclosing("class"):
            yield use.at("A class's use of it is not followed.")
        elif not is_at_home:
            yield use.at("Another module's use of it is not followed.")
        elif not _outermost(use.node).value and _is_passed_on(use.node):
            yield use.at("This use of it, outside any named function, is not followed.")


def _is_passed_on(node: Node) -> bool:
    """Anything but `x[key] = ...`, `x.method(...)` as a statement, or an export."""
    parent = node.parent or EMPTY
    is_command = parent.kind == "attribute" and is_callee(parent) and _is_statement(parent.parent or EMPTY)
    return not (node.kind == "alias" or is_stored(node) or is_stored(parent) or is_command)


def _is_statement(node: Node) -> bool:
    return (node.parent or EMPTY).kind in ("block", "module")


def _outermost(node: Node) -> Node:
    """The function, or the method, whose body holds a node at any depth."""
    around = [each for each in node.ancestors() if each.kind == "function" and each.body.contains(node)]
    return around[-1] if around else EMPTY


class _Search:
    def __init__(self, code: Codebase, target: Target, followed: Collection[Node]) -> None:
        assert target.named_in
        self.code, self.target, self.owner, self.followed = code, target, target.named_in, followed
        self.lineage = code.project.mro(self.owner)
        heirs = code.subclasses(self.owner)
        self.family = {each.node for heir in (self.owner, *heirs) for each in code.project.mro(heir)}
        self.friends = Friends()

    def add_members(self, aliases: Collection[str]) -> None:
        """The uses of the attribute, of its aliases, and of each private method that leads to them."""
        holder, words = Target("", self.owner.path, self.owner.node), [self.target.word]
        words += sorted(word for word in aliases if is_private(word) and word not in words)
        for word in words:  # grows
            member = targets.member_of(self.code, holder, word)
            for use in Uses(self.code, member, with_tests=False) if member else ():
                leading = self._member_around(use.node)
                if (is_private(leading) or leading in COPY_HOOKS) and leading not in words:
                    words.append(leading)
                if use.certainty != "guess" or self._names_the_class(use.module):
                    self._add(use, _receiver(use.node))

    def _member_around(self, node: Node) -> str:
        """The name of the class's own method, or of its variable such as `_get = _raw`, that holds a node."""
        member = _outermost(node) or node.enclosing("assign")
        return str(member.target.value or member.value) if self._is_own(member) else ""

    def add_patterns(self) -> None:
        """`case Crate(_items=items)`, which the analysis follows only on `self`."""
        word = self.target.word
        for module in self.code.modules_with(word, r"@\s*=(?!=)", "python"):
            if self.code.project.roles.belongs_to_tests(module.path) or not self._names_the_class(module):
                continue
            for node in (node for case in module.nodes("case") for node in case.target.find("other")):
                if word in node.value.split()[1:] and node.enclosing("switch").test.dotted != "self":
                    self.friends.gaps.append(Evidence(module.path, node.line, "A pattern takes it out."))

    def add_computed_names(self) -> None:
        """`vars(x)` and `getattr(x, name)`, near the class, where `x` may be its object."""
        attached = dict(self._attached())
        references = Uses(self.code, self.target, with_tests=False)
        for module in dict.fromkeys([self.code.module(self.target.path), *attached.values()]):
            whole = (*module.nodes("call"), *module.scopes.attributes.get("__dict__", ()))
            found = [(node, namespace_of(node), EMPTY) for node in whole]
            for node, receiver, name in (*found, *lookups(module, with_listings=False)):
                if (
                    not module.traits.explicit_self
                    or receiver.kind != "name"
                    or self._is_own(_outermost(node))
                ):
                    continue
                if not re.fullmatch(name_pattern(module, name), self.target.word):
                    continue
                certainty = references.reaches(module, receiver)
                is_attached = any(definition.contains(node) for definition in attached)
                function = _outermost(node)
                is_offered = not (function.enclosing("class") or is_private(function.value))
                is_given = any(
                    b.node.kind == "param" and b.node.parent is function.params
                    for b in module.lookup(receiver)
                )
                if certainty and (is_attached or (is_offered and is_given)):
                    self._add(Use(module, node, "guess"), receiver)

    def _attached(self) -> Iterator[tuple[Node, Module]]:
        """The project's descriptors, decorators and the like that the class's body names."""
        for each in self.lineage:
            module = self.code.module(each.path)
            parts = [each.node.decorators, *(n.decorators or n.source for n in each.node.body)]
            for name in (node for part in parts for node in part.find("name", "attribute")):
                symbol = self.code.names.resolve(module, name)
                if symbol and symbol.node.kind in ("class", "function") and symbol.node not in self.family:
                    yield symbol.node, self.code.module(symbol.path)

    def _names_the_class(self, module: Module) -> bool:
        words = "|".join(map(re.escape, (self.owner.node.value, stem(self.target.path))))
        return module.path == self.target.path or bool(re.search(rf"\b({words})\b", module.text))

    def _is_own(self, function: Node) -> bool:
        return function.enclosing("class") in self.family

    def _add(self, use: Use, receiver: Node) -> None:
        function = _outermost(use.node)
        is_in_class = (function or use.node).enclosing("class") in self.family
        if is_in_class and (not function or not receiver or receiver.last_name in (*RECEIVERS, "super")):
            return  # the class's own use, which is followed with its methods
        if not (function.value and receiver):
            self.friends.gaps.append(
                use.at(f"`{use.module.excerpt(use.node)}` is used in a way that is not followed.")
            )
            return
        if function in self.followed and is_private(function.enclosing("class").value) and not is_in_class:
            return  # a helper class that only the object makes
        self.friends.receivers[receiver] = use
        if use.certainty != "certain" or not self._names_the_class(use.module):
            self.friends.doubts.append(use.at(f"`{use.module.excerpt(use.node)}` may reach the attribute."))
        if not is_in_class:
            self._add_function(use.module, function)

    def _add_function(self, module: Module, function: Node) -> None:
        """A private one is reached through its callers, unless it is also handed on as a value."""
        if function in self.friends.functions:
            return
        is_open = not is_private(function.value, function.flags)
        if module.traits.declares_exports and not function.enclosing("class"):
            is_open = "export" in function.flags or not function.value
        self.friends.functions[function] = module, is_open
        around = function.enclosing("class")
        if is_private(around.value):
            self.friends.doubts.append(
                Evidence(module.path, around.line, f"`{around.value}` may be handed out.")
            )
        if is_open:
            return
        owner = class_symbol(module.path, around) if around else None
        named = Target(qualified_name(function), module.path, function, owner, owner, function.value)
        for use in Uses(self.code, named, with_tests=False):
            caller = _outermost(use.node)
            if not (caller and is_callee(use.node)):
                self.friends.functions[function] = module, True
                self.friends.doubts.append(use.at(f"`{function.value}` is handed on, so anyone may call it."))
            elif not self._is_own(caller):
                self._add_function(use.module, caller)


def _receiver(node: Node) -> Node:
    """The `x` of `x.name`, `getattr(x, "name")` and `vars(x)["name"]`."""
    if node.kind == "call":
        return node.arguments[0] if node.callee.dotted in ("getattr", "setattr", "hasattr") else EMPTY
    return namespace_of(node.source) or node.source if node.kind in ("attribute", "subscript") else EMPTY
