"""The class of an expression, in a few common shapes that plain resolution of names leaves open."""

from __future__ import annotations

from demur.model.codebase import Codebase, class_symbol
from demur.model.members import is_receiver
from demur.model.names import defined_as
from demur.model.project import Symbol
from demur.syntax.module import Module, import_origin
from demur.syntax.node import EMPTY, Node

_BUILT_IN_TYPES = {
    *"list dict set frozenset tuple str bytes bytearray int float bool open sorted".split(),
    *"Map Set Array Promise Date JSON Math Object console string number".split(),
}
_LITERALS = ("constant", "template", "sequence", "comprehension")
_SEQUENCES = {*"list List Sequence Iterable Iterator Collection set Set deque Array ReadonlyArray".split()}
_MAPPINGS = {*"dict Dict Mapping MutableMapping defaultdict OrderedDict Record".split()}


def resolve(code: Codebase, module: Module, node: Node) -> Symbol | None:
    """Return what an expression refers to, also through factories and annotated containers."""
    symbol = code.project.resolve(module, node)
    if symbol and (symbol.node.kind == "class" or not symbol.name):
        return symbol
    value = module.follow(node)
    return _element(code, module, value) or _made(code, module, value) or symbol


def is_foreign(code: Codebase, module: Module, receiver: Node) -> bool:
    """Whether an expression is plainly no object of the project's: a literal, or a library's module."""
    value = module.follow(receiver)
    if value.kind in _LITERALS and (value.kind != "constant" or value.value is not None):
        return True
    bindings = module.lookup(value)
    if len(bindings) == 1 and (annotation := bindings[0].node.annotation):
        return (annotation.source.dotted or annotation.dotted) in _BUILT_IN_TYPES
    root = value.callee or value
    is_made = value.kind == "call" and (
        module.original_name(root)[:1].isupper() or root.dotted in _BUILT_IN_TYPES
    )
    if value.kind == "call" and not is_made:
        return False
    while root.kind == "attribute":
        root = root.source
    if root.kind != "name" or root.value in ("this", "super"):
        return False
    origins = [import_origin(binding) for binding in module.lookup(root)]
    if not origins:
        return root.value in _BUILT_IN_TYPES
    return all(
        o and o[0][:1] not in ".@~#" and not code.project.find_import(module.path, o[0]) for o in origins
    )


def _made(code: Codebase, module: Module, call: Node) -> Symbol | None:
    """By `cls()`, or by a function with no annotation whose every `return` makes the same class."""
    if (
        is_receiver(module, call.callee)
        and "classmethod" in map(defined_as, call.enclosing("function").decorators)
        and (around := call.enclosing("class"))
    ):
        return class_symbol(module.path, around)._replace(instance=True)
    maker = code.project.resolve(module, call.callee) if call.callee else None
    if maker is None or maker.node.kind != "function" or maker.node.decorators.children:
        return None
    if maker.node.flags & {"generator", "async"} or maker.node.enclosing("class"):
        return None
    home = code.module(maker.path)
    made = {code.project.resolve(home, node.source) for node in maker.node.body.find("return") if node.source}
    only = made.pop() if len(made) == 1 else None
    return only if only and only.instance else None


def _element(code: Codebase, module: Module, node: Node) -> Symbol | None:
    """A loop's variable or an indexed member, where the container's annotation names their class."""
    bindings = module.lookup(node)
    loop = bindings[0].node if len(bindings) == 1 else EMPTY
    if loop.kind == "loop" and loop.target.kind == "name" and "keys" not in loop.flags:
        is_values = loop.test.callee.last_name == "values"
        container, kinds = (loop.test.callee.source, _MAPPINGS) if is_values else (loop.test, _SEQUENCES)
    elif node.kind == "subscript" and node.index.value != "slice":
        container, kinds = node.source, _SEQUENCES | _MAPPINGS
    else:
        return None
    declared = code.project.resolve(module, container) if container else None
    if declared is None:
        return None
    annotation, element = declared.node.annotation, EMPTY
    if annotation.kind == "subscript" and defined_as(annotation.source) in kinds:
        element = annotation.index.children[-1] if annotation.index.kind == "sequence" else annotation.index
    elif annotation.kind == "other" and annotation.value == "array_type" and "Array" in kinds:
        element = annotation.children[0]
    named = code.project.resolve(code.module(declared.path), element) if element else None
    return named._replace(instance=True) if named and named.node.kind == "class" else None
