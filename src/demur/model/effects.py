"""What a call does."""

from __future__ import annotations

import re

from demur.core.patterns import lazy_pattern
from demur.model.answers import Answer
from demur.model.library_effects import ADDS, COMMON_PURE, EFFECTS, LOG_LEVELS, REMOVES, SETTERS, Effect
from demur.model.names import qualify
from demur.model.project import Project
from demur.syntax.module import module_of
from demur.syntax.node import EMPTY, Node

UNKNOWN: Answer[Effect] = Answer("unknown", "guess")
#: Code uses these for a program's output and for debugging alike.
PRINTS = ("builtins.print", "console.log")
_STREAMS = ("sys.stdout", "sys.stderr")
_NAMESAKES = {name.rpartition(".")[2]: EFFECTS[name] for name in (*ADDS, *REMOVES, *COMMON_PURE)}
_LEVELS = frozenset(LOG_LEVELS.split())
_LOGGER = lazy_pattern(r"(^|[._])(log(ger|ging)?|console)$|Log(ger)?$|get_?logger$", re.IGNORECASE)
_LOG_FUNCTION = lazy_pattern(r"_?log(_(debug|info|warning|error|exception))?|debug([A-Z]\w*)?|warn")


def effect_of(call: Node, project: Project | None = None) -> Answer[Effect]:
    """Return what a call does. With a `project`, imports of the project's own files are followed."""
    module = module_of(call)
    name, certainty = qualify(module, call, project)
    effect = listed_effect(name)
    if name == "builtins.print" and (file := call.keyword("file")):
        effect = "output" if qualify(module, file, project).value in _STREAMS else "io"
    if name in SETTERS and call.arguments and call.arguments[0].kind == "dict":
        effect = "pure"
    if effect != "unknown":
        return Answer(effect, certainty)
    if function := own_function(call, project) if ":" in name else None:
        return _effect_of_own(function, _looks_like_logging(call, name), project)
    if _looks_like_logging(call, name) or (
        certainty == "guess" and listed_effect(call.callee.dotted) == "log"
    ):
        return Answer("log", "guess")
    if ":" in name or (not name and module.lookup(call.callee or call)):
        return UNKNOWN  # the user chose its name
    guess = guessed_effect(name.rpartition(".")[2] or call.last_name)
    # Nobody computes a value to throw it away: `draft.replace(path)` is no string's method.
    return UNKNOWN if guess == "pure" and _is_made_for_its_effect(call) else Answer(guess, "guess")


def listed_effect(name: str) -> Effect:
    """Return what the library function of this qualified name does."""
    return EFFECTS.get(name) or EFFECTS.get(name.rpartition(".")[0] + ".", "unknown")


def guessed_effect(last_name: str) -> Effect:
    """Return what the best-known library function of this last name does."""
    return _NAMESAKES.get(last_name, "unknown")


def may_be_guessed(last_name: str) -> bool:
    """Whether a callee of this name gets a guessed effect unless it is resolved."""
    return last_name in _NAMESAKES or last_name in _LEVELS or bool(_LOG_FUNCTION.fullmatch(last_name))


def is_logging(node: Node) -> bool:
    """Whether a node is a call that only logs or prints."""
    if node.kind != "call":
        return False
    effect = effect_of(node).value
    return effect == "log" or (effect == "output" and qualify(module_of(node), node).value in PRINTS)


def is_statement(node: Node) -> bool:
    """Whether an expression's value is thrown away."""
    parent = node.parent
    while parent is not None and (
        parent.kind in ("await", "cast", "yield")
        or (parent.kind, parent.value) == ("unary", "void")
        or (parent.kind == "boolean" and parent.children[-1] is node)
    ):
        node, parent = parent, parent.parent
    if parent is None or parent.kind not in ("block", "module"):
        return False
    return parent.enclosing("comprehension", "function").kind != "comprehension"


def _is_made_for_its_effect(call: Node) -> bool:
    is_awaited = call.parent is not None and call.parent.kind == "await"
    return is_awaited or is_statement(call)


def own_function(call: Node, project: Project | None = None) -> Node | None:
    """Return the definition of the project's own function that a call names."""
    module = module_of(call)
    name = qualify(module, call, project).value
    path, _, title = name.partition(":")
    home = module if path == module.path else project.module(path) if project and title else None
    if not (home and title):
        return None
    node = home.root
    for part in title.split("."):
        node = next((binding.node for binding in home.scopes.bound_in(node).get(part, ())), EMPTY)
    return node if node.kind == "function" else None


def _effect_of_own(function: Node, is_named_for_logging: bool, project: Project | None) -> Answer[Effect]:
    """Return `log` for a function that only logs, or that is named for logging and does log or print."""
    home = module_of(function)

    def effect(call: Node) -> Effect:
        name = qualify(home, call, project).value
        return "log" if _looks_like_logging(call, name) else listed_effect(name)

    steps = [
        s
        for step in function.body.statements
        for s in ([*step.body, *step.orelse] if step.kind == "if" else [step])
    ]
    if steps and all(step.kind == "call" and effect(step) == "log" for step in steps):
        return Answer("log", "likely")
    if is_named_for_logging and any(effect(call) in ("log", "output") for call in function.body.find("call")):
        return Answer("log", "guess")
    return UNKNOWN


def _looks_like_logging(call: Node, name: str) -> bool:
    owner, _, method = name.rpartition(".")
    if call.callee.kind != "attribute":
        is_library = owner and ":" not in name and "?" not in name and method == "log"  # `numpy.log`
        named = method.rpartition(":")[2] or call.last_name
        return bool(_LOG_FUNCTION.fullmatch(named)) and (not is_library or is_statement(call))
    if method not in _LEVELS:
        return False
    receiver = call.callee.source
    while receiver.kind == "call" and receiver.callee.source and not _LOGGER.search(receiver.last_name):
        receiver = receiver.callee.source  # log.bind(user=user).info(...)
    return bool(_LOGGER.search(receiver.last_name) or _LOGGER.search(owner))
