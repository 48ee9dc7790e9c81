"""Compares what a proof would rest on with what CPython does, on whole generated modules.

For each input, the path that the prover follows has to be refused, or else to end as CPython's call does:
with the same result, exception and final arguments, and with the same answer for `post`.
"""

import sys
import types
import warnings
from collections import Counter

from soundness_grammar import generate

from demur.core.errors import InputError
from demur.proof import goals
from demur.proof.api import from_text
from demur.proof.logic.evaluation import NoValue, State
from demur.proof.obligations import Method, explore
from demur.proof.reliance import reliance_of
from demur.proof.semantics import shapes, values
from demur.sandbox.guest.proof.loading import first_changed

INPUTS = ((0, []), (1, [1, 0]), (2, [3, 1, 2]))
_NAME = "generated_module"
_MOST_ITEMS = 50


class _Endless(BaseException):
    pass


def exactly(value):
    """A form in which True differs from 1, and a dict's order counts."""
    if isinstance(value, set):
        return "set", sorted(map(repr, value))
    if isinstance(value, list | tuple | dict):
        parts = value.items() if isinstance(value, dict) else value
        return type(value).__name__, [exactly(x) for x in parts]
    return repr(value)


def _loaded(code):
    """These programs are the repository's own, so they run in this process."""
    module = sys.modules[_NAME] = types.ModuleType(_NAME)
    exec(code, vars(module))
    return vars(module)


def _on_cpython(names, post, a, xs):
    def stop_growth(frame, event, argument):
        if len(xs) > _MOST_ITEMS:
            raise _Endless
        return stop_growth

    xs, tracer = list(xs), sys.gettrace()
    sys.settrace(stop_growth)
    try:
        result = names["f"](a, xs)
    except (Exception, _Endless) as error:
        return type(error).__name__, None
    finally:
        sys.settrace(tracer)
    return exactly([result, xs]), bool(eval(post, {**names, "a": a, "xs": xs, "__return__": result}))


def _in_the_model(exploration, arguments):
    """None where the path is refused, or rests on what no one run shows, such as the order of a set."""
    goal, bindings = exploration.goal, {}
    for shape, unknown, value in zip(goal.shapes, goals.generic_arguments(goal), arguments, strict=True):
        bindings |= shapes.bind(shape, unknown, values.lift(value))
    state, passed = State().after(bindings), ()
    for _ in range(_MOST_ITEMS):
        ends = [
            each
            for each in exploration.obligations
            if each.passed == passed
            and all(map(state.value, each.facts[passed[-1].facts if passed else 0 :]))
        ]
        if not (end := ends[0]).loop:
            break
        passed = (*(passed[: passed.index(end.loop)] if end.kind == "step" else passed), end.loop)
        state = state.after(end.bindings)
    if end.kind == "raise":
        return end.what, None
    if any(each.kind != "post" for each in ends):
        return None
    final = [values.lower(end.names[name], state.value) for name in ("__return__", "xs")]
    return exactly(final), all(state.value(each.goal) for each in ends)


def compare(session, text, post):
    """Whether the prover and CPython "agree" or "differ", or else why they were not compared."""
    try:
        code = compile(text, "program.py", "exec", dont_inherit=True)
        names = _loaded(code)
    except Exception:
        return "does not load"
    try:
        subject = from_text(text)
        claim, prover = subject.claims[0], session.prover(subject)
        exploration = explore(prover.goal_of(claim), prover.theory, Method())
    except (InputError, values.Unsupported):
        return "refused"
    outcome = "refused"
    for arguments in INPUTS:
        try:
            modelled = _in_the_model(exploration, arguments)
        except (NoValue, KeyError, values.NotConcrete):
            continue
        if modelled:
            if modelled != _on_cpython(names, post, *arguments):
                return "refused" if _is_changed_by_loading(subject, claim, text, code) else "differ"
            outcome = "agree"
    return outcome


def _is_changed_by_loading(subject, claim, text, code):
    return any(first_changed(each, text, lambda: _loaded(code)) for each in reliance_of(subject, claim))


def survey(session, seeds):
    """How many modules had each outcome, and the texts of those that differ."""
    counts, differing = Counter(), []
    with warnings.catch_warnings(action="ignore"):
        for text, post in map(generate, seeds):
            counts[outcome := compare(session, text, post)] += 1
            differing += [text] * (outcome == "differ")
    sys.modules.pop(_NAME, None)
    return counts, differing
