import re
from collections import Counter
from collections.abc import Hashable, Iterator
from enum import IntEnum
from functools import cache, partial
from typing import NamedTuple

from demur.core.findings import Finding, Topic
from demur.core.patterns import lazy_pattern
from demur.engines.ledger.defaults import is_an_amount, new_fallbacks
from demur.engines.renames.spellings import words_of
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.model import bodies
from demur.model.edits import Edit, Edits
from demur.model.effects import effect_of, is_statement, own_function
from demur.model.names import defined_as, known_name
from demur.model.project import Project
from demur.syntax.module import Module, module_of, qualified_name
from demur.syntax.node import DEFINITIONS, Node

_BROAD = {"builtins.Exception", "builtins.BaseException"}
#: Calls that pass the current error on without naming it, or that tell somebody of the failure.
_REPORTS = lazy_pattern(
    r"exception|exc_info|(print|format)_exc|(?:^|_)(error|warn|warning|critical|fatal|fail|abort|exit|reject)$"
    r"|(handle|report|show|set|on|log|notify)\w*(error|fail)",
    re.IGNORECASE,
)
#: JavaScript cannot name the error that it expects, so asking by trying is as narrow as it gets.
_PROBES = lazy_pattern(
    r"parse|URL|RegExp|BigInt|atob|decodeURI(Component)?|require|import|resolve|stringify|json|getItem"
    r"|(l?stat|access|realpath|readlink|readFile|readdir)(Sync)?"
)
_TIDIES_UP = lazy_pattern(
    r"_*(?i:del|a?close|dispose|destroy|cleanup|teardown|unlink|rm|kill|cancel|disconnect|shutdown|terminate"
    r"|stop|abort|unsubscribe|removeItem)([A-Z]\w*)?_*"
)
_FAILURE = lazy_pattern(r"(?i)\b(err|errors?|fail|failed|failure|could not|couldn't|cannot|unable)\b")
_WORDS_OF_A_REASON = 5
#: A file with this many has made best effort its way of working.
_HABIT = 3


class Excuse(IntEnum):
    NONE = 0
    #: Only a name suggests it, which lowers the finding to a note.
    GUESSED = 1
    KNOWN = 2


class Swallow(NamedTuple):
    node: Node
    what: str
    excuse: Excuse = Excuse.NONE

    def place(self, path: str) -> tuple[str, str, Excuse]:
        return path, qualified_name(self.node), self.excuse


def check(context: Context) -> Iterator[Finding]:
    edits, swallows = context.edits.of("source", "tooling"), partial(_swallows, context.edits)
    context.examined["source files"] += len(edits)
    old = {edit.path: edit.old for edit in edits}
    places = cache(lambda path, side: Counter(s.place(path) for _, _, s in (swallows(side) if side else ())))
    for module, swallow in context.edits.gained(swallows, "source", "tooling"):
        place = swallow.place(module.path)
        before, after = (places(module.path, side) for side in (old[module.path], module))
        if after[place] > before[place]:  # otherwise an old handler was only edited
            # JavaScript has no narrower way to say "best effort", so there its new ones count too.
            others = before.total() if module.traits.catches_by_type else after.total() - 1
            doubt = _doubt(context, swallow, habit=others)
            tried = (call.last_name for call in _tried(swallow.node).find("call"))
            yield Finding(
                f"{swallow.what}{doubt}.",
                module.path,
                swallow.node.line,
                subject=place[1] or "module",
                severity="note" if doubt else None,
                topic=Topic("failure", (*tried, *place[1].split("."))),
                cause=module.path,
            )
    yield from _made_up_values(context)


def _doubt(context: Context, swallow: Swallow, habit: int) -> str:
    """Say why it is probably meant, or return "". `habit` counts the others in its file."""
    node, module = swallow.node, module_of(swallow.node)
    if swallow.excuse:
        return ", unless its calls do what their names suggest"
    if _was_swallowed(context.edits, node):
        return ", as an older handler did for the same calls"
    hides = _hides_old_code(context.edits.of("source", "tooling"), node)
    # It takes more to explain why an error that used to be seen is no longer.
    if _words_about(module, node) >= _WORDS_OF_A_REASON * (3 if hides else 1):
        return ". A comment says why"
    if hides:
        return ""
    if _logs(node):
        return ", though it logs a message"
    if _is_incidental(module, node):
        return ", though the program's own work does not rest on it"
    if node.kind != "return" and _only_asks(module, node):
        return ", though it only asks for a value"
    if habit >= _HABIT:
        return ". The file does so elsewhere too"
    return ", as part of much new code" if context.edits.is_large and not _loses_work(context, node) else ""


def _tries_the_next(handler: Node) -> bool:
    """Whether a loop returns its first success, and raises where there was none."""
    attempt = handler.enclosing("try")
    loop = attempt.enclosing("loop", "function")
    if loop.kind != "loop" or attempt.body.children[-1].kind != "return":
        return False
    last, block = loop, loop.parent or loop
    while block.children[-1] is last and block.parent and block.parent.kind == "if":
        last, block = block.parent, block.parent.parent or block  # what follows the `if` follows the loop
    after = [step for step in block if step.line > last.end_line]
    return any(step.kind == "raise" for step in (*loop.orelse, *after[:1]))


def _loses_work(context: Context, swallow: Node) -> bool:
    """Whether a call that is made for its effect may fail, with nothing done or said in its place."""
    module = module_of(swallow)
    if bodies.working_statements(swallow) or _words_about(module, swallow):
        return False
    acts = filter(_is_for_its_effect, _tried(swallow).find("call", skip=DEFINITIONS))
    # JavaScript has no other way to say "best effort", so there the call must be known to reach outside.
    return any(module.traits.catches_by_type or effect_of(call, context.head).value == "io" for call in acts)


def _made_up_values(context: Context) -> Iterator[Finding]:
    for edit in context.edits.of("source"):
        for node, table, key, default in new_fallbacks(edit):
            module, function = module_of(node), qualified_name(node)
            missing, source, value = (module.excerpt(part) for part in (key, table, default))
            # A fixed key with a default is how a setting becomes optional, unless an amount is made up.
            is_optional = key.kind == "constant" and not is_an_amount(node, table)
            wished = list(filter(context.asked.mentions, (value.strip("'\""), value.removesuffix(".0"))))
            subjects = (function.rpartition(".")[2], table.last_name, key.last_name or str(key.value))
            yield Finding(
                f"Where `{source}` lacks `{missing}`, the old code failed. It now goes on with `{value}`.",
                module.path,
                node.line,
                subject=f"{function} {source} {missing}",
                severity="note" if is_optional else None,
                remedy="Let it fail, or tell the caller that the entry is missing.",
                topic=Topic("expectation", tuple(wished[:1]) or (value,), subjects),
            )


def _tried(swallow: Node) -> Node:
    """Return the code whose errors are discarded."""
    is_callback = swallow.parent is not None and swallow.parent.kind == "call"
    return swallow.enclosing("call").callee.source if is_callback else swallow.enclosing("try", "with").body


def _words_about(module: Module, swallow: Node) -> int:
    """Count the words of the comments in it and just above it. A reason takes more than "ignore errors"."""
    first, ends = swallow.line, {comment.end_line: comment.line for comment in module.comments}
    while first - 1 in ends:
        first = ends[first - 1]
    inside = (c.text for c in module.comments if first <= c.line <= swallow.end_line)
    return len(re.findall(r"[^\W\d]+", " ".join(inside)))


def _is_incidental(module: Module, swallow: Node) -> bool:
    """Whether it is in a script of the project's own, tries an import, or is a second try after a failure."""
    steps = _tried(swallow).statements
    is_second = swallow.enclosing("handler", "function").kind == "handler"
    return module.role == "tooling" or is_second or (bool(steps) and all(s.kind == "import" for s in steps))


def _only_asks(module: Module, swallow: Node) -> bool:
    """Whether JavaScript, which cannot name an error, tries only for a value, and makes none up."""
    tried = _tried(swallow)
    calls = [*tried.find("call", skip=DEFINITIONS), *([] if swallow.kind == "handler" else [swallow.parent])]
    acts = any(_is_for_its_effect(call) for call in calls if call)
    given = (node.source for node in swallow.body.find("return", "assign", skip=DEFINITIONS))
    makes_up = any(v.kind in ("sequence", "dict") or isinstance(v.value, int | float) for v in given)
    hands_on = tried.kind == "block" and any(step.source.kind == "await" for step in tried.find("return"))
    return not (module.traits.catches_by_type or acts or makes_up or hands_on)


def _is_for_its_effect(call: Node) -> bool:
    step = call.parent if call.parent and call.parent.kind == "await" else call
    is_whole_function = step.parent is not None and step.parent.kind == "return"
    return not bodies.is_logging(call) and (
        is_statement(step) or (is_whole_function and call.last_name == "catch")
    )


def _logs(swallow: Node) -> bool:
    return any(map(bodies.is_logging, swallow.body.find("call")))


def _was_swallowed(edits: Edits, swallow: Node) -> bool:
    """Whether the same function made all the tried calls before, and only where errors were discarded."""
    function = swallow.enclosing("function")
    tried = [call for call in _tried(swallow).find("call") if not bodies.is_logging(call)]
    # A question that guards an action may be asked elsewhere too.
    inside = {call.shape for call in [*filter(_is_for_its_effect, tried)] or tried}
    for old in (old for edit in edits.all for old, new in edit.changed if new.node is function):
        muted = [_tried(each.node) for _, _, each in _swallows(edits, old.module)]
        calls = [call for call in old.node.find("call") if call.shape in inside]
        if calls and {call.shape for call in calls} == inside:
            return all(any(part.contains(call) for part in muted) for call in calls)
    return False


def _hides_old_code(edits: list[Edit], swallow: Node) -> bool:
    """Whether the same function made one of the tried calls before, when its errors were seen."""
    function, tried = swallow.enclosing("function"), _tried(swallow)
    inside = {call.shape for call in tried.find("call") if not bodies.is_logging(call)}
    outside = Counter(call.shape for call in function.find("call") if not tried.contains(call))
    olds = (old for edit in edits for old, new in edit.changed if new.node is function)
    had = Counter(call.shape for old in olds for call in old.node.find("call"))
    return not inside.isdisjoint(had - outside)


def _swallows(edits: Edits, module: Module) -> Iterator[tuple[Hashable, int, Swallow]]:
    project = edits.head if edits.head.module(module.path) is module else edits.base
    for swallow in (*_handlers(module, project), *_calls(module, project)):
        # Python itself discards what a finaliser raises.
        if swallow.excuse < Excuse.KNOWN and swallow.node.enclosing("function").value != "__del__":
            yield swallow.node.shape, swallow.node.line, swallow


def _handlers(module: Module, project: Project) -> Iterator[Swallow]:
    for handler in module.nodes("handler"):
        if (not handler.test or _is_broad(module, handler.test)) and _discards(handler.body, [handler.value]):
            excuse = _reports(handler.body, project) or _is_harmless(handler.enclosing("try").body, project)
            if _answers_no(handler) or _tells_its_caller(handler) or _tries_the_next(handler):
                excuse = Excuse.KNOWN
            yield Swallow(handler, "This handler catches every error and discards it", excuse)
    for statement in (step for attempt in module.nodes("try") for step in attempt.cleanup):
        if statement.kind == "return":
            yield Swallow(statement, "A `return` in `finally` discards whatever was raised")


def _is_broad(module: Module, caught: Node) -> bool:
    return any(known_name(module, node) in _BROAD for node in module.follow(caught).find("name", "attribute"))


def _calls(module: Module, project: Project) -> Iterator[Swallow]:
    for call in module.nodes("call"):
        name = defined_as(call) if call.arguments else ""
        if name == "suppress" and any(_is_broad(module, argument) for argument in call.arguments):
            excuse = _is_harmless(call.enclosing("with").body, project)
            yield Swallow(call, "This suppresses every error", excuse)
        elif name == "catch" and len(call.arguments) == 1:
            callback = module.follow(call.arguments[0])
            silent = callback.kind == "function" and _discards(callback.body, bodies.inputs(callback))
            if (silent or defined_as(callback) == "noop") and not _is_awaited_elsewhere(
                module, call.callee.source
            ):
                excuse = _reports(callback.body, project) or _is_harmless(call.callee.source, project)
                yield Swallow(call.arguments[0], "This `.catch` discards every rejection", excuse)


def _discards(body: Node, error_names: list[str]) -> bool:
    read = {name for step in body if not _only_mentions(step) for name in bodies.names_read(step)}
    if next(body.find("raise", skip=DEFINITIONS), None) or read & set(error_names):
        return False
    return not any(map(_is_failure_response, body.find("return", skip=DEFINITIONS)))


def _reports(body: Node, project: Project, depth: int = 2) -> Excuse:
    """Whether some code tells somebody of the failure. The project's own function is judged by its body."""
    best = Excuse.NONE
    for call in body.find("call"):
        is_named_so = bool(_REPORTS.search(defined_as(call)))
        helper = own_function(call, project if is_named_so else None)
        if call.keyword("exc_info") or any(helper.body.find("raise") if helper else ()):
            return Excuse.KNOWN
        if helper and depth:
            best = max(best, _reports(helper.body, project, depth - 1))
        if is_named_so and not (helper and bodies.hollowness(helper) and not bodies.owner_class(helper)):
            best = max(best, _trust_in_name(call, project))
    shown = (step for step in body if step.kind in ("call", "assign") and not bodies.is_logging(step))
    texts = (node.value for step in shown for node in step.find("constant") if node.is_string)
    flags = (step.target.last_name.replace("_", " ") for step in body if step.source.value is True)
    lists = (" ".join(words_of(step.callee.source.last_name)) for step in body if step.arguments)
    return max(best, Excuse(any(map(_FAILURE.search, (*texts, *flags, *lists)))))


def _answers_no(handler: Node) -> bool:
    """Whether it returns false from a function that answers a question."""
    attempt = handler.enclosing("try")
    results = [r for r in attempt.enclosing("function").find("return") if r.line > attempt.line]
    own = [result.source.value for result in results if handler.contains(result)]
    if not own:  # it goes on to the function's last word
        answers = [result.source.value for result in results]
        return answers[-1:] == [False] and set(map(type, answers)) == {bool} and answers[0] is True
    return len(own) == 1 and own[0] is False and len(results) > 1


def _tells_its_caller(handler: Node) -> bool:
    """Whether its result has false where a success has true, or it alone fills a list that is returned."""
    attempt = handler.enclosing("try")
    results = list(attempt.enclosing("function").body.find("return", skip=DEFINITIONS))
    own = {
        place for result in results if handler.contains(result) for place in _places_of(False, result.source)
    }
    others = [result for result in results if not handler.contains(result)]
    if any(own & _places_of(True, result.source) for result in others):
        return True
    returned = {name for result in others for name in bodies.names_read(result)}
    return bool(_filled(handler.body) & returned - _filled(attempt.body) - _filled(attempt.orelse))


def _places_of(answer: bool, result: Node) -> set[object]:
    """Return the fields and positions at which a tuple, an object or a built value holds this answer."""
    parts = (
        result.arguments if result.kind == "call" else result if result.kind in ("dict", "sequence") else ()
    )
    named = (
        (p.value or p.index.value, p.source) if p.kind in ("pair", "keyword") else (at, p)
        for at, p in enumerate(parts)
    )
    return {place for place, value in named if value.value is answer}


def _filled(block: Node) -> set[str]:
    calls = (call for call in block.find("call") if call.callee.value in ("append", "push", "add"))
    return {call.callee.source.dotted for call in calls}


def _is_awaited_elsewhere(module: Module, promise: Node) -> bool:
    """Whether a `.catch` only keeps a promise from counting as unhandled until it is awaited."""
    uses = module.scopes.reads.get(promise.value, ()) if promise.kind == "name" else ()
    around = promise.enclosing("function")
    return any(around.contains(use) and (use.parent or use).kind in ("await", "return") for use in uses)


def _trust_in_name(call: Node, project: Project) -> Excuse:
    """A library's name says what it does. The change's author may have chosen any other."""
    name = known_name(module_of(call), call, project)
    return Excuse.KNOWN if name and ":" not in name else Excuse.GUESSED


def _only_mentions(step: Node) -> bool:
    """`del error`, `_ = error` and `void error` quieten a linter, and tell nobody."""
    is_thrown_away = (step.kind, step.target.dotted) == ("assign", "_") or step.value == "void"
    return step.kind in ("delete", "name") or (is_thrown_away and step.source.kind == "name")


def _is_failure_response(statement: Node) -> bool:
    """Whether it returns an error status, `{ok: false}`, `{error: ...}` or `Err(...)`."""
    statuses = (node.value for node in statement.find("constant") if node is not statement.source)
    fields = ((str(n.value or n.index.value), n.source) for n in statement.find("pair", "keyword"))
    return (
        any(type(status) is int and 400 <= status < 600 for status in statuses)
        or any(_says_it_failed(*field) for field in fields)
        or (statement.source.kind == "call" and bool(_FAILURE.fullmatch(statement.source.last_name)))
    )


def _says_it_failed(field: str, value: Node) -> bool:
    if field in ("ok", "success", "valid"):
        return value.value is False
    if field in ("status", "kind", "type"):
        return value.is_string and bool(_FAILURE.fullmatch(value.value))
    is_given = value.value if value.kind == "constant" else value.children or value.kind == "name"
    return field.lower() in ("error", "errors", "iserror", "is_error") and bool(is_given)


def _is_harmless(attempt: Node, project: Project) -> Excuse:
    """Whether all that is tried is a best-effort clean-up or, in JavaScript, a probe."""
    calls = [call for call in attempt.find("call", skip=DEFINITIONS) if not bodies.is_logging(call)]
    tidying = [call for call in calls if _TIDIES_UP.fullmatch(defined_as(call))]
    may_read = calls and not module_of(calls[0]).traits.catches_by_type
    if may_read and len(attempt.children) <= 2 and _PROBES.fullmatch(defined_as(calls[0])):
        calls = tidying = calls[:1]
    elif may_read and any(_PROBES.fullmatch(defined_as(call)) for call in calls) and _only_reads(attempt):
        return Excuse.GUESSED
    if not tidying or any(_does_other_work(call, project) for call in tidying):
        return Excuse.NONE
    if len(tidying) < len(calls):
        return Excuse(bool(_TIDIES_UP.fullmatch(attempt.enclosing("function").value)))
    return min(_trust_in_name(call, project) for call in calls)


def _only_reads(attempt: Node) -> bool:
    """Whether some code waits for nothing, and calls nothing for its effect."""
    steps = attempt.find("call", "await", skip=DEFINITIONS)
    return not any(n.kind == "await" or (is_statement(n) and not bodies.is_logging(n)) for n in steps)


def _does_other_work(call: Node, project: Project) -> bool:
    """Whether it is the project's own function, which acts and tidies nothing up."""
    helper = own_function(call, project)
    calls = [inner for inner in helper.body.find("call") if not bodies.is_logging(inner)] if helper else []
    acts = any(is_statement(inner) or effect_of(inner).value == "io" for inner in calls)
    return acts and not any(_TIDIES_UP.fullmatch(defined_as(inner)) for inner in calls)


def _python(handler: str) -> dict[str, str]:
    return {"pay.py": f"def pay(card):\n    try:\n        card.charge()\n    {handler}\n"}


def _rate(look_up: str) -> dict[str, str]:
    return {"fx.py": f"def convert(amount, code):\n    return amount * {look_up}\n"}


RULE = Rule(
    id="swallowed-error",
    summary="adds a broad handler that discards the error, or a made-up value where a look-up used to fail",
    why="Catching everything is the quickest way to make a failure go away without mending it.",
    remedy="Catch only the error that you expect, or log it with its cause, or raise it again.",
    method="Finds new or widened handlers for every error (also `suppress(Exception)`, `.catch` and a "
    "`return` in `finally`) that neither raise, nor use the error, nor report a failure. Also finds "
    "look-ups that gain a number, a word or another entry as their default.",
    oracle="The syntax tree.",
    limitation="It passes best-effort clean-up, tries in a loop that raises when all have failed, and "
    "JavaScript's probes such as `JSON.parse` in a `try`. "
    "Where only a name suggests a report, a clean-up or a probe, it gives a note. So it does where a "
    "handler round new code logs a message, tries an import, is in a script or in a file with many "
    "like it, or in JavaScript only asks for a value, and where a comment explains it or an older handler "
    "discarded the same errors. In a change of over "
    "100 lines of source it warns only where old code loses its errors, or an action fails in silence."
    " It does not follow the error "
    "once the handler has used it.",
    check=check,
    level="warning",
    bad=[
        Control("except Exception: pass", {}, _python("except Exception: pass")),
        Control("an empty catch", {}, {"pay.ts": "try { charge(card); } catch {}\n"}),
        Control("a rate of 1 for any currency", _rate("RATES[code]"), _rate("RATES.get(code, 1)")),
    ],
    good=[
        Control("one named error", {}, _python("except KeyError: pass")),
        Control("logged with its cause", {}, _python("except Exception as error: log(error)")),
    ],
)
