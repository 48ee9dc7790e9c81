"""Expressions, and the targets of assignment."""

from __future__ import annotations

import ast
import functools
import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import (
    consumers,
    functions,
    mappings,
    operators,
    rows,
    sequences,
    specs,
    standard,
    templates,
)
from demur.proof.semantics import values as v
from demur.proof.semantics.comparison import require_hashable, truth
from demur.proof.semantics.formats import Template, is_printable
from demur.proof.semantics.machine import Impure, Machine
from demur.proof.semantics.scopes import Builtin, Frame, Function, Module, imports_of
from demur.proof.semantics.sequences import Slice, content
from demur.proof.semantics.shapes import INT, shape_of
from demur.proof.semantics.values import Box, Const, Seq, Unsupported, Value

Arguments = tuple[list[Value], dict[str, Value]]
ITERATORS = ("enumerate", "zip", "reversed", "map", "filter", "iter", "itertools.pairwise", "itertools.chain")


@dataclass(frozen=True)
class Deferred:
    """A variable at the head of a loop that gets a value only if something reads it."""

    demand: Callable[[], None]


class Expressions(Machine):
    frame: Frame
    #: What is evaluated is about to be assumed, so the form that is easiest to use is the best.
    is_assuming = False

    @abstractmethod
    def call_function(
        self, function: Function, args: Sequence[Value], keywords: dict[str, Value]
    ) -> Value: ...

    @abstractmethod
    def consumed(self, node: ast.expr, ordered: bool = True, seen: list[Value] | None = None) -> Seq:
        """All the elements of an iterable. `seen` gets those that a lazy one may give before it raises."""

    @abstractmethod
    def comprehension(self, node: Any, ordered: bool = True, seen: list[Value] | None = None) -> Seq: ...

    @abstractmethod
    def operands(self, left: ast.expr, right: ast.expr) -> tuple[Value, Value]: ...

    @abstractmethod
    def apply(self, function: Value, args: Sequence[Value], keywords: dict[str, Value]) -> Value: ...

    @abstractmethod
    def set_attribute(self, owner: Value, node: ast.Attribute, value: Value) -> None: ...

    @abstractmethod
    def subscript(self, container: Value, key: Value) -> Value | None:
        """What a class of the program makes of `container[key]`, if it has a say."""

    @abstractmethod
    def compare(self, op: ast.cmpop, left: Value, right: Value) -> Term: ...

    @abstractmethod
    def truth_of(self, value: Value) -> Term: ...

    @abstractmethod
    def is_own_row(self, node: ast.expr) -> bool: ...

    @abstractmethod
    def change_row(self, node: ast.expr, change: Callable[[Value], Value]) -> Value: ...

    @property
    def is_in_library(self) -> bool:
        return self.frame.module.is_library

    def binary(self, op: ast.operator, left: Value, right: Value, in_place: bool = False) -> Value:
        if isinstance(op, ast.Mod) and v.kind_of(left) == "str":
            return templates.with_percent(self, left, right)
        return operators.binary(self, op, left, right)

    def evaluate(self, node: ast.expr) -> Value:
        if self.frame.module.has_shown_lines:
            self.line = node.lineno
        if (method := getattr(self, f"_on_{type(node).__name__}", None)) is None:
            raise Unsupported(f"`{ast.unparse(node)[:60]}`")
        return self.force(method(node))

    def within(self, frame: Frame, action: Callable[[], Any]) -> Any:
        outer, self.frame = self.frame, frame
        try:
            return action()
        finally:
            self.frame = outer

    def test(self, node: ast.expr) -> Term:
        """The truth of an expression, with as few splits of the path as can be."""
        match node:
            case ast.BoolOp(ast.And(), operands):
                return self.all_of(functools.partial(self.test, operand) for operand in operands)
            case ast.BoolOp(ast.Or(), operands):
                return t.negate(self.all_of(functools.partial(self._fails, operand) for operand in operands))
            case ast.UnaryOp(ast.Not(), operand):
                return self._fails(operand)
        return self.truth_of(self.evaluate(node))

    def _fails(self, node: ast.expr) -> Term:
        return t.negate(self.test(node))

    def all_of(self, tests: Iterable[Callable[[], Term]]) -> Term:
        """Each test is made only if those before it passed."""
        result = t.TRUE
        for test in tests:
            result = self.facts.simplify(result)
            if result is t.FALSE:
                break
            try:
                passed = test() if result is t.TRUE else self.under(result, test)
            except Impure:
                if result is t.TRUE or self.protected >= 0:
                    raise
                passed = result = test() if self.branch(result) else t.FALSE
            result = t.conjoin(result, t.FALSE if passed is v.NOTHING else truth(passed))
        return result

    def _on_Constant(self, node: ast.Constant) -> Value:
        return v.lift(node.value)

    def _on_Name(self, node: ast.Name) -> Value:
        frame: Frame | None = self.frame
        while frame and node.id not in frame.names and node.id not in frame.locals:
            frame = frame.parent
        if frame is None:
            return self._global(node, self.frame.module)
        value = self.force(frame.names.get(node.id, v.UNBOUND))
        if isinstance(value, Const) and isinstance(value.value, Deferred):
            value.value.demand()
        if v.kind_of(value) == "list being extended":
            raise Unsupported("reading a list while it is extended")
        if value is v.UNBOUND:
            is_own = frame is self.frame and frame.function is not None
            raise v.Raised(UnboundLocalError) if is_own else Unsupported(f"`{node.id}` unassigned")
        return value

    def _global(self, node: ast.Name, user: Module) -> Value:
        user.resolve(node.id)
        module, name = user.home_of(node)
        value = self._defined(module, name)
        if module is not user.owner(node.id) and isinstance(value, Box):
            user.owner(node.id).require_only_read(node.id, value)
        return value

    def _defined(self, module: Module, name: str) -> Value:
        if not name:
            return Const(module)
        if isinstance(found := module.resolve(name), ast.expr):
            value = self.constant(found, Frame(module))
            if next(v.boxes_in(value), None):
                if not _is_own_table(value, found, module):
                    raise Unsupported(f"the global `{name}`, which other code may have changed")
                module.require_only_read(name, value)
                v.freeze(value)
        else:
            _, is_imported, path = builtin_name(found).partition("import ")
            value = _imported(path, module) if is_imported else found
        module.relied_on.add(name)
        return value

    def constant(self, node: ast.expr, frame: Frame) -> Value:
        line = self.line
        merged = self.merge(lambda: self.within(frame, lambda: self.evaluate(node)))
        if merged.failures:
            raise Unsupported(f"`{ast.unparse(node)[:60]}` as a constant")
        self.line = line
        return merged.value

    def imported(self, node: ast.Import | ast.ImportFrom) -> dict[str, Value]:
        names = imports_of(node)
        is_unknown = isinstance(node, ast.Import) and any(
            each.name not in standard.MODULES for each in node.names
        )
        if is_unknown or len(names) < len(node.names):
            raise Unsupported(f"`{ast.unparse(node)[:60]}`")
        return {
            name: _imported(builtin.name.removeprefix("import "), self.frame.module)
            for name, builtin in names.items()
        }

    def _on_Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.evaluate(node.value), node)

    def attribute(self, owner: Value, node: ast.Attribute) -> Value:
        if isinstance(owner, Const) and isinstance(owner.value, Module):
            self.frame.module.require_unassigned(node.attr)
            value = self._defined(*owner.value.member(node.attr))
            if next(v.boxes_in(value), None):
                raise Unsupported(f"`{ast.unparse(node)[:60]}`, which other code may have changed")
            return value
        if (builtin_name(owner), node.attr) == ("dict", "fromkeys"):
            return Const(Builtin("dict.fromkeys"))
        if (module := builtin_name(owner)) in standard.MODULES:
            return _imported(f"{module}.{node.attr}", self.frame.module)
        raise Unsupported(f"the attribute `{ast.unparse(node)[:60]}`")

    def _on_BinOp(self, node: ast.BinOp) -> Value:
        match node:
            case ast.BinOp(ast.Constant(str(text)), ast.Mod(), ast.Tuple([first, *others])) if (
                others and templates.is_like_f_string(text)
            ):
                given = [self.evaluate(first)]
                given += [self.without_failure(functools.partial(self.evaluate, each)) for each in others]
                return templates.with_percent(self, v.lift(text), v.listed("tuple", given))
        return self.binary(node.op, *self.operands(node.left, node.right))

    def _on_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.test(node)
        return operators.unary(self, node.op, self.evaluate(node.operand))

    def _on_BoolOp(self, node: ast.BoolOp) -> Value:
        for operand in node.values[:-1]:
            value = self.evaluate(operand)
            if self.branch(self.truth_of(value)) == isinstance(node.op, ast.Or):
                return t.constant(isinstance(node.op, ast.Or)) if v.kind_of(value) == "bool" else value
        return self.evaluate(node.values[-1])

    def _on_Compare(self, node: ast.Compare) -> Value:
        if self.is_assuming and (ordered := self._equals_itself_sorted(node)) is not None:
            return ordered
        if not node.ops[1:] and not isinstance(node.ops[0], ast.In | ast.NotIn):
            return self.compare(node.ops[0], *self.operands(node.left, node.comparators[0]))
        return self._chain(self.evaluate(node.left), node.ops, node.comparators)

    def _equals_itself_sorted(self, node: ast.Compare) -> Term | None:
        """`xs == sorted(xs)` for integers, without all else that is known of `sorted`."""
        for this, other in itertools.permutations([node.left, node.comparators[0]]):
            match node.ops, this, other:
                case [ast.Eq()], ast.Name(name), ast.Call(ast.Name("sorted"), [ast.Name(same)], []) if (
                    name == same and builtin_name(self.evaluate(other.func)) == "sorted"
                ):
                    if v.kind_of(xs := self.evaluate(this)) == "list" and shape_of(xs).parts == (INT,):
                        return truth(self.prelude("is_ascending", xs))
        return None

    def _chain(self, left: Value, ops: list[ast.cmpop], rest: list[ast.expr]) -> Term:
        match ops, rest[0]:
            case [ast.In() | ast.NotIn()], ast.Call(
                ast.Attribute(_, "keys" | "values" | "items" as view), []
            ):
                right: Value = self.consumed(rest[0]).as_kind("tuple")
                if view != "values":
                    require_hashable(left if view == "keys" else v.part(v.underlying(left), 0))
            case _:
                right = self.evaluate(rest[0])
        first = self.compare(ops[0], left, right)
        return (
            self.all_of([lambda: first, lambda: self._chain(right, ops[1:], rest[1:])]) if ops[1:] else first
        )

    def _on_IfExp(self, node: ast.IfExp) -> Value:
        return self.evaluate(node.body if self.branch(self.test(node.test)) else node.orelse)

    def _on_NamedExpr(self, node: ast.NamedExpr) -> Value:
        self.require_effects("`:=`")
        if self.frame.function is None:
            raise Unsupported("`:=` inside a comprehension")
        self.frame.names[node.target.id] = value = self.evaluate(node.value)
        return value

    def _on_Lambda(self, node: ast.Lambda) -> Value:
        return self.closure(node)

    def closure(self, node: ast.Lambda | ast.FunctionDef) -> Value:
        if node.args.defaults or any(node.args.kw_defaults):
            raise Unsupported("a nested function with a default argument")
        return self.frame.module.nested.get(node) or Function(node, self.frame.module, self.frame)

    def _display(self, kind: str, nodes: list[ast.expr]) -> Seq:
        result = v.listed(kind, [])
        for node in nodes:
            if not isinstance(node, ast.Starred):
                more = v.listed(kind, [self.evaluate(node)])
            else:
                more = self.fed(kind, functools.partial(self.consumed, node.value, True))
            if kind == "set":  # a long display is built bit by bit
                require_hashable(more)
            result = v.joined(result, more)
        return result

    def _on_List(self, node: ast.List) -> Value:
        return self.new(self._display("list", node.elts))

    def _on_Tuple(self, node: ast.Tuple) -> Value:
        return self._display("tuple", node.elts)

    def _on_Set(self, node: ast.Set) -> Value:
        return self.new(sequences.distinct(self, self._display("set", node.elts).as_kind("list")))

    def _on_Dict(self, node: ast.Dict) -> Value:
        if None in node.keys:
            result = self.new(v.listed("dict", []))
            for key, value in zip(node.keys, node.values, strict=True):
                more = self.evaluate(
                    value if key is None else ast.copy_location(ast.Dict([key], [value]), key)
                )
                if mappings.is_typed(more) and value is node.values[0]:
                    result = self.new(v.listed(v.kind_of(more), v.parts_of(more)))
                else:
                    sequences.update(self, result, content(v.entries(more), "dict"))
            return result
        pairs = []
        for key, value in zip(filter(None, node.keys), node.values, strict=True):
            pairs.append(v.pair(self.evaluate(key), self.evaluate(value)))
            require_hashable(v.part(pairs[-1], 0))
        return functions.call(self, "dict", [v.listed("tuple", pairs)], {})

    def _on_ListComp(self, node: ast.ListComp) -> Value:
        return self.new(self.comprehension(node).as_kind("list"))

    def _on_SetComp(self, node: ast.SetComp) -> Value:
        items = self.fed("set", lambda seen: self.comprehension(node, False, seen))
        return self.new(sequences.distinct(self, items))

    def _on_DictComp(self, node: ast.DictComp) -> Value:
        entry = ast.copy_location(ast.Tuple([node.key, node.value], ast.Load()), node)
        pairs = self.fed(
            "dict", lambda seen: self.comprehension(ast.ListComp(entry, node.generators), True, seen)
        )
        return functions.call(self, "dict", [pairs], {})

    def fed(
        self,
        name: str,
        produce: Callable[[list[Value]], Seq],
        others: Callable[[], Arguments] = lambda: ([], {}),
    ) -> Seq:
        """The elements that a builtin takes one by one. What gives none counts only if it gets that far."""
        seen, frame = list[Value](), self.frame

        def require_reached(what: str) -> None:
            if not consumers.takes_all(name, seen, *self.within(frame, others)):
                raise Unsupported(f"{what} in an iterator that {name}() may not finish")

        try:
            with self.ahead_of_python(lambda: require_reached("a call that may not end")):
                return produce(seen)
        except v.Raised as raised:
            require_reached(raised.kind.__name__)
            raise

    def _on_JoinedStr(self, node: ast.JoinedStr) -> Value:
        return functools.reduce(
            v.joined, [content(self.evaluate(p)) for p in node.values], v.listed("str", [])
        )

    def fields(self, template: Template) -> list[Value]:
        """A template evaluates all of its arguments before it writes any, unless it is an f-string."""
        values = []
        for node, kinds in template.fields:
            values.append(value := self.evaluate(node))
            if v.kind_of(value) not in kinds:
                raise Unsupported(f"formatting a {v.kind_of(value)} with this template")
            if template.is_f_string:
                self.require(is_printable(value), ValueError)
        return values

    def _on_FormattedValue(self, node: ast.FormattedValue) -> Value:
        value = self.evaluate(node.value)
        parts = getattr(node.format_spec, "values", [])
        if node.conversion != -1:
            if not all(isinstance(each, ast.Constant) for each in parts):
                raise Unsupported("a conversion before a format specification that is not a constant")
            value = specs.converted(self, value, chr(node.conversion))
        match [each for each in parts if not isinstance(each, ast.Constant)]:
            case [ast.FormattedValue(inner, -1, None) as field]:
                width, at = self.evaluate(inner), parts.index(field)
                before, after = ("".join(x.value for x in side) for side in (parts[:at], parts[at + 1 :]))
                if v.kind_of(width) == "int" and not operators.is_constant(width):
                    return specs.written_to_width(self, value, before, self.integer(width), after)
                middle = specs.constant_text(specs.text_of(self, width), "a format specification")
                return specs.written(self, value, v.lift(before + middle + after))
        return specs.written(self, value, self.evaluate(node.format_spec) if node.format_spec else v.lift(""))

    def key(self, node: ast.expr) -> Value | Slice:
        if isinstance(node, ast.Slice):
            return Slice(*[self.evaluate(p) if p else v.NONE for p in (node.lower, node.upper, node.step)])
        return self.evaluate(node)

    def _on_Subscript(self, node: ast.Subscript) -> Value:
        return self.item(self.evaluate(node.value), self.key(node.slice))

    def item(self, container: Value, key: Value | Slice) -> Value:
        found = None if isinstance(key, Slice) else self.subscript(container, key)
        return sequences.get(self, container, key) if found is None else found

    def without_failure(self, evaluate: Callable[[], Value]) -> Any:
        """What Python evaluates bit by bit can be taken at once, if it has no effect and cannot fail."""
        merged = self.merge(evaluate)
        self.require(merged.succeeds, Unsupported("a lazy iterator that may raise"))
        return self.force(merged.value)

    def call(self, function: Value, args: Sequence[Value]) -> Value:
        args = [self.force(arg) for arg in args]
        if (name := builtin_name(function)) in ("dict", "collections.Counter") and args:
            raise Unsupported(f"calling {name}() in this way")
        if name in functions.CONSUMERS and (len(args) == 1 or (name == "sum" and args)):
            args[0] = sequences.in_some_order(self, args[0])
        return self.force(self.apply(function, args, {}))

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.frame.names[name] = value
            case ast.Attribute(owner):
                self.set_attribute(self.evaluate(owner), target, self.force(value))
            case ast.Subscript(row, key) if self.is_own_row(row):
                self.change_row(row, lambda box: self.store(box, self.key(key), self.force(value)) or box)  # type: ignore[func-returns-value]
            case ast.Subscript(owner, key):
                self.store(self.evaluate(owner), self.key(key), self.force(value))
            case ast.Tuple(parts) | ast.List(parts):
                self._unpack(parts, sequences.in_some_order(self, self.force(value)))
            case _:
                raise Unsupported(f"assigning to `{ast.unparse(target)[:60]}`")

    def store(self, container: Value, key: Value | Slice, value: Value) -> None:
        if not isinstance(key, Slice):
            sequences.put(self, container, key, value)
        elif isinstance(container, Box):
            sequences.put_slice(self, container, key, sequences.in_some_order(self, value))
        else:
            raise Unsupported(f"changing a {v.kind_of(container)}")

    def _unpack(self, parts: list[ast.expr], seq: Seq) -> None:
        star = next((n for n, part in enumerate(parts) if isinstance(part, ast.Starred)), len(parts))
        spare = seq.length - len(parts)
        self.require(t.equal(spare, t.ZERO) if star == len(parts) else t.at_least(spare, -1), ValueError)
        for n, part in enumerate(parts):
            if isinstance(part, ast.Starred):
                self.assign(part.value, self.new(v.tabulate("list", spare + 1, lambda k: seq.at(k + star))))
            else:
                self.assign(part, seq.at(t.number(n) if n < star else spare + n))


def _is_own_table(value: Value, node: ast.expr, module: Module) -> bool:
    """Whether it is a new container, which holds no other, or only new ones that hold none."""
    if not isinstance(value, Box) or not rows.is_new(node, module):
        return False
    inner = list(v.boxes_in(value.content))
    are_flat = not any(next(v.boxes_in(each.content), None) for each in inner)
    return not inner or (are_flat and rows.has_new_rows(node, module))


def builtin_name(value: Value) -> str:
    return value.value.name if isinstance(value, Const) and isinstance(value.value, Builtin) else ""


def _imported(name: str, user: Module) -> Value:
    if name not in (
        *standard.MODULES,
        *standard.FUNCTIONS,
        *standard.CONSTANTS,
        *standard.EXCEPTIONS,
        *standard.FLAGS,
    ):
        raise Unsupported(f"`import {name}`")
    user.require_unassigned(name.rpartition(".")[2])
    user.members_used.add(name)
    if name in standard.CONSTANTS:
        return v.lift(standard.CONSTANTS[name])
    return Const(standard.EXCEPTIONS.get(name) or standard.FLAGS.get(name) or Builtin(name))
