"""Places where the type that ty infers is not what the program will hold."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence

from demur.core.patterns import lazy_pattern
from demur.engines.types.diagnostics import Diagnostic, UnionCall
from demur.model.bodies import inputs, names_read, owner_class
from demur.model.codebase import Codebase
from demur.model.members import is_receiver
from demur.model.project import Symbol
from demur.syntax.module import Module, import_origin
from demur.syntax.node import DEFINITIONS, EMPTY, Node

_NAMES_THE_CALLEE = lazy_pattern(r" (of|to) [\w ]*`[^`]*`(:|$)")


def is_remade(code: Codebase, owner: Symbol, lineage: Iterable[Symbol]) -> bool:
    """Whether a class has a base or a metaclass, or one of `lineage` a decorator, that may rewrite it."""
    makers = list(code.foreign_bases(owner))
    for each in lineage:
        decorators = (node for node in each.node.decorators if node.kind != "assign")
        makers += ((code.module(each.path), node.callee or node) for node in decorators)
    return not all(_is_standard(code, *maker) for maker in makers)


def _is_standard(code: Codebase, module: Module, node: Node) -> bool:
    known = code.project.resolve(module, node)
    if known and known.node.kind in DEFINITIONS:
        return _gives_it_back(known.node)
    top = module.expand(node).partition(".")[0]
    is_builtin = node.kind == "name" and not module.lookup(node)
    return is_builtin or top in (*sys.stdlib_module_names, "typing_extensions")


def _gives_it_back(decorator: Node) -> bool:
    """Whether a function returns its one argument, which it neither alters nor hands to other code."""
    if decorator.kind != "function" or decorator.decorators.children or len(names := inputs(decorator)) != 1:
        return False
    uses = [name.parent or EMPTY for name in decorator.body.find("name") if name.value == names[0]]
    results = [step.source.dotted for step in decorator.body.find("return")]
    return set(results) == set(names) and all(
        use.kind == "return" or use.value == "__name__" or use.target.kind == "subscript" for use in uses
    )


def may_be_a_descriptor(code: Codebase, module: Module, node: Node) -> bool:
    """Whether this is a field that is read on its class, where an ORM or the like puts something else."""
    read = module.follow(node)
    owner = _class_named(code, module, read.source) if read.kind == "attribute" else None
    field = owner and code.member(owner, read.value)
    if not (owner and field) or field.node.kind in DEFINITIONS:
        return False
    if any(name.value == "ClassVar" for name in field.node.annotation.find("name", "attribute")):
        return False
    return is_remade(code, owner, code.project.mro(owner))


def _class_named(code: Codebase, module: Module, node: Node) -> Symbol | None:
    """The class that an expression is, as opposed to an object of it."""
    for binding in module.lookup(node):
        hint = binding.node.annotation
        if hint.kind == "subscript" and hint.source.last_name in ("type", "Type"):
            node = hint.index
    known = code.project.resolve(module, node)
    is_class = known and known.node.kind == "class" and (not known.instance or node.dotted == "cls")
    return known if is_class else None


def is_held_to_a_hint(error: Diagnostic, module: Module, call: Node, made: Symbol | None) -> bool:
    """Whether ty knows the callee only as a `Callable`. It names every other, except a dataclass."""
    if _NAMES_THE_CALLEE.search(error.message) or (made and made.node.kind in DEFINITIONS):
        return False
    root = module.follow(call.callee)
    if is_receiver(module, root):
        return False
    while root.kind == "attribute":
        root = root.source
    return bool(made and made.node) or not any(map(import_origin, module.lookup(root)))


def comes_from_a_callback(module: Module, value: Node) -> bool:
    """Whether it is the result of a function that was handed in, of which ty knows only the hint."""
    call = module.follow(value)
    callees = [call.callee] if call.kind == "call" else []
    if call.callee.kind == "attribute" and is_receiver(module, call.callee.source):
        uses = module.scopes.attributes.get(call.callee.value, [])
        callees = [use.parent.source for use in uses if use.parent and use.parent.target is use]
    given = (b.node for callee in callees for b in module.lookup(callee) if b.node.kind == "param")
    return any(name.value == "Callable" for p in given for name in p.annotation.find("name", "attribute"))


def may_be_left_unbound(code: Codebase, error: Diagnostic, made: Symbol) -> bool:
    """Whether ty may want an argument for `self`, having taken a decorated method for a plain `Callable`."""
    if error.code != "missing-argument" or _NAMES_THE_CALLEE.search(error.message):
        return False
    decorators = made.node.decorators if made.node.kind == "function" and owner_class(made.node) else ()
    return not all(_is_standard(code, code.module(made.path), each.callee or each) for each in decorators)


def fits_another_callee(error: Diagnostic, call: Node, unions: Sequence[UnionCall]) -> bool:
    """Whether the callee is one of several, of which at least one takes these arguments."""
    for rest in {each.union for each in unions if each[:3] == error[:3]}:
        within = (u for u in unions if u.path == error.path and call.line <= u.line <= call.end_line)
        for member in sorted({u.member for u in within}, key=len, reverse=True):
            rest = rest.replace(member, "")
        if re.search(r"->|<class|type\[|omitted", rest):
            return True
    return False


def is_chosen(node: Node) -> bool:
    """Whether a condition decides that this runs, and so may tell which of several types is at hand."""
    function = node.enclosing("function")
    around = node.enclosing("if", "conditional", "case", "boolean", "function")
    exits = (step for choice in function.find("if") for step in choice.find("return", "raise", "continue"))
    return around is not function or any(step.end_line < node.line for step in exits)


def has_several_types(module: Module, operand: Node) -> bool:
    """Whether it is a variable that is assigned anew, or an item of a container with no declared type."""
    root = operand
    while root.kind == "subscript":
        root = root.source
    given = [b.node for b in module.lookup(root) if b.node.kind != "assign" or b.node.value == "="]
    # `n = n + 1` says what `n += 1` does.
    given = [n for n in given if n.source.kind != "binary" or root.value not in names_read(n.source)]
    is_inferred = any(node.source.kind in ("sequence", "dict") and not node.annotation for node in given)
    return len(given) > 1 or (root is not operand and is_inferred)
