"""Simplification and both SMT translations against Python's own integers."""

import operator
import os
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import Data, Patch
from demur.proof.evm.symbolic.evaluation import Inputs
from demur.proof.evm.symbolic.scripts import IntegerScript, VectorScript, fits_integers
from demur.proof.solver import Solver

CASES = int(os.environ.get("EVM_TERMS", "1500"))
RANGES = {"flag": 1, "small": 40, "size": 2**32 - 1, "address": 2**160 - 1, "x": 2**256 - 1, "y": 2**256 - 1}
ANY = [
    (operator.add, operator.add),
    (operator.sub, operator.sub),
    (operator.mul, operator.mul),
    (terms.equal, operator.eq),
    (terms.less, operator.lt),
    (terms.smaller, min),
]
WORDS = [
    (terms.both, operator.and_),
    (terms.either, operator.or_),
    (terms.differing, operator.xor),
    (terms.quotient, lambda x, y: y and x // y),
    (terms.remainder, lambda x, y: y and x % y),
    (terms.shifted_right, operator.rshift),
    (terms.shifted_left, lambda x, y: (x << min(y, 256)) % 2**256),
]


def expression(generator, values, depth):
    """A term, and what it should come to. Each step checks the range that the term claims."""
    pick = generator.choice
    if depth == 0:
        name = pick(list(RANGES))
        power = 2 ** pick([0, 1, 5, 8, 32, 160, 255, 256])
        constant = pick([0, 31, power, power - 1, 2**256 - power, -power])
        return pick([(constant, constant), *[(terms.variable(name, RANGES[name]), values[name])] * 2])
    (x, a), (y, b) = (expression(generator, values, pick([depth - 1, depth - 1, 0])) for _ in range(2))
    kind = generator.random()
    if kind < 0.2:
        start, count = pick([0, 0, 0, 1, 5, 8, 160, 255]), pick([1, 5, 8, 160, 256])
        term, value = terms.bits(x, start, count), (a >> start) % 2**count
    elif kind < 0.3:
        term, value = terms.choose(terms.is_negative(x - 7), y, x), b if a < 7 else a
    elif kind < 0.65:
        build, compute = pick(ANY)
        term, value = build(x, y), compute(a, b)
    else:
        build, compute = pick(WORDS)
        term, value = build(terms.bits(x, 0, 256), terms.bits(y, 0, 256)), compute(a % 2**256, b % 2**256)
        assert 0 <= terms.low(term) <= terms.high(term) < 2**256
    assert terms.low(term) <= value <= terms.high(term)
    return term, int(value)


def case(seed):
    generator = random.Random(seed)
    values = {
        name: generator.choice([0, 1, most, most - 1, generator.randint(0, most)])
        for name, most in RANGES.items()
    }
    return values, *expression(generator, values, generator.randint(1, 4))


def test_simplified_terms_keep_their_value():
    for seed in range(CASES):
        values, term, expected = case(seed)
        assert Inputs(values).evaluator()(term) == expected, seed


@pytest.mark.parametrize("name", ["z3", "cvc5"])
@pytest.mark.parametrize("script", [IntegerScript, VectorScript])
def test_a_solver_computes_the_same_value(name, script):
    compared = 0
    with Solver(name) as solver:
        for seed in range(CASES // 30):
            values, term, expected = case(f"{name} {seed}")
            pins = [terms.equal(terms.variable(each, RANGES[each]), value) for each, value in values.items()]
            right = terms.equal(term, expected)
            if isinstance(right, int) or (script is IntegerScript and not fits_integers([right])):
                continue
            for condition, wrong in ((right, "unsat"), (1 - right, "sat")):
                answer = solver.check(script([*pins, condition]).text)
                assert answer.status != wrong and "error" not in answer.reason, seed
                compared += answer.status != "unknown"
    assert compared > CASES // 60


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 40), st.binary(max_size=24), st.booleans()), max_size=4),
    st.integers(0, 60),
)
def test_memory_reads_as_a_bytearray_does(writes, offset):
    memory, expected, values = Data(100), bytearray(100), {"offset": offset}
    for index, (start, content, is_known) in enumerate(writes):
        values |= {f"start {index}": start, f"size {index}": len(content)}
        unknown = terms.variable(f"start {index}", 40), terms.variable(f"size {index}", 24)
        memory = memory.patched(Patch(*((start, len(content)) if is_known else unknown), Data.of(content)))
        expected[start : start + len(content)] = content
    for at in (offset, terms.variable("offset", 60)):
        assert Inputs(values).evaluator()(memory.read(at, 5)) == int.from_bytes(expected[offset : offset + 5])
