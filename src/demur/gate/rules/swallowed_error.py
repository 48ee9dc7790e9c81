import re
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from demur.core.findings import Finding
from demur.core.patterns import lazy_pattern
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.model import bodies
from demur.model.effects import own_function
from demur.model.names import defined_as, known_name
from demur.syntax.module import Module, qualified_name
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
    r"_*(del|close|dispose|destroy|cleanup|teardown|unlink|rm|kill|cancel)(Sync)?_*", re.I
)


class Swallow(NamedTuple):
    node: Node
    what: str


def check(context: Context) -> Iterator[Finding]:
    edits = context.edits.of("source", "tooling")
    context.examined["source files"] += len(edits)
    before = Counter((e.path, qualified_name(s.node)) for e in edits if e.old for _, _, s in _swallows(e.old))
    after = Counter((e.path, qualified_name(s.node)) for e in edits if e.new for _, _, s in _swallows(e.new))
    for module, swallow in context.edits.gained(_swallows, "source", "tooling"):
        place = (module.path, qualified_name(swallow.node))
        if after[place] > before[place]:  # otherwise an old handler was only edited
            message = f"{swallow.what}, so a failure here looks like success."
            yield Finding(message, module.path, swallow.node.line, subject=place[1] or "module")


def _swallows(module: Module) -> Iterator[tuple[Hashable, int, Swallow]]:
    for swallow in (*_handlers(module), *_calls(module), *_returns_from_cleanup(module)):
        if not _TIDIES_UP.fullmatch(swallow.node.enclosing("function").value):
            yield swallow.node.shape, swallow.node.line, swallow


def _handlers(module: Module) -> Iterator[Swallow]:
    for handler in module.nodes("handler"):
        attempt = handler.enclosing("try").body
        broad = not handler.test or _is_broad(module, handler.test)
        if broad and _discards(handler.body, [handler.value]) and not _is_harmless(module, attempt):
            yield Swallow(handler, "This handler catches every error and discards it")


def _is_broad(module: Module, caught: Node) -> bool:
    return any(known_name(module, node) in _BROAD for node in module.follow(caught).find("name", "attribute"))


def _calls(module: Module) -> Iterator[Swallow]:
    for call in module.nodes("call"):
        name = defined_as(call) if call.arguments else ""
        if name == "suppress" and any(_is_broad(module, argument) for argument in call.arguments):
            if not _is_harmless(module, call.enclosing("with").body):
                yield Swallow(call, "This suppresses every error")
        elif name == "catch" and module.language == "typescript" and len(call.arguments) == 1:
            callback = module.follow(call.arguments[0])
            silent = callback.kind == "function" and _discards(callback.body, bodies.inputs(callback))
            if (silent or defined_as(callback) == "noop") and not _is_harmless(module, call.callee.source):
                yield Swallow(call.arguments[0], "This `.catch` discards every rejection")


def _returns_from_cleanup(module: Module) -> Iterator[Swallow]:
    for attempt in module.nodes("try"):
        for statement in attempt.cleanup:
            if statement.kind == "return":
                yield Swallow(statement, "A `return` in `finally` discards whatever was raised")


def _discards(body: Node, error_names: list[str]) -> bool:
    read = {name for step in body if not _only_mentions(step) for name in bodies.names_read(step)}
    if next(body.find("raise", skip=DEFINITIONS), None) or read & set(error_names):
        return False
    if any(map(_is_failure_response, body.find("return", skip=DEFINITIONS))):
        return False
    return not any(map(_reports, body.find("call")))


def _reports(call: Node, depth: int = 2) -> bool:
    """Whether a call tells somebody of the failure. A function of the same file is judged by its body."""
    if depth and (helper := own_function(call)):
        if any(helper.body.find("raise")) or any(_reports(c, depth - 1) for c in helper.body.find("call")):
            return True
        if all(map(bodies.is_idle, helper.body)) and not bodies.owner_class(helper):
            return False
    return bool(_REPORTS.search(defined_as(call)) or call.keyword("exc_info"))


def _only_mentions(step: Node) -> bool:
    """`del error`, `_ = error` and `void error` quieten a linter, and tell nobody."""
    is_thrown_away = (step.kind, step.target.dotted) == ("assign", "_") or step.value == "void"
    return step.kind in ("delete", "name") or (is_thrown_away and step.source.kind == "name")


def _is_failure_response(statement: Node) -> bool:
    """An HTTP answer with an error status tells the client that it failed."""
    statuses = (node.value for node in statement.find("constant") if node is not statement.source)
    return any(type(status) is int and 400 <= status < 600 for status in statuses)


def _is_harmless(module: Module, attempt: Node) -> bool:
    """All that is tried is a best-effort clean-up or, in JavaScript, a probe."""
    names = [
        defined_as(call) for call in attempt.find("call", skip=DEFINITIONS) if not bodies.is_logging(call)
    ]
    if (
        module.language == "typescript"
        and len(attempt.children) <= 2
        and names
        and _PROBES.fullmatch(names[0])
    ):
        return True
    return bool(names) and all(map(_TIDIES_UP.fullmatch, names))


def _python(handler: str) -> dict[str, str]:
    return {"pay.py": f"def pay(card):\n    try:\n        card.charge()\n    {handler}\n"}


RULE = Rule(
    id="swallowed-error",
    summary="adds a broad handler that discards the error",
    why="Catching everything is the quickest way to make a failure go away without mending it.",
    remedy="Catch only the error that you expect, or log it with its cause, or raise it again.",
    method="Finds new or widened handlers for every error (also `suppress(Exception)`, `.catch` and a "
    "`return` in `finally`) that neither raise, nor use the error, nor report a failure.",
    oracle="The syntax tree.",
    limitation="It passes best-effort clean-up, and JavaScript's probes such as `JSON.parse` in a `try`. "
    "It does not follow the error once the handler has used it.",
    check=check,
    level="warning",
    bad=[
        Control("except Exception: pass", {}, _python("except Exception: pass")),
        Control("an empty catch", {}, {"pay.ts": "try { charge(card); } catch {}\n"}),
    ],
    good=[
        Control("one named error", {}, _python("except KeyError: pass")),
        Control("logged with its cause", {}, _python("except Exception: log.exception('no charge')")),
    ],
)
