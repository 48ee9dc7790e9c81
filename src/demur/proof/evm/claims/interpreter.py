"""Running one claim on one path, by walking its syntax tree. None of its text is ever executed by Python."""

from __future__ import annotations

import ast
import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from demur.core.errors import InputError
from demur.proof.evm.claims import library, values
from demur.proof.evm.claims.calls import Call, Deployed, Session
from demur.proof.evm.claims.source import Claim, Claims
from demur.proof.evm.claims.storage import no_such
from demur.proof.evm.claims.values import Failure, Mistake, Object, Thing
from demur.proof.evm.program import abi
from demur.proof.evm.program.contract import Contract
from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import Data
from demur.proof.evm.symbolic.stops import CutShort, Excluded, Unsupported

Scope: TypeAlias = "ChainMap[str, Thing]"
_MOST_STEPS = 100_000
_MOST_DEPTH = 30


class NotGiven(Excluded):
    """The inputs are outside the domain that the claim states."""

    def __init__(self, text: str, truth: terms.Value) -> None:
        super().__init__(text)
        self.truth = truth


@dataclass
class Run:
    """What a claim did on one path."""

    arguments: dict[str, abi.Argument] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    #: The assertions that held, each with the number of calls made before it.
    asserted: dict[ast.Assert, int] = field(default_factory=dict)
    #: The conditions that were met, each with `assume`, `given` or `if`.
    conditions: dict[ast.expr, str] = field(default_factory=dict)
    #: Each `assume` and `given` in words, with the contract that a helper's parameter stood for.
    restrictions: list[tuple[str, str]] = field(default_factory=list)
    #: Where and why the claim is false, if it is.
    failure: str = ""

    @property
    def calls_checked(self) -> int:
        return max(self.asserted.values(), default=0)


def _in_words(condition: ast.expr, scope: Scope) -> str:
    contracts = {
        name: each.contract.name for name, each in scope.maps[0].items() if isinstance(each, Deployed)
    }
    return re.sub(r"(?<![\w.'])\w+", lambda word: contracts.get(word[0], word[0]), ast.unparse(condition))


def _require_checked(test: ast.expr, message: ast.expr | None = None) -> None:
    """Python would let these pass without looking at the conditions in them."""
    match test:
        case ast.Tuple([_, *_]) | ast.List([_, *_]):
            raise Mistake("a tuple or a list is always true. Remove the brackets")
        case ast.GeneratorExp() | ast.ListComp():
            raise Mistake("a comprehension is true whatever its items are. Use `all`, `any` or `len`")
        case ast.BoolOp(_, parts):
            for part in parts:
                _require_checked(part)
    if isinstance(message, ast.Compare | ast.BoolOp | ast.UnaryOp | ast.Call | ast.Attribute):
        raise Mistake("what follows the comma is only a message, and is not checked. Use `and`")


class _Return(Exception):
    def __init__(self, value: Thing) -> None:
        self.value = value


@dataclass
class _Helper(Object):
    interpreter: Interpreter
    node: ast.FunctionDef
    kind = "a function"

    def call(self, arguments: Sequence[Thing], keywords: Mapping[str, Thing]) -> Thing:
        names = [each.arg for each in self.node.args.args]
        if len(arguments) > len(names) or set(keywords) != set(names[len(arguments) :]):
            raise Mistake(f"`{self.node.name}` takes ({', '.join(names)})")
        return self.interpreter.enter(self.node, {**dict(zip(names, arguments, strict=False)), **keywords})


class Interpreter:
    """`negated` is one condition that is turned into its opposite, for the audit."""

    def __init__(
        self,
        session: Session,
        claims: Claims,
        contracts: Mapping[str, Contract],
        negated: ast.expr | None = None,
    ) -> None:
        self.session, self.path, self.claims, self.negated = session, session.path, claims, negated
        deployed = {name: Deployed(session, contract) for name, contract in contracts.items()}
        self.globals: Scope = ChainMap({}, {**library.functions(session), **deployed})
        self.record = Run(calls=session.calls)
        self.steps = self.line = 0
        self.callers: list[int] = []

    def run(self, claim: Claim, bound: Mapping[str, abi.Argument] | None = None) -> Run:
        """Each parameter that is not `bound` may have any value."""
        record, bound = self.record, bound or {}
        for each in claim.parameters:
            record.arguments[each.name] = (
                bound[each.name] if each.name in bound else values.arbitrary(self.path, each)
            )
        try:
            self.block(self.claims.statements, self.globals)
            arguments = {name: values.as_thing(each) for name, each in record.arguments.items()}
            if not isinstance(self.enter(claim.node, arguments), Call | None):
                self.line = claim.node.lineno
                raise Mistake(f"`{claim.name}` returns a value, which nothing checks. Use `assert`")
        except Failure as failure:
            record.failure = f"{self.where}: {failure}"
        except Mistake as mistake:
            text = str(mistake)
            raise InputError(
                f"{self.claims.path}:{self.line}: {text}{'' if text.endswith('?') else '.'}"
            ) from None
        except Unsupported as stop:
            raise Unsupported(f"{self.where}: {stop}") from None
        return record

    @property
    def where(self) -> str:
        return ", from ".join(f"line {line}" for line in dict.fromkeys([self.line, *self.callers[:0:-1]]))

    def enter(self, function: ast.FunctionDef, arguments: dict[str, Thing]) -> Thing:
        if len(self.callers) == _MOST_DEPTH:
            raise CutShort(f"`{function.name}` was cut short at {_MOST_DEPTH} nested calls")
        self.callers.append(self.line)
        result = None
        try:
            self.block(function.body, self.globals.new_child(arguments))
        except _Return as returned:
            result = returned.value
        self.line = self.callers.pop()
        return result

    # Statements

    def block(self, statements: Sequence[ast.stmt], scope: Scope) -> None:
        for statement in statements:
            self.line = statement.lineno
            self.statement(statement, scope)

    def statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Assert(test, message):
                _require_checked(test, message)
                if not self.holds(test, scope):
                    raise Failure(f"`{ast.unparse(test)}` is false")
                self.record.asserted[node] = len(self.session.calls)
            case ast.Expr(ast.Call(ast.Name("assume" | "given" as kind), [test], [])):
                self.restrict(kind, test, scope)
            case ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                if not isinstance(self.evaluate(value, scope), Call | None):
                    raise Mistake("this value is not used. Is `assert` missing?")
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.evaluate(value, scope), scope)
            case ast.AugAssign(ast.Name(name) as target, op, value):
                if isinstance(old := self.evaluate(target, scope), list):
                    raise Unsupported("changing a list in place")
                scope[name] = values.arithmetic(self.path, op, old, self.evaluate(value, scope))
            case ast.If(test, body, orelse):
                self.record.conditions[test] = "if"
                self.block(body if self.holds(test, scope) else orelse, scope)
            case _:
                self.other_statement(node, scope)

    def other_statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.For(target, iterable, body, []):
                for each in values.items(self.evaluate(iterable, scope)):
                    self.step()
                    self.assign(target, each, scope)
                    self.block(body, scope)
            case ast.Return(value):
                raise _Return(self.evaluate(value, scope) if value else None)
            case ast.FunctionDef(name) if scope is self.globals:
                scope[name] = _Helper(self, node)
            case ast.Pass():
                pass
            case _:
                raise Unsupported(f"`{ast.unparse(node).splitlines()[0][:60]}` in a claim")

    def restrict(self, kind: str, test: ast.expr, scope: Scope) -> None:
        is_conjunction = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
        for part in test.values if isinstance(test, ast.BoolOp) and is_conjunction else [test]:
            self.record.conditions[part] = kind
            self.record.restrictions.append((kind, text := _in_words(part, scope)))
            truth = values.truth(self.evaluate(part, scope))
            if self.path.decide(truth) == (part is self.negated):
                raise NotGiven(text, truth) if kind == "given" else Excluded

    def assign(self, target: ast.expr, value: Thing, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            scope[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            if len(given := values.items(value)) != len(target.elts):
                raise Failure(f"{len(given)} values do not unpack into `{ast.unparse(target)}`")
            for inner, each in zip(target.elts, given, strict=True):
                self.assign(inner, each, scope)
        else:
            raise Unsupported(f"assigning to `{ast.unparse(target)}`. State what it holds with `given`")

    # Expressions

    def step(self) -> None:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise CutShort(f"the claim was cut short after {_MOST_STEPS:,} steps")

    def holds(self, node: ast.expr, scope: Scope) -> bool:
        return self.path.decide(values.truth(self.evaluate(node, scope))) != (node is self.negated)

    def evaluate(self, node: ast.expr, scope: Scope) -> Thing:
        self.step()
        match node:
            case ast.Constant(int(number)):
                return int(number)
            case ast.Constant(bytes(content)):
                return Data.of(content)
            case ast.Constant(str() | None as constant):
                return constant
            case ast.Name(name):
                if name not in scope:
                    raise self.undefined(name, scope)
                return scope[name]
            case ast.Attribute(owner, name):
                if not isinstance(found := self.evaluate(owner, scope), Object):
                    raise Mistake(f"{values.kind_of(found)} has no `{name}`")
                return found.attribute(name)
            case ast.Subscript(owner, key):
                return self.subscript(self.evaluate(owner, scope), key, scope)
            case ast.Call():
                return self.call(node, scope)
            case ast.List(elements) | ast.Tuple(elements):
                return self.each(elements, scope)
            case ast.ListComp(element, generators) | ast.GeneratorExp(element, generators):
                return self.comprehension(element, generators, scope.new_child())
        return self.operation(node, scope)

    def undefined(self, name: str, scope: Scope) -> Mistake:
        if name in ("assume", "given"):
            return Mistake(f"`{name}` takes one condition, and stands on a line of its own")
        return no_such("this claim", name, scope)

    def operation(self, node: ast.expr, scope: Scope) -> Thing:
        match node:
            case ast.BinOp(left, op, right):
                return values.arithmetic(
                    self.path, op, self.evaluate(left, scope), self.evaluate(right, scope)
                )
            case ast.UnaryOp(ast.Not(), operand):
                return 1 - values.truth(self.evaluate(operand, scope))
            case ast.UnaryOp(op, operand):
                number = values.number(self.evaluate(operand, scope))
                return number if isinstance(op, ast.UAdd) else -number - int(isinstance(op, ast.Invert))
            case ast.IfExp(test, body, orelse):
                return self.evaluate(body if self.holds(test, scope) else orelse, scope)
            case ast.BoolOp(op, [*first, last]):
                for operand in first:
                    value = self.evaluate(operand, scope)
                    if (is_true := self.path.decide(values.truth(value))) == isinstance(op, ast.Or):
                        return (
                            int(is_true) if isinstance(value, terms.Term) and terms.is_truth(value) else value
                        )
                return self.evaluate(last, scope)
            case ast.Compare():
                return self.comparison(node, scope)
        raise Unsupported(f"`{ast.unparse(node)[:60]}` in a claim")

    def comparison(self, node: ast.Compare, scope: Scope) -> Thing:
        left: Thing = self.evaluate(node.left, scope)
        holds: terms.Value = 1
        for op, operand in zip(node.ops, node.comparators, strict=True):
            if not self.path.decide(holds):
                return 0
            right = self.evaluate(operand, scope)
            left, holds = right, values.compare(self.path, op, left, right)
        return holds

    def each(self, nodes: Sequence[ast.expr], scope: Scope) -> list[Thing]:
        found: list[Thing] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                found += values.items(self.evaluate(node.value, scope))
            else:
                found.append(self.evaluate(node, scope))
            if len(found) > values.MOST_ITEMS:
                raise Unsupported(f"a list of more than {values.MOST_ITEMS:,} items")
        return found

    def comprehension(
        self, element: ast.expr, loops: Sequence[ast.comprehension], scope: Scope
    ) -> list[Thing]:
        if not loops:
            return [self.evaluate(element, scope)]
        found = []
        for each in values.items(self.evaluate(loops[0].iter, scope)):
            self.assign(loops[0].target, each, scope)
            if all(self.holds(test, scope) for test in loops[0].ifs):
                found += self.comprehension(element, loops[1:], scope)
        return found

    def call(self, node: ast.Call, scope: Scope) -> Thing:
        if not isinstance(function := self.evaluate(node.func, scope), Object):
            raise Mistake(f"`{ast.unparse(node.func)}` is {values.kind_of(function)}, and cannot be called")
        arguments = self.each(node.args, scope)
        if any(keyword.arg is None for keyword in node.keywords):
            raise Unsupported("`**` in a call")
        return function.call(
            arguments, {str(each.arg): self.evaluate(each.value, scope) for each in node.keywords}
        )

    def subscript(self, owner: Thing, key: ast.expr, scope: Scope) -> Thing:
        if isinstance(owner, Object) and not isinstance(key, ast.Slice):
            return owner.item(self.evaluate(key, scope))
        if isinstance(owner, str) or (isinstance(key, ast.Slice) and key.step):
            raise Unsupported("a part of a string, or a slice with a step")
        sequence = owner if isinstance(owner, list) else values.data(owner)
        size = values.length(sequence)
        if isinstance(key, ast.Slice):
            start = self.position(key.lower, size, scope, is_edge=True) if key.lower else 0
            stop = self.position(key.upper, size, scope, is_edge=True) if key.upper else size
            if isinstance(sequence, list):
                return sequence[self.path.settle(start, "a slice") : self.path.settle(stop, "a slice")]
            is_empty = self.path.decide(terms.less(stop, start))
            part = Data() if is_empty else sequence.cut(start, terms.natural(stop - start))
            return values.as_text(part, isinstance(sequence, values.Text))
        index = self.position(key, size, scope, is_edge=False)
        return (
            sequence[self.path.settle(index, "an index")]
            if isinstance(sequence, list)
            else sequence.read(index, 1)
        )

    def position(self, node: ast.expr, size: terms.Value, scope: Scope, *, is_edge: bool) -> terms.Value:
        """From the end if negative. The edge of a slice is moved inside, and an index must be inside."""
        index = values.number(self.evaluate(node, scope))
        if self.path.decide(terms.is_negative(index)):
            index += size
        is_before = self.path.decide(terms.is_negative(index))
        if not is_before and self.path.decide(terms.less(index, size)):
            return terms.bits(index, 0, 256)
        if not is_edge:
            raise Failure(f"the index `{ast.unparse(node)}` is out of range")
        return 0 if is_before else size
