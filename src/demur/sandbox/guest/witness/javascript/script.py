"""A difference in words, and as a test for `node --test` that passes on the old code."""

from __future__ import annotations

import json
from typing import Callable, Sequence

from ..differences import Difference
from ..execution import Effect
from ..scenario import SUBJECT, Speller, Step
from ..script import calls_until, shortened

_WHOLE_RESULT = 50


def _ending(effect: Effect) -> str:
    if effect.raised:
        return f"throws {effect.raised[0].rpartition(':')[2]}"
    return f"returns {shortened(effect.written['result'][0])}" if "result" in effect.written else "succeeds"


def account(
    steps: Sequence[Step], sides: Sequence[Sequence[Effect]], difference: Difference, spell: Speller
) -> dict[str, str]:
    effects, expression = [side[difference.step] for side in sides], difference.expression
    wholes = {effect.written.get("result", ("",))[0] for effect in effects}
    is_short = len(wholes) == 2 and max(map(len, wholes)) < _WHOLE_RESULT
    if expression in ("", "result") or (expression.startswith("result") and is_short):
        old, new = map(_ending, effects)
    else:
        doing = "gives" if expression.startswith("result") else "leaves"
        verb = "prints" if expression == "printed" else f"{doing} `{expression}` as"
        old, new = (f"{verb} {shortened(effect.written[expression][0])}" for effect in effects)
    return {"input": calls_until(steps, sides[0], difference.step, spell), "old": old, "new": new}


def _step_lines(step: Step, effect: Effect, is_read: bool) -> list[str]:
    if "skipped" in effect.manner:
        return []
    lines = [f"const {name} = {code};" for name, code in step.bindings]
    code = f"await {step.call}" if "awaited" in effect.manner else step.call
    code = f"[...{code}]" if "iterated" in effect.manner else code
    if effect.raised:
        kind = json.dumps(effect.raised[0].rpartition(":")[2])
        return [
            *lines,
            f"await assert.rejects(async () => {code}, (error) => error?.constructor.name === {kind});",
        ]
    return [*lines, f"const {step.variable} = {code};" if is_read or step.variable == SUBJECT else f"{code};"]


def _assertion(effect: Effect, expression: str) -> str:
    code, is_whole = effect.written[expression]
    if expression == "printed":
        return f'assert.equal(log.mock.calls.map((c) => c.arguments.join(" ") + "\\n").join(""), {code});'
    if is_whole:
        return f"assert.deepEqual({expression}, {code});"
    kind, _, size = effect.state[expression].partition(" ")
    if kind == "object":
        return f"assert.deepEqual(Object.keys({expression}).sort(), {size});"
    if kind == "text":
        return f"assert.equal(String({expression}), {size});"
    if size:
        return f"assert.equal({expression}.{'length' if kind == 'array' else 'size'}, {size});"
    return f"assert.ok({expression} instanceof Object);"


def test_for(
    importing: Callable[[str, str, str], str],
    name: str,
    steps: Sequence[Step],
    effects: Sequence[Effect],
    difference: Difference,
    spell: Speller,
) -> str:
    """`importing` gives the statement that imports a module's name under an alias."""
    expression, last = difference.expression, difference.step
    body = []
    for at, (step, effect) in enumerate(zip(steps[: last + 1], effects)):
        body += ['const log = t.mock.method(console, "log");'] * (at == last and expression == "printed")
        body += _step_lines(step, effect, at == last and expression.startswith("result"))
    lines = [f"  {spell(line)}" for line in body]
    lines += [f"  {_assertion(effects[last], expression)}"] if expression else []
    imports = [importing(module, top, alias) for alias, (module, top) in spell.imports.items()]
    heading = ['import assert from "node:assert/strict";', 'import test from "node:test";', *imports, ""]
    opening = f"test({json.dumps(name + ': an example')}, async ({'t' * (expression == 'printed')}) => {{"
    return "\n".join([*heading, opening, *lines, "});", ""])
