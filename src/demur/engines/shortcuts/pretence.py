"""Work that is only acted out, and data that is made up when the real source fails."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from demur.core.patterns import lazy_pattern
from demur.engines.tests.constants import words
from demur.model import bodies
from demur.model.effects import effect_of, own_function
from demur.model.names import known_name
from demur.syntax.module import Module, qualified_name
from demur.syntax.node import DEFINITIONS, EMPTY, Node

_WAITS = (
    "time.sleep",
    "asyncio.sleep",
    "anyio.sleep",
    "trio.sleep",
    "setTimeout",
    "timers/promises.setTimeout",
)
_DICE = lazy_pattern(r"Math\.random|(numpy\.)?random\.(?!seed|shuffle|sample|getrandbits)\w+|[Ff]aker\..*")
#: What a made-up receipt gets its id from.
_STAMPS = ("Date.now", "crypto.randomUUID", "uuid.uuid4")
#: What is rightly left to chance.
_BY_CHANCE = frozenset(
    "random rand delay backoff jitter wait retry sleep timeout id uuid seed port name token key nonce salt "
    "suffix pick choose choice color colour".split()
)
_MADE_UP = frozenset("mock mocked fake dummy sample demo simulated synthetic canned".split())


def _waits(module: Module, call: Node) -> bool:
    if known_name(module, call) in _WAITS:
        return True
    helper = own_function(call)
    inner = [known_name(module, each) for each in helper.body.find("call")] if helper else []
    return not set(inner).isdisjoint(_WAITS) and set(inner) <= {*_WAITS, "Promise"}


def _rolls_dice(module: Module, code: Node) -> bool:
    return any(_DICE.fullmatch(known_name(module, call)) for call in code.find("call"))


def _reports(module: Module, call: Node) -> bool:
    """Whether a call logs, or hands a callback nothing but words and a measure of progress."""
    is_callback = any(binding.node.kind == "param" for binding in module.lookup(call.callee))
    data = bodies.inputs(call.enclosing("function"))
    is_talk = all(a.kind == "template" or bodies.names_read(a).isdisjoint(data) for a in call.arguments)
    prints = call.callee.dotted.endswith(("stdout.write", "stderr.write"))
    return prints or bodies.is_logging(call) or (is_callback and is_talk and bool(call.arguments))


def is_acted_out(module: Module, function: Node, *, is_admitted: bool) -> bool:
    """Whether a function waits and talks, and does nothing else. `is_admitted`: a comment says as much."""
    body, inputs = function.body, {*bodies.inputs(function), "self", "this"}
    calls = list(body.find("call"))
    waits = [call for call in calls if _waits(module, call)]
    if not waits or any(bodies.names_read(call) & inputs for call in waits) or any(body.find("yield")):
        return False
    reports = [call for call in calls if _reports(module, call)]
    for call in {*calls} - {*waits, *reports}:
        name = known_name(module, call)
        makes_up = _DICE.fullmatch(name) or name in _STAMPS
        if name != "Promise" and not makes_up and effect_of(call).value != "pure":
            return False
    polls = any(loop.value != "for" for loop in body.find("loop"))
    if polls or any(step.target.kind != "name" for step in body.find("assign")) or any(body.find("global")):
        return False
    results = [module.follow(step.source) for step in body.find("return", skip=DEFINITIONS) if step.source]
    claims = [r for r in results if r.kind in ("dict", "template") or (r.kind == "constant" and r.value)]
    if len(claims) < len(results) and not is_admitted:
        return False
    # It reports on something that it never touches.
    return is_admitted or bool(bodies.inputs(function) and (claims or len(reports) > 1))


def invented_fallbacks(module: Module) -> Iterator[tuple[Hashable, int, tuple[Node, str]]]:
    """Yield each place where a failure is answered with made-up data, and what that data is."""
    fallbacks = [(handler.enclosing("try").body, handler.body) for handler in module.nodes("handler")]
    fallbacks += [
        (call.callee.source, call.arguments[0].body)
        for call in module.nodes("call")
        if call.callee.kind == "attribute" and call.callee.value == "catch" and call.arguments
    ]
    fallbacks += [(EMPTY, choice.body) for choice in module.nodes("if") if _tests_for_failure(choice.test)]
    for attempt, fallback in fallbacks:
        targets = {step.target.dotted for step in attempt.find("assign")} - {""}
        for step in fallback.find("return", "assign", skip=DEFINITIONS):
            if step.kind == "assign" and step.target.dotted not in targets:
                continue
            if not attempt and _is_drawn_first(module, step, fallback.enclosing("if")):
                continue
            name = qualified_name(step.enclosing("function") or step)
            if what := _invention(
                module, attempt, module.follow(step.source), f"{name} {step.target.dotted}"
            ):
                yield (name, what), step.line, (step, what)


def _is_drawn_first(module: Module, step: Node, choice: Node) -> bool:
    """Whether the condition asks about the very value that is given, which so answers no failure."""
    return (
        step.source.kind == "name"
        and step.source.value in bodies.names_read(choice.test)
        and module.follow(step.source).line < choice.line
    )


def _tests_for_failure(test: Node) -> bool:
    """Whether a condition is `not x`, `x is None` or `x.status != 200`."""
    if test.kind == "compare":
        return (test.value, test.children[1].value) in (("is", None), ("==", None), ("!=", 200), (">=", 400))
    return (test.kind, test.value) == ("unary", "not")


def _invention(module: Module, attempt: Node, value: Node, purpose: str) -> str:
    value = value.source if value.kind == "await" else value
    helper = (own_function(value) if value.kind == "call" else None) or EMPTY
    parts = [value, helper.body, *(module.follow(name) for name in value.find("name"))]
    said = {*words(purpose), *words(module.path)}
    if said & _MADE_UP:
        return ""
    keys = {
        word
        for pair in value.find("pair")
        if _rolls_dice(module, pair)
        for word in words(str(pair.index.value))
    }
    is_by_chance = (
        said & _BY_CHANCE or (keys and keys <= _BY_CHANCE) or set(words(helper.value)[-1:]) & _BY_CHANCE
    )
    was_by_chance = any("random" in call.callee.dotted.lower() for call in attempt.find("call"))
    picks = value.last_name == "choice" and not any(map(bodies.is_literal, value.arguments))
    if any(_rolls_dice(module, part) for part in parts) and not (is_by_chance or was_by_chance or picks):
        return "random data"
    is_own = helper or (value.parent or EMPTY).kind == "assign"
    label = helper.value or (value.parent or EMPTY).target.dotted
    data = module.follow(next(helper.body.find("return"), EMPTY).source) if helper else value
    if attempt and is_own and _MADE_UP & set(words(label)) and data.kind in ("dict", "sequence"):
        return f"`{label}`"
    # Records that are kept under a name are a list of defaults.
    is_inline = value.kind == "sequence" and (value.parent or EMPTY).kind == "return"
    rows = [row for row in value if row.kind == "dict" and len(row.children) > 1] if is_inline else []
    return "fixed records" if attempt and len(rows) > 1 and bodies.is_literal(value) else ""
