"""Lower Python's own syntax tree to the small tree."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

from demur.syntax.node import EMPTY, MAX_DEPTH, NO_FLAGS, STORE, Node, Span, block

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.MatMult: "@", ast.Div: "/", ast.FloorDiv: "//",
    ast.Mod: "%", ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>", ast.BitOr: "|", ast.BitXor: "^",
    ast.BitAnd: "&", ast.And: "and", ast.Or: "or", ast.Not: "not", ast.Invert: "~", ast.UAdd: "+",
    ast.USub: "-", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
}  # fmt: skip
_ASYNC = frozenset({"async"})
_DECORATOR_FLAGS = {
    "staticmethod": "static",
    "abstractmethod": "abstract",
    "abstractproperty": "abstract",
    "property": "get",
    "cached_property": "get",
    "setter": "set",
    "overload": "signature",
}


def lower(tree: ast.Module) -> Node:
    """Raises RecursionError beyond `MAX_DEPTH`."""
    body = _Lowering().each(tree.body)
    return Node("module", "python", body, (1, 0, body[-1].end_line if body else 1, 0))


def _span(node: Any) -> Span:
    return (node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)


def _spanning(first: Node, last: Node) -> Span:
    return (first.line, first.column, last.end_line, last.end_column)


def _bound(name: str, at: Any) -> Node:
    return Node("name", name, (), _span(at), STORE)


def _async_flag(node: ast.AST) -> frozenset[str]:
    return _ASYNC if isinstance(node, ast.AsyncFor | ast.AsyncWith | ast.AsyncFunctionDef) else NO_FLAGS


def _lazy_flag(node: ast.Import | ast.ImportFrom) -> frozenset[str]:
    return frozenset({"lazy"}) if getattr(node, "is_lazy", False) else NO_FLAGS


class _Lowering:
    """One method for each kind of `ast` node, named after it."""

    def __init__(self) -> None:
        self.depth = 0
        self.yields = False

    def one(self, node: ast.AST | None) -> Node:
        if node is None:
            return EMPTY
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise RecursionError
        method: Callable[[Any], Node] = getattr(self, type(node).__name__, self.other)
        lowered = method(node)
        self.depth -= 1
        return lowered

    def each(self, nodes: Iterable[ast.AST]) -> list[Node]:
        lowered = []
        for node in nodes:
            if type(node) is ast.Import:
                lowered += [self.plain_import(alias, node) for alias in node.names]
            else:
                lowered.append(self.one(node))
        return lowered

    def block(self, nodes: Iterable[ast.AST]) -> Node:
        return block(self.each(nodes))

    def made_of(self, kind: str, node: ast.AST, *parts: ast.AST | None, value: str = "") -> Node:
        return Node(kind, value, [self.one(part) for part in parts], _span(node))

    def other(self, node: ast.AST) -> Node:
        parts = self.each(ast.iter_child_nodes(node))
        captures = (getattr(node, field, None) for field in ("name", "rest"))
        parts += [_bound(name, node) for name in captures if isinstance(name, str)]
        detail = "".join(f" {name}" for name in getattr(node, "kwd_attrs", ()))
        return Node("other", type(node).__name__ + detail, parts, _span(node))

    def params(self, args: ast.arguments) -> Node:
        positional = args.posonlyargs + args.args
        defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults
        marks = ["positional-only"] * len(args.posonlyargs) + [""] * len(args.args)
        listed = list(zip(positional, defaults, marks, strict=True))
        listed += [(args.vararg, None, "*")] if args.vararg else []
        listed += [(a, d, "keyword-only") for a, d in zip(args.kwonlyargs, args.kw_defaults, strict=True)]
        listed += [(args.kwarg, None, "**")] if args.kwarg else []
        return block([self.param(*entry) for entry in listed])

    def param(self, arg: ast.arg, default: ast.expr | None, flag: str) -> Node:
        parts = (self.one(arg.annotation), self.one(default), EMPTY)
        return Node("param", arg.arg, parts, _span(arg), frozenset({flag}) if flag else NO_FLAGS)

    def type_params(self, node: ast.AST) -> list[Node]:
        """`def f[T]` reads as the decorator `(T := ...)`, however the file was parsed."""
        return [self.type_param(param) for param in getattr(node, "type_params", ())]

    def type_param(self, param: Any) -> Node:
        limits = [self.one(part) for part in ast.iter_child_nodes(param)]
        source = Node("sequence", "list", limits, _span(param))
        return Node("assign", ":=", (_bound(param.name, param), source, EMPTY), _span(param))

    def FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Node:
        decorators = block(self.each(node.decorator_list) + self.type_params(node))
        outer_yields, self.yields = self.yields, False
        parts = (decorators, self.params(node.args), self.one(node.returns), self.block(node.body))
        flags = {_DECORATOR_FLAGS[d.last_name] for d in decorators if d.last_name in _DECORATOR_FLAGS}
        flags |= {"generator"} if self.yields else set()
        self.yields = outer_yields
        return Node("function", node.name, parts, _span(node), _async_flag(node) | flags)

    AsyncFunctionDef = FunctionDef

    def Lambda(self, node: ast.Lambda) -> Node:
        body = block([self.made_of("return", node.body, node.body)])
        parts = (block([]), self.params(node.args), EMPTY, body)
        return Node("function", "", parts, _span(node), frozenset({"lambda"}))

    def ClassDef(self, node: ast.ClassDef) -> Node:
        decorators = block(self.each(node.decorator_list) + self.type_params(node))
        parts = (decorators, self.block([*node.bases, *node.keywords]), self.block(node.body))
        return Node("class", node.name, parts, _span(node))

    def Assign(self, node: ast.Assign) -> Node:
        lowered = self.one(node.value)
        for target in reversed(node.targets):
            lowered = Node("assign", "=", (self.one(target), lowered, EMPTY), _span(node))
        return lowered

    def AnnAssign(self, node: ast.AnnAssign) -> Node:
        return self.made_of("assign", node, node.target, node.value, node.annotation, value="=")

    def AugAssign(self, node: ast.AugAssign) -> Node:
        operator = OPERATORS[type(node.op)] + "="
        return self.made_of("assign", node, node.target, node.value, None, value=operator)

    def NamedExpr(self, node: ast.NamedExpr) -> Node:
        return self.made_of("assign", node, node.target, node.value, None, value=":=")

    def TypeAlias(self, node: Any) -> Node:
        params = self.type_params(node)
        annotation = Node("sequence", "list", params, _span(node))
        return Node("assign", "=", (self.one(node.name), self.one(node.value), annotation), _span(node))

    def If(self, node: ast.If) -> Node:
        return Node(
            "if", "", (self.one(node.test), self.block(node.body), self.block(node.orelse)), _span(node)
        )

    def IfExp(self, node: ast.IfExp) -> Node:
        return self.made_of("conditional", node, node.test, node.body, node.orelse)

    def For(self, node: ast.For | ast.AsyncFor) -> Node:
        parts = (self.one(node.target), self.one(node.iter), self.block(node.body), self.block(node.orelse))
        return Node("loop", "for", parts, _span(node), _async_flag(node))

    AsyncFor = For

    def While(self, node: ast.While) -> Node:
        parts = (EMPTY, self.one(node.test), self.block(node.body), self.block(node.orelse))
        return Node("loop", "while", parts, _span(node))

    def Try(self, node: ast.Try | ast.TryStar) -> Node:
        parts = [self.block(part) for part in (node.body, node.handlers, node.orelse, node.finalbody)]
        return Node("try", "*" if isinstance(node, ast.TryStar) else "", parts, _span(node))

    TryStar = Try

    def ExceptHandler(self, node: ast.ExceptHandler) -> Node:
        return Node("handler", node.name or "", (self.one(node.type), self.block(node.body)), _span(node))

    def With(self, node: ast.With | ast.AsyncWith) -> Node:
        items = [self.made_of("item", i.context_expr, i.context_expr, i.optional_vars) for i in node.items]
        return Node("with", "", (block(items), self.block(node.body)), _span(node), _async_flag(node))

    AsyncWith = With

    def Match(self, node: ast.Match) -> Node:
        return Node("switch", "", (self.one(node.subject), self.block(node.cases)), _span(node))

    def match_case(self, node: ast.match_case) -> Node:
        pattern, body = self.one(node.pattern), self.block(node.body)
        wildcard = isinstance(node.pattern, ast.MatchAs) and not pattern.children
        parts = (EMPTY if wildcard else pattern, self.one(node.guard), body)
        return Node("case", "", parts, _spanning(pattern, body))

    def MatchValue(self, node: ast.MatchValue) -> Node:
        value = self.one(node.value)
        return value.source if value.kind == "unary" and value.value == "+" else value

    def Return(self, node: ast.Return) -> Node:
        return self.made_of("return", node, node.value)

    def Raise(self, node: ast.Raise) -> Node:
        return self.made_of("raise", node, node.exc, node.cause)

    def Assert(self, node: ast.Assert) -> Node:
        return self.made_of("assert", node, node.test, node.msg)

    def Pass(self, node: ast.Pass | ast.Break | ast.Continue) -> Node:
        return self.made_of(type(node).__name__.lower(), node)

    Break = Continue = Pass

    def Delete(self, node: ast.Delete) -> Node:
        return self.made_of("delete", node, *node.targets)

    def Global(self, node: ast.Global | ast.Nonlocal) -> Node:
        names = [_bound(name, node) for name in node.names]
        return Node("global", type(node).__name__.lower(), names, _span(node))

    Nonlocal = Global

    def plain_import(self, alias: ast.alias, node: ast.Import) -> Node:
        local = _bound(alias.asname or alias.name.partition(".")[0], alias)
        flags = frozenset({"as"}) if alias.asname else NO_FLAGS
        named = Node("alias", "", (local,), _span(alias), flags)
        return Node("import", alias.name, [named], _span(node), _lazy_flag(node))

    def ImportFrom(self, node: ast.ImportFrom) -> Node:
        specifier = "." * node.level + (node.module or "")
        return Node("import", specifier, self.each(node.names), _span(node), _lazy_flag(node))

    def alias(self, node: ast.alias) -> Node:
        local = EMPTY if node.name == "*" else _bound(node.asname or node.name, node)
        return Node("alias", node.name, (local,), _span(node), frozenset({"as"}) if node.asname else NO_FLAGS)

    def Expr(self, node: ast.Expr) -> Node:
        return self.one(node.value)

    def Name(self, node: ast.Name) -> Node:
        return Node("name", node.id, (), _span(node), STORE if type(node.ctx) is ast.Store else NO_FLAGS)

    def Constant(self, node: ast.Constant | ast.MatchSingleton) -> Node:
        return Node("constant", node.value, (), _span(node))

    MatchSingleton = Constant

    def Attribute(self, node: ast.Attribute) -> Node:
        return Node("attribute", node.attr, (self.one(node.value),), _span(node))

    def Subscript(self, node: ast.Subscript) -> Node:
        return self.made_of("subscript", node, node.value, node.slice)

    def Slice(self, node: ast.Slice) -> Node:
        return self.made_of("other", node, node.lower, node.upper, node.step, value="slice")

    def Call(self, node: ast.Call) -> Node:
        return self.made_of("call", node, node.func, *node.args, *node.keywords)

    def keyword(self, node: ast.keyword) -> Node:
        return self.made_of("keyword" if node.arg else "spread", node, node.value, value=node.arg or "**")

    def Starred(self, node: ast.Starred) -> Node:
        return self.made_of("spread", node, node.value, value="*")

    def JoinedStr(self, node: Any) -> Node:
        return self.made_of("template", node, *node.values)

    TemplateStr = JoinedStr

    def FormattedValue(self, node: Any) -> Node:
        if node.conversion == -1 and node.format_spec is None:
            return self.one(node.value)
        return self.made_of("other", node, node.value, node.format_spec, value=f"format {node.conversion}")

    Interpolation = FormattedValue

    def List(self, node: ast.List | ast.Tuple | ast.Set) -> Node:
        return self.made_of("sequence", node, *node.elts, value=type(node).__name__.lower())

    Tuple = Set = List

    def Dict(self, node: ast.Dict) -> Node:
        pairs = [self.pair(key, value) for key, value in zip(node.keys, node.values, strict=True)]
        return Node("dict", "", pairs, _span(node))

    def pair(self, key: ast.expr | None, value: ast.expr) -> Node:
        if key is None:
            return self.made_of("spread", value, value, value="**")
        parts = (self.one(key), self.one(value))
        return Node("pair", "", parts, _spanning(*parts))

    def BinOp(self, node: ast.BinOp) -> Node:
        return self.made_of("binary", node, node.left, node.right, value=OPERATORS[type(node.op)])

    def BoolOp(self, node: ast.BoolOp) -> Node:
        return self.made_of("boolean", node, *node.values, value=OPERATORS[type(node.op)])

    def UnaryOp(self, node: ast.UnaryOp) -> Node:
        return self.made_of("unary", node, node.operand, value=OPERATORS[type(node.op)])

    def Compare(self, node: ast.Compare) -> Node:
        # A middle operand is shared by two links. Lowering it twice would double at each nesting.
        operands = pairwise(self.each([node.left, *node.comparators]))
        links = [
            Node(
                "compare", OPERATORS[type(op)], pair, _span(node) if len(node.ops) == 1 else _spanning(*pair)
            )
            for op, pair in zip(node.ops, operands, strict=True)
        ]
        return links[0] if len(links) == 1 else Node("boolean", "and", links, _span(node))

    def Await(self, node: ast.Await) -> Node:
        return self.made_of("await", node, node.value)

    def Yield(self, node: ast.Yield | ast.YieldFrom) -> Node:
        self.yields = True
        return self.made_of("yield", node, node.value, value="from" * isinstance(node, ast.YieldFrom))

    YieldFrom = Yield

    def ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Node:
        kind = {ast.ListComp: "list", ast.SetComp: "set"}.get(type(node), "generator")
        mark, value = getattr(node, "unpacks", None), node.elt
        if isinstance(value, ast.Starred):
            mark, value = "*", value.value
        element = self.made_of("spread", value, value, value=mark) if mark else self.one(value)
        parts = [element, *self.loops(node.generators)]
        return Node("comprehension", "dict" if mark == "**" else kind, parts, _span(node))

    SetComp = GeneratorExp = ListComp

    def DictComp(self, node: ast.DictComp) -> Node:
        element = self.pair(node.key, node.value) if node.value else self.pair(None, node.key)
        parts = [element, *self.loops(node.generators)]
        return Node("comprehension", "dict", parts, _span(node))

    def loops(self, generators: Sequence[ast.comprehension]) -> Iterable[Node]:
        for loop in generators:
            target, iterable = self.one(loop.target), self.one(loop.iter)
            parts = (target, iterable, self.block(loop.ifs), block([]))
            yield Node(
                "loop", "for", parts, _spanning(target, iterable), _ASYNC if loop.is_async else NO_FLAGS
            )
