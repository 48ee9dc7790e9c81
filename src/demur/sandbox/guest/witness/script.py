"""A difference in words, and as a test that passes on the old code."""

from __future__ import annotations

import math
import re
from typing import Any, Sequence

from ..inputs.shapes import named
from .differences import Difference, literal
from .execution import MOST_YIELDS, Effect
from .scenario import SUBJECT, Speller, Step

_LONGEST_SHOWN = 100
#: A shorter result is shown whole, and of a longer one the part that differs.
_WHOLE_RESULT = 50


def _evaluated(step: Step, effect: Effect) -> str:
    code = step.call
    if "drained" in effect.manner:
        code = f"drained({code})"
    if "awaited" in effect.manner or "drained" in effect.manner:
        code = f"{named('asyncio:')}.run({code})"
    if "iterated" in effect.manner:
        is_cut = not effect.raised and len(effect.value[1]) == MOST_YIELDS
        code = f"list({named('itertools:islice')}({code}, {MOST_YIELDS}))" if is_cut else f"list({code})"
    return code


def _step_lines(step: Step, effect: Effect, keeps_result: bool, prints: bool) -> list[str]:
    if "skipped" in effect.manner:
        return []
    lines = [f"{name} = {code}" for name, code in step.bindings]
    code = _evaluated(step, effect)
    if effect.raised:
        kind = effect.raised[0] if "<locals>" not in effect.raised[0] else effect.raised[1]
        checks = [f"    assert error.{name} == {value!r}" for name, value in effect.value.items()]
        handler = [f"except {named(kind)}{' as error' * bool(checks)}:", *(checks or ["    pass"])]
        return [
            *lines,
            "try:",
            f"    {code}",
            *handler,
            "else:",
            f"    raise AssertionError('no {_last(kind)}')",
        ]
    if prints:
        capture = f"with {named('contextlib:redirect_stdout')}({named('io:StringIO')}()) as output:"
        return [*lines, capture, f"    {code}", "printed = output.getvalue()"]
    assigns = (keeps_result and " = " not in code.partition("(")[0]) or step.variable == SUBJECT
    return [*lines, f"{step.variable} = {code}" if assigns else code]


def _assertion(difference: Difference) -> list[str]:
    expression, old, new = difference.expression, difference.old, difference.new
    if not expression:
        return []
    if old is None:
        return [f"assert {expression} is None"]
    if isinstance(old, float) and not math.isfinite(old):
        return [f"assert str({expression}) == '{old}'"]
    if code := literal(old):
        return [f"assert {expression} == {code}"]
    if old[0] == "text":
        return [f"assert {expression} is not None and str({expression}) == {old[1]!a}"]
    kind = old[1] if old[0] == "object" else old[0]
    if new is None:
        return [f"assert {expression} is not None"]
    return [f"assert type({expression}).__name__ == {kind!a}"]


def test_for(
    name: str, steps: Sequence[Step], effects: Sequence[Effect], difference: Difference, spell: Speller
) -> str:
    body = []
    for at, (step, effect) in enumerate(zip(steps[: difference.step + 1], effects)):
        is_last = at == difference.step
        is_read = "result" in difference.expression if is_last else steps[at + 1].call == "result.clear()"
        body += _step_lines(step, effect, is_read, is_last and difference.expression == "printed")
    code = [spell(line) for line in (*body, *_assertion(difference))]
    imports = sorted(
        (f"from {module} import {top}" if top else f"import {module}")
        + (f" as {alias}" if alias != (top or module) else "")
        for alias, (module, top) in spell.imports.items()
    )
    helper = ["", "", "async def drained(items):", "    return [item async for item in items]"]
    helper *= any("drained" in effect.manner for effect in effects)
    title = re.sub(r"\W+", "_", name).strip("_").lower()
    lines = [
        *imports,
        *helper,
        "",
        "",
        f"def test_{title}_example():",
        *(f"    {line}" for line in code),
    ]
    return "\n".join(lines) + "\n"


def _last(reference: str) -> str:
    return reference.rpartition(":")[2]


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 1] + "…"


def _shown(seen: Any, spell: Speller) -> str:
    if code := literal(seen):
        return shortened(spell(code))
    if seen[0] == "object":
        return f"a {seen[1]}"
    return str(seen[1]) if seen[0] in ("lazy", "text") else f"a {seen[0]}"


def _from_where_they_part(old: Any, new: Any) -> tuple[Any, Any]:
    if isinstance(old, str) and isinstance(new, str):
        start = next((at for at, char in enumerate(old) if char != new[at : at + 1]), len(old)) - 10
        if start > _LONGEST_SHOWN // 2:
            return f"...{old[start:]}", f"...{new[start:]}"
    return old, new


def _ending(effect: Effect, spell: Speller) -> str:
    if effect.raised:
        details = ", ".join(f"{name}={value}" for name, value in effect.value.items())
        return f"raises {_last(effect.raised[0])}" + (f" ({details})" if details else "")
    return f"returns {_shown(effect.value, spell)}"


def inlined(step: Step, spell: Speller) -> str:
    code = step.call
    for name, value in step.bindings[::-1]:
        use = re.compile(rf"(?<=[( =]){name}(?=[,)]|$)")
        is_shared = len(use.findall(code)) > 1
        code = (
            f"{name} = {value}; {code}" if is_shared else use.sub(value.replace("\\", "\\\\"), code, count=1)
        )
    return shortened(spell(code))


def calls_until(steps: Sequence[Step], effects: Sequence[Effect], last: int, spell: Speller) -> str:
    taken = [step for step, effect in zip(steps[: last + 1], effects) if "skipped" not in effect.manner]
    return "; ".join("subject = " * (step.variable == SUBJECT) + inlined(step, spell) for step in taken)


def account(
    steps: Sequence[Step], sides: Sequence[Sequence[Effect]], difference: Difference, spell: Speller
) -> dict[str, str]:
    """The input, what is looked at, and what each side does."""
    results = [effects[difference.step].value for effects in sides]
    codes = {code for code in map(literal, results) if code and len(code) < _WHOLE_RESULT}
    if "result" in difference.expression and len(codes) == 2:
        difference = Difference(difference.step, "result", *results)
    if not difference.expression:
        is_made = steps[difference.step].variable == SUBJECT
        old, new = ("succeeds" if is_made and not e.raised else _ending(e, spell) for e in difference[2:])
    else:
        doing = "gives" if "result" in difference.expression else "leaves"
        plain = {"result": "returns", "printed": "prints"}
        verb = plain.get(difference.expression) or f"{doing} `{spell(difference.expression)}` as"
        old, new = (f"{verb} {_shown(seen, spell)}" for seen in _from_where_they_part(*difference[2:]))
    return {"input": calls_until(steps, sides[0], difference.step, spell), "old": old, "new": new}
