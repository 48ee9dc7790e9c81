"""What a module's text shows of how its globals may change, other than by being assigned."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence

from demur.proof.semantics.bindings import bound_by, header, own_nodes

#: Modules whose import is known to bind names and do no more.
KNOWN_MODULES = ("math", "string", "typing", "__future__")
_NAMESPACE_NAMES = {"globals", "exec", "eval", "__builtins__", "builtins"}
_NAMESPACE_ATTRIBUTES = {"__globals__", "__builtins__", "f_globals", "f_locals", "f_builtins"}
_READING_METHODS = {"get", "keys", "values", "items", "index", "count", "copy"}
_READING_METHODS |= {"union", "intersection", "difference", "issubset", "issuperset", "isdisjoint"}
#: They give back no more than the elements of their first argument.
_READING_CALLS = {"len", "sorted", "sum", "enumerate", "list", "set", "tuple", "reversed", "any", "all"}
_COMPARING_METHODS = {f"__{name}__" for name in "eq ne lt le gt ge contains".split()}


def runs_only_as_script(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, ast.If)
        and ast.unparse(statement.test) == "__name__ == '__main__'"
        and not statement.orelse
    )


def is_empty(body: list[ast.stmt]) -> bool:
    return all(
        isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        for node in body
    )


def only_defines(statement: ast.stmt) -> bool:
    """Whether it is known to bind its names and to run no code."""
    match statement:
        case ast.Import(names):
            return all(each.name in KNOWN_MODULES for each in names)
        case ast.ImportFrom(module, _, level):
            return module in KNOWN_MODULES and not level
        case ast.FunctionDef(decorator_list=[]):
            parts = header(statement)
        case ast.ClassDef(keywords=[], decorator_list=[]) if is_empty(statement.body):
            parts = header(statement)
        case ast.Assign([ast.Name()]) | ast.AnnAssign(ast.Name()):
            parts = [statement]
        case _:
            return is_empty([statement])
    return not any(isinstance(node, ast.Call | ast.comprehension) for node in own_nodes(parts))


def reflection(tree: ast.Module, loaded: Sequence[ast.stmt]) -> int:
    """A line that gets hold of a namespace, and so could change any global at any time. Else 0."""
    for node in own_nodes(loaded):
        if isinstance(node, ast.Name) and node.id in ("locals", "vars"):
            return node.lineno
    on_self = set()
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("setattr" | "delattr" | "vars") as called, [ast.Name("self"), *_]):
                on_self.add(called)
            case ast.Name("setattr" | "delattr" | "vars") if node not in on_self:
                return node.lineno
            case ast.Name(name) | ast.alias(name) if name in _NAMESPACE_NAMES:
                return node.lineno
            case ast.Attribute(_, name) if name in _NAMESPACE_ATTRIBUTES:
                return node.lineno
            case ast.Attribute(ast.Name("self")):
                pass
            case ast.Attribute(ast.Name("sys"), "modules") | ast.Attribute(_, "__dict__"):
                return node.lineno
            case ast.Attribute(_, name, ast.Store() | ast.Del()) if name.startswith("__"):
                return node.lineno
            case ast.ImportFrom("builtins"):
                return node.lineno
    return 0


def assigned_attributes(tree: ast.Module, global_names: Collection[str]) -> dict[str, int]:
    """The attributes that are set on what may be a module, each with its line."""
    nodes = list(ast.walk(tree))
    roots = {*global_names, *(bound_by(node) for node in nodes if isinstance(node, ast.alias))}
    return {
        node.attr: node.lineno
        for node in nodes
        if isinstance(node, ast.Attribute)
        and not isinstance(node.ctx, ast.Load)
        and any(
            isinstance(part, ast.Call) or getattr(part, "id", "") in roots for part in ast.walk(node.value)
        )
    }


def exposed_names(tree: ast.Module) -> dict[str, int]:
    """The names with a use that is not known to only read a container, each with the line of one."""
    nodes = list(ast.walk(tree))
    bound = {bound_by(node) or getattr(node, "arg", None) for node in nodes}
    reads = {read for node in nodes for read in _read_by(node, bound)}
    updated = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
    return {
        node.id: node.lineno
        for node in nodes
        if isinstance(node, ast.Name)
        and node not in reads
        and (isinstance(node.ctx, ast.Load) or node in updated)
    }


def _read_by(node: ast.AST, bound: Collection[str | None]) -> Iterator[ast.expr]:
    match node:
        case ast.Subscript(value, _, ast.Load()) | ast.For(iter=value) | ast.comprehension(iter=value):
            yield value
        case ast.Compare(_, [ast.In() | ast.NotIn()], [value]) | ast.Starred(value, ast.Load()):
            yield value
        case ast.Call(ast.Attribute(value, method)) if method in _READING_METHODS:
            yield value
        case ast.Call(ast.Name(called), [first, *others]) if called not in bound:
            if called in _READING_CALLS or (called in ("min", "max") and not others):
                yield first
            elif called == "zip":
                yield from (first, *others)
    if isinstance(node, ast.Compare) and _COMPARING_METHODS.isdisjoint(bound):
        yield from (node.left, *node.comparators)
