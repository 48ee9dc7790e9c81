"""Guesses at what gets smaller with each round of a loop, or with each recursive call."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence

from demur.proof.checker import Checker
from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.obligations import Exploration, Obligation
from demur.proof.semantics.loops import Loop
from demur.proof.solvers import QUICK
from demur.proof.theory import Certificate, Measure

_MOST_GUESSES = 30


def find(
    checker: Checker, exploration: Exploration, certificate: Certificate, given: Mapping[Loop | None, Measure]
) -> None:
    """Put a measure for each loop, and for the recursion, in the certificate, until one has none."""
    cycles: dict[Loop | None, list[Obligation]] = {}
    for obligation in exploration.obligations:
        if obligation.kind in ("step", "recursion"):
            cycles.setdefault(obligation.loop, []).append(obligation)
    wasted = checker.solvers.wasted
    for loop, edges in cycles.items():
        guesses = [given[loop]] if loop in given else dict.fromkeys(_guesses(loop, edges))
        for measure in itertools.islice(guesses, _MOST_GUESSES):
            certificate.measures[loop] = measure
            if all(
                checker.follows(e, certificate, checker.progress(exploration, e, certificate), QUICK)
                for e in edges
            ):
                break
            if checker.solvers.wasted > wasted + 8 * QUICK[0].units:
                return
        else:
            return


def _guesses(loop: Loop | None, edges: Sequence[Obligation]) -> Iterator[Measure]:
    if loop and loop.rounds is not None:
        yield (loop.rounds - loop.done,)
    changing = [
        t.apply(s)
        for edge in edges
        for s, (indices, new) in edge.bindings.items()
        if not indices and s.sort == t.INT and new is not t.apply(s)
    ]
    variables = [x for x in dict.fromkeys(changing) if not loop or x is not loop.done]
    tests = [
        part
        for edge in edges
        for fact in edge.facts[loop.facts if loop else 0 :]
        for part in t.conjuncts(fact)
    ]
    gaps: list[Term] = []
    for test in tests:
        if test.op == "ge":
            gaps.append(test.args[0])
        elif test.op == "not" and test.args[0].op == "eq":
            gaps += [test.args[0].args[0], -test.args[0].args[0]]
    gaps = [x for x in dict.fromkeys(gaps) if not set(variables).isdisjoint(t.subterms(x))]
    lengths = [x for x in variables if x.low >= 0]
    singles = list(dict.fromkeys([*gaps[:2], *lengths, *variables, *gaps[2:6]]))
    yield from ((single,) for single in singles)
    yield (t.combine(*[(x, 1) for x in variables]),)
    yield from ((a + b,) for a, b in itertools.combinations(singles[:4], 2))
    yield from ((t.ite(t.less(x, 0), -x, x),) for x in variables[:3])
    yield from itertools.permutations(singles[:4], 2)
