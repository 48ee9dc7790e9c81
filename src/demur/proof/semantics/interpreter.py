"""Statements and calls. On concrete values this runs a program, and on symbolic ones it follows a path."""

from __future__ import annotations

import ast
import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import (
    inner_annotations,
    operators,
    patterns,
    prelude,
    prelude_coding,
    prelude_facts,
    prelude_text,
    sequences,
)
from demur.proof.semantics import values as v
from demur.proof.semantics.bindings import defaults_of, local_names, yields
from demur.proof.semantics.calls import Calls
from demur.proof.semantics.iteration import Source
from demur.proof.semantics.machine import Decisions
from demur.proof.semantics.objects import Thrown
from demur.proof.semantics.scopes import Frame, Function, Module
from demur.proof.semantics.sequences import Slice, content
from demur.proof.semantics.values import Box, Code, Const, Raised, Unsupported, Value

_DEEPEST_CALL = 60
_YIELDED = "<yielded>"


class Return(Exception):
    def __init__(self, value: Value) -> None:
        self.value = value


class Break(Exception):
    pass


class Continue(Exception):
    pass


class Summaries(Protocol):
    def call(self, m: Interpreter, function: Function, args: list[Value]) -> Value | None:
        """The result of a call that is not to be followed into the function's body, or else None."""


@functools.cache
def prelude_module() -> Module:
    body = [
        node
        for part in (prelude, prelude_coding, prelude_text, prelude_facts)
        for node in ast.parse(Path(str(part.__file__)).read_bytes()).body
    ]
    kept = [node for node in body if not isinstance(node, ast.ImportFrom)]
    return Module(ast.Module(kept, []), "the prelude", is_library=True)


class Interpreter(Calls):
    #: How many rounds of a loop are followed one by one, where it is not known to need them.
    unrolling = 0
    prefers_summaries = False

    def __init__(
        self, summaries: Summaries | None = None, script: Decisions = (), steps: int = 20_000
    ) -> None:
        super().__init__(script)
        self.summaries, self.steps = summaries, steps
        self.frame = Frame(prelude_module())
        self.calls: list[Function] = []
        self.handling: list[Raised] = []
        #: Terms that the path has named, such as calls of lemmas. What is known of them is to be used.
        self.mentions: list[Term] = []
        self.summarised: list[Any] = []
        #: Every call that was summarised is known to end.
        self.calls_end = True

    def prelude(self, name: str, *args: Value) -> Any:
        return self.call_function(prelude_module().functions[name], args, {})

    def call_function(self, function: Function, args: Sequence[Value], keywords: dict[str, Value]) -> Value:
        bound = self.bind(function, args, keywords)
        is_marked = function.module is prelude_module() and function.name in prelude.NATIVE
        if is_marked and (result := self._on_constants(function.name, bound)) is not None:
            return result
        if self.summaries and (result := self.summaries.call(self, function, bound)) is not None:
            return result
        if is_marked:
            raise Unsupported(f"{function.name}() on these values")
        return self.enter(function, bound)

    def _on_constants(self, name: str, args: list[Value]) -> Value | None:
        try:
            concrete = [v.lower(arg) for arg in args]
        except v.NotConcrete:
            return None
        if not all(operators.is_known(arg, records_too=True) for arg in args):
            return None
        if name == "flatten" or (name in ("power", "factorial") and concrete[-1] > 100_000 // len(name)):
            return None
        return operators.natively(self, prelude.NATIVE[name], args, f"{name}()", records_too=True)

    def bind(self, function: Function, args: Sequence[Value], keywords: dict[str, Value]) -> list[Value]:
        spec, names = function.node.args, function.parameters
        positional = len(spec.posonlyargs) + len(spec.args)
        given = dict(zip(names[:positional], args, strict=False))
        given |= {spec.vararg.arg: v.listed("tuple", args[positional:])} if spec.vararg else {}
        allowed = set(names[len(spec.posonlyargs) :]) - set(given)
        if spec.kwarg or (len(args) > positional and not spec.vararg) or not set(keywords) <= allowed:
            raise Unsupported(f"calling {function.name}() with these arguments")
        given |= keywords
        for name, default in zip(names, defaults_of(spec), strict=False):
            if name not in given:
                if default is None:
                    raise Unsupported(f"calling {function.name}() without `{name}`")
                function.module.require_defined_before(default, function.node)
                given[name] = self.constant(default, Frame(function.module))
                if next(v.boxes_in(given[name]), None):
                    raise Unsupported(f"the default of `{name}`, which earlier calls may have changed")
        return [given[name] for name in names]

    def constant(self, node: ast.expr, frame: Frame) -> Value:
        handling, self.handling = self.handling, []  # it was evaluated while the module loaded
        try:
            return super().constant(node, frame)
        finally:
            self.handling = handling

    def generated(self, function: Function, args: list[Value], keywords: dict[str, Value]) -> Source:
        """A generator that cannot raise, go on for ever or change what others see can run all at once."""
        bound = self.bind(function, args, keywords)
        if function.closure or any(isinstance(each, Code) for each in bound):
            raise Unsupported("a generator that is nested, or is given a function")
        foreign, self.foreign = self.foreign, len(self.boxes)
        produced = self.new(v.listed("list", []))

        def refuse() -> None:
            raise Unsupported("a generator that may not end")

        try:
            with self.ahead_of_python(refuse):
                self.enter(function, bound, produced)
        except Raised as raised:
            raise Unsupported(f"{raised.kind.__name__} in a generator") from None
        finally:
            self.foreign = foreign
        seq, read = produced.content.as_kind("tuple"), [box for each in bound for box in v.boxes_in(each)]
        for box in read:
            box.stored = True
        return Source(lambda: seq, [(box, box.content) for box in read])

    def _yield(self, items: v.Seq) -> None:
        produced = self.frame.names[_YIELDED]
        assert isinstance(produced, Box)
        v.freeze(items)
        self.change(produced, v.joined(produced.content, items))

    def enter(self, function: Function, args: Sequence[Value], produced: Box | None = None) -> Value:
        """Follow a call into the function's body. `produced` gets what it yields."""
        if yields(function.node) and not produced:
            raise Unsupported(f"the generator {function.name}(), where it is not gone through at once")
        if len(self.calls) > _DEEPEST_CALL or (
            not self.is_concrete
            and self.calls.count(function) > max(self.unrolling, 2 * function.module.is_library)
        ):
            raise Unsupported(f"recursion through {function.name}()")
        names = dict(zip(function.parameters, args, strict=True))
        frame = Frame(
            function.module, names, local_names(function.node), function.closure, function, len(self.boxes)
        )
        frame.passed = (
            {} if function.module.is_library else {name: v.snapshot(x) for name, x in names.items()}
        )
        names |= {_YIELDED: produced} if produced else {}
        self.calls.append(function)
        line = self.line
        try:
            result: Value = self.within(frame, lambda: self._body(function.node.body))
        finally:
            self.calls.pop()
        if isinstance(result, Code):
            raise Unsupported("returning a function")
        self.line = line if self.calls else self.line
        return result

    def _body(self, body: list[ast.stmt] | ast.expr) -> Value:
        if isinstance(body, ast.expr):
            return self.evaluate(body)
        try:
            self.block(body)
        except Return as returned:
            return returned.value
        return v.NONE

    def block(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            if self.frame.module.has_shown_lines:
                self.line = node.lineno
            self.steps -= 1
            if self.steps < 0:
                raise Unsupported("a path this long")
            if (method := getattr(self, f"_do_{type(node).__name__}", None)) is None:
                raise Unsupported(f"`{ast.unparse(node).splitlines()[0][:60]}`")
            try:
                method(node)
            except Raised as raised:
                raised.line = raised.line or self.line
                raise

    def _do_Pass(self, node: ast.Pass) -> None:
        pass

    def _do_Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Yield):
            self._yield(v.listed("tuple", [self.evaluate(node.value.value) if node.value.value else v.NONE]))
        elif isinstance(node.value, ast.YieldFrom):
            self._yield(self.consumed(node.value.value))
        elif not isinstance(node.value, ast.Constant) and isinstance(
            value := self.evaluate(node.value), Term
        ):
            self.mentions += [] if value.free else [value]

    def _do_Assign(self, node: ast.Assign) -> None:
        match node.targets, node.value:
            case [ast.Tuple(targets)], ast.Tuple(parts) if len(targets) == len(parts) and not any(
                isinstance(each, ast.Starred) for each in (*targets, *parts)
            ):  # no tuple is made, which would be one more holder of the containers in it
                for target, part in zip(targets, [self.evaluate(each) for each in parts], strict=True):
                    self.assign(target, part)
                return
        value = self.evaluate(node.value)
        for target in node.targets:
            self.assign(target, value)

    def _do_AnnAssign(self, node: ast.AnnAssign) -> None:
        if not isinstance(node.target, ast.Name) and not (
            isinstance(node.target, ast.Attribute) and node.value
        ):
            raise Unsupported("an annotation on what is not a name")
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def _do_AugAssign(self, node: ast.AugAssign) -> None:
        target = node.target

        def update(container: Value) -> Value:
            assert isinstance(target, ast.Subscript)
            key = self.key(target.slice)
            self.store(container, key, self._in_place(node, self.force(self.item(container, key))))
            return container

        if isinstance(target, ast.Attribute):
            owner = self.evaluate(target.value)
            self.set_attribute(owner, target, self._in_place(node, self.force(self.attribute(owner, target))))
        elif not isinstance(target, ast.Subscript):
            self.assign(target, self._in_place(node, self.evaluate(target)))
        elif self.is_own_row(target.value):
            self.change_row(target.value, update)
        else:
            update(self.evaluate(target.value))

    def _in_place(self, node: ast.AugAssign, left: Value) -> Value:
        if not isinstance(left, Box) or v.record_of(left):
            return self.force(self.binary(node.op, left, self.evaluate(node.value), in_place=True))
        if isinstance(node.op, ast.Add) and left.content.kind == "list":
            more = self.extension(node.value, left)
            self.change(left, v.joined(left.content, more))
        else:
            self.change(left, content(operators.binary(self, node.op, left, self.evaluate(node.value))))
        return left

    def _do_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Attribute | ast.Tuple | ast.List):
                raise Unsupported(f"`{ast.unparse(node)[:60]}`")
            if not isinstance(target, ast.Subscript):
                self.evaluate(target)
                self.assign(target, v.UNBOUND)
                continue
            container, key = self.evaluate(target.value), self.key(target.slice)
            if isinstance(key, Slice):
                sequences.splice(self, container, key, v.listed("tuple", []))
            else:
                sequences.pop(self, container, key)

    def _do_If(self, node: ast.If) -> None:
        self.block(node.body if self.branch(self.test(node.test)) else node.orelse)

    def _do_Match(self, node: ast.Match) -> None:
        subject = self.evaluate(node.subject)
        for case in node.cases:
            bound: dict[str, Value] = {}
            if patterns.matches(self, case.pattern, subject, bound):
                self.frame.names |= bound
                if not case.guard or self.branch(self.test(case.guard)):
                    self.block(case.body)
                    break

    def _do_Return(self, node: ast.Return) -> None:
        raise Return(self.evaluate(node.value) if node.value else v.NONE)

    def _do_Break(self, node: ast.Break) -> None:
        raise Break

    def _do_Continue(self, node: ast.Continue) -> None:
        raise Continue

    def _do_Assert(self, node: ast.Assert) -> None:
        if not self.branch(self.test(node.test)):
            self.exception(AssertionError, [node.msg] if node.msg else [])
            raise Raised(AssertionError)

    def _do_FunctionDef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise Unsupported("a decorator")
        inner_annotations.require_harmless(node, self.frame.module, self.frame.visible)
        self.frame.names[node.name] = self.closure(node)

    def _do_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        self.frame.names |= self.imported(node)

    _do_ImportFrom = _do_Import

    def _do_Raise(self, node: ast.Raise) -> None:
        if node.exc is None and self.handling:
            raise self.handling[-1]
        kinds = [
            self._thrown(each) for each in (node.exc, node.cause) if each and ast.unparse(each) != "None"
        ]
        if node.exc is None or ast.unparse(node.exc) == "None":
            raise Unsupported("`raise` with nothing to raise")
        raise Raised(kinds[0].kind, kinds[0].state)

    def _thrown(self, node: ast.expr) -> Thrown:
        value = self.evaluate(node)
        if isinstance(value, Const) and isinstance(value.value, type):
            value = self.exception(value.value, [])
        if isinstance(value, Const) and isinstance(value.value, Thrown):
            return value.value
        raise Unsupported("raising what is not an exception")

    def exception_classes(self, node: ast.expr) -> tuple[type[BaseException], ...]:
        values = [self.evaluate(each) for each in (node.elts if isinstance(node, ast.Tuple) else [node])]
        kinds = tuple(x.value for x in values if isinstance(x, Const) and isinstance(x.value, type))
        if len(kinds) < len(values):
            raise Unsupported(f"`{ast.unparse(node)}` as an exception class")
        return kinds

    def _do_Try(self, node: ast.Try) -> None:
        try:
            try:
                self.block(node.body)
            except Raised as raised:
                with self._handling(raised):
                    self._handle(node.handlers, raised)
            else:
                self.block(node.orelse)
        except Raised as raised:
            with self._handling(raised):
                self.block(node.finalbody)
            raise
        except (Return, Break, Continue) as leaving:
            if isinstance(leaving, Return) and isinstance(leaving.value, Box):
                leaving.value.stored = True
            self.block(node.finalbody)
            raise
        self.block(node.finalbody)

    def _handle(self, handlers: list[ast.ExceptHandler], raised: Raised) -> None:
        for handler in handlers:
            if handler.type is None or issubclass(raised.kind, self.exception_classes(handler.type)):
                names = self.frame.names
                names |= {handler.name: Const(Thrown(raised.kind, raised.state))} if handler.name else {}
                try:
                    return self.block(handler.body)
                finally:
                    names |= {handler.name: v.UNBOUND} if handler.name else {}
        raise raised

    @contextlib.contextmanager
    def _handling(self, raised: Raised) -> Iterator[None]:
        self.handling.append(raised)
        try:
            yield
        finally:
            self.handling.pop()

    def _do_While(self, node: ast.While) -> None:
        self.loop(node, None)

    def _do_For(self, node: ast.For) -> None:
        self.loop(node, self.source(node.iter, live=True))

    def loop(self, node: ast.For | ast.While, source: Source | None) -> None:
        """Follow a loop round by round."""
        rounds = undecided = 0
        while True:
            before = len(self.taken)
            if not self.next_round(node, source, t.number(rounds)):
                return self.block(node.orelse)
            rounds, undecided = rounds + 1, undecided + (len(self.taken) > before)
            if undecided > self.unrolling or (rounds > 10 * v.MOST_ITEMS and not self.is_concrete):
                self.require_effects("a loop")
                raise Unsupported("a loop with more rounds than were followed")
            if not self.round(node):
                return None

    def next_round(self, node: ast.For | ast.While, source: Source | None, done: Term) -> bool:
        if isinstance(node, ast.While):
            return self.branch(self.test(node.test))
        assert source
        source.check()
        seq = source.view()
        if not self.branch(t.less(done, t.unclamped(seq.length))):
            return False
        self.assign(node.target, seq.at(done))
        return True

    def round(self, node: ast.For | ast.While) -> bool:
        """Whether the loop goes on."""
        try:
            self.block(node.body)
        except Break:
            return False
        except Continue:
            pass
        return True


def run(
    function: Function,
    args: Callable[[Interpreter], Sequence[Value]],
    steps: int = 20_000,
    summaries: Summaries | None = None,
) -> Value:
    """Run a function on concrete values."""
    interpreter = Interpreter(summaries, steps=steps)
    interpreter.is_concrete = True
    try:
        return interpreter.enter(function, args(interpreter))
    except RecursionError:
        raise Unsupported("recursion this deep") from None
