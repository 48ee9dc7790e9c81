"""Iterables and comprehensions."""

from __future__ import annotations

import ast
import contextlib
import functools
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import consumers, functions, sequences, shapes
from demur.proof.semantics import values as v
from demur.proof.semantics.bindings import free_names, yields
from demur.proof.semantics.comparison import truth
from demur.proof.semantics.expressions import ITERATORS, Arguments, Expressions, builtin_name
from demur.proof.semantics.machine import require_unchanged
from demur.proof.semantics.scopes import Builtin, Frame, Function, Module
from demur.proof.semantics.sequences import content
from demur.proof.semantics.values import Box, Const, Seq, Unsupported, Value


@dataclass
class Source:
    """An iterator, as the sequence that it would go through if its containers stayed as they now are."""

    view: Callable[[], Seq]
    #: Containers that must not change while it is in use, with their content at the start.
    fixed: list[tuple[Box, Seq]] = field(default_factory=list)

    #: The lists that it follows through their changes.
    live: list[Box] = field(default_factory=list)

    def check(self) -> None:
        require_unchanged(self.fixed)


@dataclass
class Kept:
    """A generator expression in a variable. It is gone through once, with all as it was when it was made."""

    source: Source | None
    frame: Frame
    names: dict[str, Value]
    loops: int


def is_generator(function: Value) -> bool:
    return isinstance(function, Function) and yields(function.node)


class Iteration(Expressions):
    #: The loops whose head the path has passed.
    passed: tuple[Any, ...] = ()

    @abstractmethod
    def arguments_of(self, node: ast.Call) -> Arguments: ...

    @abstractmethod
    def generated(self, function: Function, args: list[Value], keywords: dict[str, Value]) -> Source: ...

    def callee(self, node: ast.Call) -> Value:
        """What is called, where finding that out has no effect. Otherwise None."""
        match node.func:
            case ast.Name():
                return self.evaluate(node.func)
            case ast.Attribute(ast.Name() as owner):
                found = self.evaluate(owner)
                if isinstance(found, Const) and isinstance(found.value, Module | Builtin):
                    with contextlib.suppress(Unsupported):
                        return self.attribute(found, node.func)
        return v.NONE

    def _on_GeneratorExp(self, node: ast.GeneratorExp) -> Value:
        self.require_effects("keeping a generator")
        if self.frame.parent:
            raise Unsupported("keeping a generator in a nested function")
        names = {name: self.frame.names[name] for name in free_names(node) & set(self.frame.names)}
        if any(isinstance(each, v.Code) for each in names.values()):
            raise Unsupported("keeping a generator that calls a nested function")
        return Const(Kept(self.source(node), self.frame, names, len(self.passed)))

    def kept_iterator(self, node: ast.expr) -> Kept | None:
        found = self.frame.names.get(node.id) if isinstance(node, ast.Name) else None
        return found.value if isinstance(found, Const) and isinstance(found.value, Kept) else None

    def _resumed(self, kept: Kept) -> Source:
        source, kept.source = kept.source, None
        is_alike = all(self.frame.names.get(name) is value for name, value in kept.names.items())
        if not (source and is_alike and kept.frame is self.frame and kept.loops == len(self.passed)):
            raise Unsupported("a generator that may be used twice, or after its variables have changed")
        self.require_effects("going through a generator that was kept")
        source.check()
        return source

    def source(self, node: ast.expr, ordered: bool = True, live: bool = False) -> Source:
        """With `live`, a list may change during the iteration, as it may in a `for` statement."""
        match node:
            case ast.Call() if (called := builtin_name(self.callee(node))) in ITERATORS:
                return self._iterator(called, node, live)
            case ast.Call() if is_generator(function := self.callee(node)):
                assert isinstance(function, Function)
                return self.generated(function, *self.arguments_of(node))
            case ast.Name() if not live and (kept := self.kept_iterator(node)):
                return self._resumed(kept)
            case ast.Call(ast.Attribute(owner, "keys" | "values" | "items" as view), [], []):
                box = v.entries(self.evaluate(owner))
                pairs = content(box, "dict")
                if isinstance(box, Box):
                    box.stored |= live
                column = {"keys": 0, "values": 1}.get(view)
                shown = v.tabulate(
                    "tuple",
                    pairs.length,
                    lambda k: pairs.at(k) if column is None else v.part(pairs.at(k), column),
                )
                return Source(lambda: shown, [(box, pairs)] if isinstance(box, Box) else [])
            case ast.GeneratorExp() if not live:
                made = self.without_failure(lambda: self.comprehension(node))
                return Source(lambda: made, self.watch())
        value = v.entries(self.evaluate(node))
        if isinstance(value, Box):
            value.stored |= live
            if live and value.content.kind == "list":
                return Source(lambda: value.content, live=[value])
        seq = sequences.in_some_order(self, value) if ordered else v.elements(value)
        return Source(lambda: seq, [(value, value.content)] if isinstance(value, Box) else [])

    def operands(self, left: ast.expr, right: ast.expr) -> tuple[Value, Value]:
        """Beside a set or other keys, the keys of a dict are a set."""
        sides = [self.source(each) if _is_keys(each) else self.evaluate(each) for each in (left, right)]
        views = [each for each in sides if isinstance(each, Source)]
        for view in views:
            view.check()
        first, second = (Box(x.view().as_kind("set")) if isinstance(x, Source) else x for x in sides)
        if views and not v.kind_of(first) == v.kind_of(second) == "set":
            raise Unsupported("an operator between the keys of a dict and what is not a set")
        return first, second

    def _iterator(self, name: str, node: ast.Call, live: bool) -> Source:
        args, keywords = node.args, {keyword.arg: keyword.value for keyword in node.keywords}
        if name == "enumerate" and args and len(args) + len(keywords) <= 2 and set(keywords) <= {"start"}:
            inner, given = self.source(args[0], live=live), [*args[1:], *keywords.values()]
            start = self.integer(self.without_failure(lambda: self.evaluate(given[0]))) if given else t.ZERO
            return Source(lambda: _zipped(self, [inner.view()], start), inner.fixed, inner.live)
        if name == "iter" and len(args) == 1 and not keywords:
            return self.source(args[0], live=live)
        if name == "itertools.pairwise" and len(args) == 1 and not keywords:
            made = (inner := self.source(args[0], live=live)).view()
            pairs = v.tabulate(
                "tuple", self.clamped(made.length - 1), lambda k: v.pair(made.at(k), made.at(k + 1))
            )
            return Source(lambda: pairs, [*inner.fixed, *[(box, box.content) for box in inner.live]])
        if name == "zip" and len(args) == 1 and isinstance(args[0], ast.Starred) and not keywords:
            return self._transposed(self.evaluate(args[0].value))
        if name in ("zip", "itertools.chain") and args and set(keywords) <= {"strict" * (name == "zip")}:
            return self._together(name, args, keywords.get("strict"), live)
        if name == "reversed" and len(args) == 1 and not keywords:
            value = self.evaluate(args[0])
            if isinstance(value, Box):
                value.stored |= live
            seq = sequences.backwards(v.elements(content(value, *sequences.ORDERED, "dict")))
            return Source(lambda: seq, [(value, value.content)] if isinstance(value, Box) else [])
        if name in ("map", "filter") and len(args) == 2 and not keywords and not live:
            made = self.without_failure(lambda: self._mapped(name, args[0], args[1]))
            return Source(lambda: made, self.watch())
        raise Unsupported(f"{name}() in this form or place")

    def _together(self, name: str, args: list[ast.expr], strict: ast.expr | None, live: bool) -> Source:
        if any(isinstance(part, ast.NamedExpr) for arg in args[1:] for part in ast.walk(arg)):
            raise Unsupported("`:=` after an argument that may be lazy")
        sources = [self.source(arg, live=live) for arg in args]
        fixed = [each for source in sources for each in source.fixed]
        lists = [box for source in sources for box in source.live]
        require_unchanged(fixed)
        if name == "zip" and (strict is None or ast.unparse(strict) == "False"):
            return Source(lambda: _zipped(self, [source.view() for source in sources]), fixed, lists)
        views = [source.view().as_kind("tuple") for source in sources]
        if strict:
            are_alike = [t.equal(views[0].length, each.length) for each in views]
            is_plain = t.conjoin(t.constant(ast.unparse(strict) == "True"), *are_alike)
            self.require(is_plain, Unsupported("a strict zip() of lengths that may differ"))
        made = _zipped(self, views) if strict else functools.reduce(v.joined, views)
        return Source(lambda: made, [*fixed, *[(box, box.content) for box in lists]])

    def _transposed(self, table: Value) -> Source:
        rows = content(table, "list", "tuple").as_kind("list")
        if shapes.family(shapes.shape_of(rows).parts[0]) not in ("list", "tuple", "str", "nothing"):
            raise Unsupported("zip() of such rows")
        made = content(self.prelude("transposed", Box(rows)))
        return Source(lambda: made, [(box, box.content) for box in v.boxes_in(table)])

    def _mapped(
        self, name: str, function_node: ast.expr, iterable: ast.expr, seen: list[Value] | None = None
    ) -> Seq:
        function, seq = self.evaluate(function_node), self.source(iterable).view()
        watched, results = self.watch(), [] if seen is None else seen

        def applied(item: Value) -> Value:
            try:
                results.append(
                    item if name == "filter" and function is v.NONE else self.call(function, [item])
                )
            finally:
                require_unchanged(watched)
            return results[-1]

        if name == "map":
            return functions.mapping(self, seq, applied)
        return self._kept(functions.mapping(self, seq, lambda item: v.pair(truth(applied(item)), item)))

    def consumed(self, node: ast.expr, ordered: bool = True, seen: list[Value] | None = None) -> Seq:
        match node:
            case ast.GeneratorExp():
                return self.comprehension(node, ordered, seen, lazy=True)
            case ast.Call(ast.Name() as name, [function, iterable], []) if (
                builtin_name(self.evaluate(name)) == "map"
            ):
                return self._mapped("map", function, iterable, seen)
            case ast.Call(ast.Name() as name, [ast.Name() | ast.Call(ast.Name("set")) as inner], []) if (
                not ordered and builtin_name(self.evaluate(name)) == "list"
            ):
                return self.consumed(inner, ordered)  # nothing sees the order that the list gives a set
        source = self.source(node, ordered)
        source.check()
        return source.view()

    def _scope(self, node: Any) -> Frame:
        targets = [part for each in node.generators for part in ast.walk(each.target)]
        names = frozenset(part.id for part in targets if isinstance(part, ast.Name))
        if any(each.is_async for each in node.generators) or any(
            isinstance(p, ast.Subscript | ast.Attribute) for p in targets
        ):
            raise Unsupported("this form of comprehension")
        # The `for` clauses share one scope, so a name that two of them bind keeps its value between rounds.
        bound = Counter(part.id for part in targets if isinstance(part, ast.Name))
        for part in ast.walk(node) if bound.total() > len(bound) else ():
            if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load) and bound[part.id] > 1:
                raise Unsupported(f"a comprehension that binds `{part.id}` twice")
        return Frame(self.frame.module, {}, names, self.frame)

    def _enter(
        self, frame: Frame, generator: ast.comprehension, item: Value, action: Callable[[Term], Any]
    ) -> Any:
        """Bind the target in a frame of its own, and hand `action` the outcome of the `if` clauses."""

        def run() -> Any:
            self.assign(generator.target, item)
            return action(self.all_of(functools.partial(self.test, test) for test in generator.ifs))

        return self.within(Frame(frame.module, dict(frame.names), frame.locals, frame.parent), run)

    def padded(self, node: ast.GeneratorExp | ast.ListComp, neutral: Term, total: str) -> Seq:
        return self.comprehension(node, ordered=False, folding=(total, neutral))

    def first_of(self, node: ast.GeneratorExp | ast.Call, default: ast.expr | None = None) -> Value:
        if isinstance(node, ast.Call):
            kept: Any = self.source(node).view()
        else:
            kept = self.without_failure(lambda: self.comprehension(node))
        if default is None:
            self.require(truth(kept), Unsupported("next() that may raise StopIteration"))
            return kept.at(t.ZERO)  # type: ignore[no-any-return]
        otherwise = self.without_failure(lambda: self.evaluate(default))
        return kept.at(t.ZERO) if self.branch(truth(kept)) else otherwise  # type: ignore[no-any-return]

    def comprehension(
        self,
        node: Any,
        ordered: bool = True,
        seen: list[Value] | None = None,
        lazy: bool = False,
        folding: tuple[str, Term] | None = None,
    ) -> Seq:
        produced, walked = [] if seen is None else seen, set[str]()

        def expand(source: Source, frame: Frame, depth: int) -> Seq:
            walked.add(source.view().kind)
            generator, is_last = node.generators[depth], depth + 1 == len(node.generators)

            def produce(passes: Term) -> Value:
                if not self.branch(passes):
                    return v.pair(t.TRUE, folding[1]) if folding else v.pair(t.FALSE, v.NOTHING)
                if is_last:
                    produced.append(value := self.evaluate(node.elt))
                    # Only integers add up the same in any order or grouping.
                    is_regrouped = folding and (
                        depth or "set" in walked or folding[0] != "sum" or not v.record_of(value)
                    )
                    return v.pair(t.TRUE, self.integer(value) if is_regrouped else value)
                inner = expand(self.source(node.generators[depth + 1].iter, ordered), self.frame, depth + 1)
                return v.pair(
                    t.TRUE,
                    functions.call(self, folding[0], [inner], {}) if folding else Box(inner.as_kind("list")),
                )

            def step(item: Value) -> Value:
                result: Value = self._enter(frame, generator, item, produce)
                source.check()
                return result

            kept = self._kept(functions.mapping(self, source.view(), step))
            return kept if is_last or folding else self._flattened(kept)

        first = self.source(node.generators[0].iter, ordered)
        if not lazy and ordered:
            return expand(first, self._scope(node), 0)
        # Its consumer works between the elements, or a set gives them in another order.
        watched = self.watch()

        def require_known_order() -> None:
            if "set" in walked:
                raise Unsupported("a call that may not end, while iterating over a set")

        try:
            with self.ahead_of_python(require_known_order):
                result = expand(first, self._scope(node), 0)
        except v.Raised as raised:
            require_unchanged(watched)
            if first.view().kind == "set" or (not ordered and len(node.generators) > 1):
                raise Unsupported(f"{raised.kind.__name__} while iterating over a set") from None
            raise
        require_unchanged(watched)
        if "set" in walked and not (self.is_concrete or folding or _is_alike_in_any_order(result)):
            raise Unsupported("values of mixed or mutable types, in the order of a set")
        return result

    def _kept(self, flagged: Seq) -> Seq:
        """The second parts of those pairs whose first part is true."""
        if flagged.items is not None:
            return v.listed(
                "tuple", [v.part(p, 1) for p in flagged.items if self.branch(truth(v.part(p, 0)))]
            )
        flags = v.tabulate("list", flagged.length, lambda k: truth(v.part(flagged.at(k), 0)))
        if flags.element is t.TRUE:
            return v.tabulate("tuple", flagged.length, lambda k: v.part(flagged.at(k), 1))
        places = content(self.prelude("positions", Box(flags)))
        return v.tabulate("tuple", places.length, lambda k: v.part(flagged.at(self.integer(places.at(k))), 1))

    def _flattened(self, rows: Seq) -> Seq:
        if rows.items is not None:
            return functools.reduce(v.joined, map(content, rows.items), v.listed("tuple", []))
        return content(self.prelude("flatten", Box(rows.as_kind("list"))))

    def quantified(self, node: ast.GeneratorExp, wanted: bool) -> Term:
        def each(source: Source, frame: Frame, depth: int) -> Term:
            def inner() -> Term:
                if depth + 1 < len(node.generators):
                    return each(self.source(node.generators[depth + 1].iter, False), self.frame, depth + 1)
                return t.equal(self.test(node.elt), t.constant(wanted))

            def filtered(passes: Term) -> Term:
                return t.negate(self.all_of([lambda: passes, lambda: t.negate(inner())]))

            def holds(item: Value) -> Term:
                result: Term = self._enter(frame, node.generators[depth], item, filtered)
                source.check()
                return result

            return self._for_each(source.view(), holds)

        return each(self.source(node.generators[0].iter, False), self._scope(node), 0)

    def _for_each(self, seq: Seq, holds: Callable[[Value], Term]) -> Term:
        if seq.items is not None and seq.kind != "set":
            return self.all_of(functools.partial(holds, item) for item in seq.items)
        if seq.kind == "set":
            return v.over(self.without_failure(lambda: functions.mapping(self, seq, holds)), truth)
        index = t.variable()
        merged = self.merge(lambda: holds(seq.at(index)), t.between(0, index, t.unclamped(seq.length)))
        passes = t.TRUE if merged.value is v.NOTHING else truth(merged.value)
        stops = t.conjoin(merged.succeeds, t.negate(passes))
        stopped = t.negate(t.every(t.ZERO, index, lambda j: t.negate(t.substitute(stops, {index: j}))))
        functions.require_each(
            self,
            merged.failures,
            lambda failing: t.forall(index, t.ZERO, seq.length, t.implies(failing, stopped)),
        )
        # Where nothing failed before the first stop, an element that would fail lies beyond it.
        return t.forall(index, t.ZERO, seq.length, t.conjoin(merged.succeeds, passes))


def _is_keys(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Attribute(_, "keys"), [], []):
            return True
    return False


def _is_alike_in_any_order(seq: Seq) -> bool:
    return consumers.are_ordered(seq) and consumers.are_interchangeable(seq)


def _zipped(m: Expressions, columns: list[Seq], start: Term | None = None) -> Seq:
    def row(k: Term) -> Iterator[Value]:
        yield from [] if start is None else [start + k]
        yield from (column.at(k) for column in columns)

    length = functools.reduce(m.smaller, [column.length for column in columns])
    return v.tabulate("tuple", length, lambda k: v.listed("tuple", row(k)))
