"""Conditions as SMT-LIB, over integers or over bit-vectors. Both translations are exact.

Integers suit sums and comparisons, which is most of what contracts do. Bit-vectors can express everything.
"""

from __future__ import annotations

from collections.abc import Iterable

from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.terms import Term, Value
from demur.proof.solver.smtlib import numeral

_FREE = ("variable", "hash", "long hash", "entry")
_BITWISE = {"and": "bvand", "or": "bvor", "xor": "bvxor", "shl": "bvshl", "shr": "bvlshr"}
_INDEX_WIDTH = 272


class Script:
    logic = ""

    def __init__(self, conditions: Iterable[Value]) -> None:
        self.lines: list[str] = []
        self.names: dict[object, str] = {}
        #: The variables, hashes and table entries, whose values make up a model.
        self.free: dict[Term, str] = {}
        for condition in conditions:
            self.lines.append(f"(assert {self.truth(condition)})")

    @property
    def text(self) -> str:
        return "\n".join([self.logic, *self.lines])

    def define(self, key: object, sort: str, body: str) -> str:
        self.names[key] = name = f"t{len(self.names)}"
        self.lines.append(f"(define-fun {name} () {sort} {body})")
        return name

    def declare(self, key: object, signature: str) -> str:
        if key not in self.names:
            self.names[key] = f"t{len(self.names)}"
            self.lines.append(f"(declare-fun {self.names[key]} {signature})")
        return self.names[key]

    def truth(self, x: Value) -> str:
        if isinstance(x, int):
            return "true" if x else "false"
        return self.names.get((x, "truth")) or self.define((x, "truth"), "Bool", self._truth(x))

    def _truth(self, x: Term) -> str:
        if x.op in ("zero", "negative"):
            constant, parts = terms.linear(x.args[0])
            left = terms.total(max(constant, 0), (pair for pair in parts if pair[1] > 0))
            return self.compare(x.op, left, left - x.args[0])
        if is_logical(x):
            return f"({'ite' if x.op == 'choice' else x.op} {' '.join(map(self.truth, x.args))})"
        constant, parts = terms.linear(x)
        if constant == 1 and len(parts) == 1 and parts[0][1] == -1:
            return f"(not {self.truth(parts[0][0])})"
        return self.compare("zero", x, 1)

    def compare(self, op: str, left: Value, right: Value) -> str:
        """Of two values that cannot be negative."""
        raise NotImplementedError

    def index(self, x: Value) -> str:
        raise NotImplementedError


def is_logical(x: Term) -> bool:
    return x.op in ("zero", "negative") or (
        x.op in ("and", "or", "choice") and all(map(terms.is_truth, x.args))
    )


def fits_integers(conditions: Iterable[Value]) -> bool:
    return all(term.op not in _BITWISE or is_logical(term) for term in terms.subterms(conditions))


class IntegerScript(Script):
    def compare(self, op: str, left: Value, right: Value) -> str:
        return f"({'=' if op == 'zero' else '<'} {self.number(left)} {self.number(right)})"

    def index(self, x: Value) -> str:
        return self.number(x)

    def number(self, x: Value) -> str:
        if isinstance(x, int):
            return numeral(int(x))
        if x.op in _FREE:
            return self.free.get(x) or self._free(x)
        return self.names.get(x) or self.define(x, "Int", self._number(x))

    def _free(self, x: Term) -> str:
        if x.op == "entry":
            name = f"({self.declare(x.args[0], '(Int) Int')} {self.number(x.args[1])})"
        else:
            name = self.declare(x, "() Int")
        self.lines.append(f"(assert (<= {x.low} {name} {x.high}))")
        self.free[x] = name
        return name

    def _number(self, x: Term) -> str:
        if is_logical(x):
            return f"(ite {self.truth(x)} 1 0)"
        match x.op, x.args:
            case "sum", (constant, parts):
                each = (f"(* {numeral(factor)} {self.number(part)})" for part, factor in parts)
                return f"(+ {numeral(constant)} {' '.join(each)})"
            case "bits", (inner, start, count):
                return self._bits(inner, start, count)
            case "choice", (truth, first, second):
                return f"(ite {self.truth(truth)} {self.number(first)} {self.number(second)})"
        left, right = map(self.number, x.args)
        if x.op == "product":
            return f"(* {left} {right})"
        operator = {"quotient": "div", "remainder": "mod"}[x.op]
        return f"(ite (= {right} 0) 0 ({operator} {left} {right}))"

    def _bits(self, inner: Term, start: int, count: int) -> str:
        text = f"(div {self.number(inner)} {2**start})" if start else self.number(inner)
        first, last, size = inner.low >> start >> count, inner.high >> start >> count, 2**count
        if first == last == 0:
            return text
        if last - first == 1:  # one overflow at most, which solvers find far easier than a remainder
            edge = numeral(last * size)
            return f"(- {text} (ite (< {text} {edge}) {numeral(first * size)} {edge}))"
        return f"(mod {text} {size})"


def _width(x: Value) -> int:
    return max(terms.high(x).bit_length(), 1)


def _resized(text: str, width: int, wanted: int) -> str:
    if wanted < width:
        return f"((_ extract {wanted - 1} 0) {text})"
    return text if wanted == width else f"((_ zero_extend {wanted - width}) {text})"


class VectorScript(Script):
    logic = "(set-logic QF_UFBV)"

    def compare(self, op: str, left: Value, right: Value) -> str:
        width = max(_width(left), _width(right))
        return f"({'=' if op == 'zero' else 'bvult'} {self.vector(left, width)} {self.vector(right, width)})"

    def index(self, x: Value) -> str:
        assert max(-terms.low(x), terms.high(x)) < 2 ** (_INDEX_WIDTH - 1)
        return self.vector(x, _INDEX_WIDTH)

    def vector(self, x: Value, width: int) -> str:
        """`x` modulo `2**width`."""
        if isinstance(x, int):
            return f"(_ bv{numeral(x % 2**width)} {width})"
        if x.op in _FREE:
            return _resized(self.free.get(x) or self._free(x), _width(x), width)
        if x.low >= 0 and width > _width(x):
            return _resized(self.vector(x, _width(x)), _width(x), width)
        key = (x, width)
        return self.names.get(key) or self.define(key, f"(_ BitVec {width})", self._vector(x, width))

    def _free(self, x: Term) -> str:
        width = _width(x)
        if x.op == "entry":
            table = self.declare(x.args[0], f"((_ BitVec {_INDEX_WIDTH})) (_ BitVec {width})")
            name = f"({table} {self.index(x.args[1])})"
        else:
            name = self.declare(x, f"() (_ BitVec {width})")
        least, most = self.vector(x.low, width), self.vector(x.high, width)
        self.lines.append(f"(assert (and (bvule {least} {name}) (bvule {name} {most})))")
        self.free[x] = name
        return name

    def _vector(self, x: Term, width: int) -> str:
        if is_logical(x):
            return f"(ite {self.truth(x)} {self.vector(1, width)} {self.vector(0, width)})"
        match x.op, x.args:
            case "sum", (constant, parts):
                text, is_packed = self.vector(constant, width), bool(terms.fields(x))
                for part, factor in parts:
                    operator = "bvor" if is_packed else "bvadd" if factor > 0 else "bvsub"
                    text = f"({operator} {text} {self._scaled(part, abs(factor), width)})"
                return text
            case "bits", (inner, start, _):
                return f"((_ extract {start + width - 1} {start}) {self.vector(inner, start + width)})"
            case "choice", (truth, first, second):
                return f"(ite {self.truth(truth)} {self.vector(first, width)} {self.vector(second, width)})"
            case "product" | "and" | "or" | "xor", (first, second):
                operator = _BITWISE.get(x.op, "bvmul")
                return f"({operator} {self.vector(first, width)} {self.vector(second, width)})"
        whole = 256 if x.op in _BITWISE else max(map(_width, x.args))
        left, right, zero = (self.vector(arg, whole) for arg in (*x.args, 0))
        if x.op in _BITWISE:
            return _resized(f"({_BITWISE[x.op]} {left} {right})", whole, width)
        operator = {"quotient": "bvudiv", "remainder": "bvurem"}[x.op]
        return _resized(f"(ite (= {right} {zero}) {zero} ({operator} {left} {right}))", whole, width)

    def _scaled(self, part: Term, factor: int, width: int) -> str:
        text = self.vector(part, width)
        return text if factor == 1 else f"(bvmul {self.vector(factor, width)} {text})"
