"""The project's functions that a call may run."""

from __future__ import annotations

from collections.abc import Iterator

from demur.model.alternatives import alternatives
from demur.model.answers import Answer
from demur.model.codebase import Codebase, Member, class_symbol
from demur.model.members import is_receiver
from demur.model.project import Symbol
from demur.syntax.module import Module, qualified_name
from demur.syntax.node import EMPTY, Node

#: The methods that calling a class runs. The first that a class has is the one that takes the arguments.
CONSTRUCTORS = ("__init__", "constructor", "__post_init__")


def callees(
    code: Codebase, module: Module, callee: Node, own_class: Symbol | None = None
) -> Iterator[Answer[Symbol]]:
    """Yield the function that an expression names, then the overrides that may run in its place.

    Overrides are searched for only when they are asked for. `own_class` is the class of `self`, where
    that is known to be a subclass of the class around the call.
    """
    receiver, around = callee.source if callee.kind == "attribute" else EMPTY, callee.enclosing("class")
    own_class = own_class or class_symbol(module.path, around)
    if around and "super" in (callee.dotted, receiver.last_name):
        if member := _method(code.member(own_class, callee.value if receiver else "constructor", around)):
            yield Answer(member, "certain")
        return
    holder = code.project.resolve(module, receiver) if receiver else None
    if around and is_receiver(module, receiver):
        holder = own_class._replace(instance=True)
    if holder and holder.instance and (method := _method(code.member(holder, callee.value))):
        yield Answer(method, "likely")
        overrides = map(_method, code.overrides(holder, callee.value))
        yield from (Answer(override, "likely") for override in overrides if override)
        return
    symbol = code.project.resolve(module, callee)
    if symbol and symbol.node.kind == "class" and not symbol.instance:
        symbol = next(filter(None, (_method(code.member(symbol, name)) for name in CONSTRUCTORS)), None)
    if symbol and symbol.node.kind == "function":
        # An object can be given another value for a field, and a name that is bound twice can be either.
        is_open = (holder and holder.instance) or len(alternatives(code.project, module, callee)) > 1
        yield Answer(symbol, "guess" if is_open else "certain")


def _method(member: Member | None) -> Symbol | None:
    if member is None or member.node.kind != "function":
        return None
    return Symbol(member.owner.path, qualified_name(member.node), member.node)
