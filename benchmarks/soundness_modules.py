"""Compares what a proof would rest on with what CPython does, on whole generated modules.

For each input, the path that the prover follows has to be refused, or else to end as CPython's call does:
with the same result, exception and final arguments, and with the same answer for `post`.
"""

import contextlib
import dataclasses
import sys
import tempfile
import types
import warnings
from collections import Counter
from pathlib import Path

from soundness_grammar import LIBRARY
from soundness_values import as_value, described, exactly, sharing

from demur.core.errors import InputError
from demur.proof import goals
from demur.proof.api import from_text
from demur.proof.logic.evaluation import NoValue, State
from demur.proof.logic.rationals import roundings
from demur.proof.logic.terms import Term
from demur.proof.obligations import Method, explore
from demur.proof.reliance import reliance_of
from demur.proof.semantics import shapes, values
from demur.sandbox.guest.proof.loading import first_changed

_NAME = "generated_module"
_MOST_ITEMS, _MOST_PATHS = 50, 300


class _Endless(BaseException):
    pass


def _loaded(generated):
    """These programs are the repository's own, so they run in this process."""
    for name, text in ((LIBRARY, generated.library), (_NAME, generated.text)):
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = f"{name}.py"
        exec(compile(text, module.__file__, "exec", dont_inherit=True), vars(module))
    return vars(module)


def _on_cpython(names, name, post, given):
    def stop_growth(frame, event, argument):
        if len(given.get("xs", ())) > _MOST_ITEMS:
            raise _Endless
        return stop_growth

    tracer = sys.gettrace()
    sys.settrace(stop_growth)
    try:
        result = eval(name, names)(*given.values())
    except (Exception, _Endless) as error:
        return type(error).__name__, None
    finally:
        sys.settrace(tracer)
    return list(map(exactly, (result, *given.values()))), bool(
        eval(post, names | given | {"__return__": result})
    )


def _terms(value):
    if isinstance(value, Term):
        return [value]
    return [x for each in getattr(value, "items", None) or () for x in _terms(each)]


def _in_the_model(exploration, arguments):
    """None where the path is refused, or rests on what no one run shows, such as the order of a set."""
    goal, bindings, made = exploration.goal, {}, {}
    actual = [as_value(each, shape, made) for each, shape in zip(arguments, goal.shapes, strict=True)]
    for shape, unknown, value in zip(goal.shapes, goals.generic_arguments(goal), actual, strict=True):
        bindings |= shapes.bind(shape, unknown, value)
    state, passed = State().after(bindings), ()
    ways = [each.arguments for each in exploration.obligations]
    shared = sharing(actual, state.value)
    way = next((each for each in ways if sharing(each, state.value) == shared), ways[0])
    for _ in range(_MOST_ITEMS):
        ends = [
            each
            for each in exploration.obligations
            if each.passed == passed
            and all(a is b for a, b in zip(each.arguments, way, strict=True))
            and all(map(state.value, each.facts[passed[-1].facts if passed else 0 :]))
        ]
        if not ends:
            return "no path admits this input"
        if not (end := ends[0]).loop:
            break
        passed = (*(passed[: passed.index(end.loop)] if end.kind == "step" else passed), end.loop)
        state = state.after(end.bindings)
    if end.kind == "raise":
        return end.what, None
    if any(each.kind != "post" for each in ends):
        return None
    final = [end.names[name] for name in ("__return__", *goal.function.parameters)]
    if not all(map(state.value, roundings([*end.facts, *[x for each in final for x in _terms(each)]]))):
        return "a solver would be told what is false"
    return [described(each, state.value) for each in final], all(state.value(each.goal) for each in ends)


def compare(session, generated):
    """For each input, whether the prover and CPython "agree" or "differ", or why they were not compared."""
    try:
        names = _loaded(generated)
    except Exception:
        return ["does not load"]
    try:
        subject = from_text(generated.text)
        subject.files |= {f"{LIBRARY}.py": generated.library} if generated.library else {}
        claim = next(each for each in subject.claims if each.name in ("f", "Till.f"))
        prover = session.prover(subject)
        # In half of the modules, a helper with a contract is known by that and not by its code.
        method = Method(summarising=len(subject.claims) > 1 and len(generated.text) % 2 == 0)
        goal = dataclasses.replace(prover.goal_of(claim), most_paths=_MOST_PATHS)
        exploration = explore(goal, prover.theory, method)
    except (InputError, values.Unsupported):
        return ["refused"]
    outcomes = []
    for text in generated.inputs:
        arguments = eval(text, dict(names))
        given = dict(zip(claim.function.parameters, arguments, strict=True))
        try:
            modelled = eval(generated.pre, names | given) and _in_the_model(exploration, arguments)
        except (NoValue, KeyError, values.NotConcrete):
            modelled = None
        if modelled and modelled != (real := _on_cpython(names, claim.name, generated.post, given)):
            if _is_changed_by_loading(subject, claim, generated):
                return ["refused"]
            return [f"differ on ({text}): {modelled} for {real}"]
        outcomes.append("agree" if modelled else "refused")
    return outcomes


def _is_changed_by_loading(subject, claim, generated):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path(f"{LIBRARY}.py").write_text(generated.library, encoding="utf-8")
        requests = reliance_of(subject, claim)
        return any(first_changed(each, generated.text, lambda: _loaded(generated)) for each in requests)


def survey(session, modules):
    """How many modules had each outcome, and the texts of those that differ."""
    counts, differing = Counter(), []
    with warnings.catch_warnings(action="ignore"):
        for generated in modules:
            outcome = min(compare(session, generated))
            counts[outcome.partition(" on ")[0]] += 1
            differing += [f"{generated.library}{generated.text}# They {outcome}"] * outcome.startswith(
                "differ"
            )
    for name in (LIBRARY, _NAME):
        sys.modules.pop(name, None)
    return counts, differing
