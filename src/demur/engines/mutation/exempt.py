"""Code that no test need pin: logging, message text, types, and what cannot run here."""

from __future__ import annotations

import re
from collections.abc import Iterable

from demur.core.patterns import lazy_pattern
from demur.model import bodies
from demur.model.effects import PRINTS
from demur.model.names import qualify
from demur.model.prose import (
    ERROR_CLASS,
    MESSAGE_LABEL,
    is_error_class,
    is_prose,
    is_translated,
    makes_an_error,
)
from demur.model.roles import Roles
from demur.syntax.module import Module, module_of
from demur.syntax.node import EMPTY, Node

_NOT_RUN_BY_TESTS = lazy_pattern(r"\.(pyi|d\.[cm]?ts)$|(^|/)(migrations|alembic/versions)/|^fuzz\w*/")
_OPTED_OUT = lazy_pattern(
    r"pragma:?\s*no\s?(cover|mutate)|(istanbul|[cv]8) ignore (next|if|else)", re.IGNORECASE
)
_SETS_UP_LOGGING = lazy_pattern(r"get_?[lL]ogger|createDebugger|basicConfig|isEnabledFor")
_APPENDS = ("append", "extend", "push")
_FOR_PEOPLE = ("__repr__", "__rich_repr__", "_repr_pretty_", "_repr_html_", "__dir__")
#: Their bodies are compiled by something other than Python, which would not understand a mark.
_COMPILERS = lazy_pattern(r"(numba|triton|taichi|warp|cython)\..*|(jax|torch|cupyx)\.jit\b.*")
_ELSEWHERE = lazy_pattern(
    r"(\w+\.)?TYPE_CHECKING|__name__|(sys\.)?version_info|sys\.(platform|implementation)|os\.name"
    r"|platform\.(system|python_\w+)|process\.platform|require\.main|_?(IS_)?(WIN|WINDOWS|PYPY|MACOS|PY\d+\w*)|isWindows"
)
_METADATA = lazy_pattern(
    r"__(?!(hash|bool)__)\w+__|_*(version(_info|_tuple)?|author|copyright|TYPE_CHECKING)", re.IGNORECASE
)
_TYPE_MAKERS = {"TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "TypedDict", "Literal", "Annotated"}


def is_meant_for_tests(roles: Roles, path: str) -> bool:
    """Whether tests are expected to run a source file: it is not types, a migration or generated."""
    return not _NOT_RUN_BY_TESTS.search(path) and not roles.seems_generated(path)


def is_logging(node: Node) -> bool:
    node = node.source if node.kind == "await" else node
    if node.kind != "call":
        return False
    if _prints(node):  # bare values are the program's output
        shown = [argument for argument in node.arguments if argument.kind != "keyword"]
        return (
            not shown
            or bool(node.keyword("file"))
            or any(part.is_string and part.value.strip() for a in shown for part in a.walk())
        )
    name = qualify(module_of(node), node).value
    sets_up = _SETS_UP_LOGGING.fullmatch(name.rpartition(".")[2] or node.last_name)
    return bodies.is_logging(node) or name == "sys.stderr.write" or bool(sets_up)


def _prints(call: Node) -> bool:
    return qualify(module_of(call), call).value in PRINTS


def is_cast(node: Node) -> bool:
    return node.kind == "call" and _typing_name(node) == "cast"


def _makes_a_type(node: Node) -> bool:
    return _typing_name(node) in _TYPE_MAKERS


def _typing_name(node: Node) -> str:
    """Return the name under which `typing` offers an expression or a callee, or "" if it does not."""
    library, _, name = library_name(node).rpartition(".")
    # A project's own `_compat` module often passes these on.
    return name if re.search(r"typing|compat", library) else ""


def library_name(node: Node) -> str:
    """Return the qualified name of a name, an attribute or a callee, and "" for other nodes."""
    return qualify(module_of(node), node).value if node.last_name else ""


def is_inert(node: Node) -> bool:
    """Return whether an expression holds nothing worth mutating, such as a type or a log call."""
    parent = node.parent
    if parent is not None:
        names_a_type = parent.children[1:2] == [node] and is_cast(parent)
        if parent.annotation is node or names_a_type:
            return True
    label = node.value if node.kind == "keyword" else node.index.value if node.kind == "pair" else ""
    if (
        isinstance(label, str)
        and (MESSAGE_LABEL.search(label) or label == "stacklevel")
        and node.source.kind in ("constant", "template", "call")
    ):
        return True
    if is_translated(node) or (node.kind == "call" and ERROR_CLASS.search(node.last_name)):
        return True
    return is_logging(node) or _makes_a_type(node.source if node.kind == "subscript" else node)


class Exemptions:
    def __init__(self, module: Module, tests: Iterable[Node] = ()) -> None:
        self._module = module
        self._known = dict.fromkeys(tests, True)
        shift = module.traits.directive_offset
        comments = module.comments if _OPTED_OUT.search(module.text) else ()
        self._opted_out = {c.line + shift for c in comments if _OPTED_OUT.search(c.text)}

    def covers(self, statement: Node) -> bool:
        """Whether a statement is exempt, with all that it holds."""
        if statement not in self._known:
            self._known[statement] = False  # a variable may feed itself
            self._known[statement] = statement.line in self._opted_out or self._is_exempt(statement)
        return self._known[statement]

    def _is_exempt(self, node: Node) -> bool:
        match node.kind:
            case "function":
                return self._is_exempt_function(node)
            case "class":
                return any(_typing_name(base) == "TypedDict" for base in node.bases)
            case "if":
                steps = [*node.body, *node.orelse]
                names = (part.dotted for part in node.test.find("name", "attribute"))
                return any(map(_ELSEWHERE.fullmatch, names)) or self._only_talk(steps)
            case "loop":
                return self._only_talk(list(node.body))
            case "handler":
                caught = {name.value for name in node.test.find("name")}
                return bool(caught) and caught <= {"ImportError", "ModuleNotFoundError"}
            case "raise":
                return node.source.last_name in ("NotImplementedError", "AssertionError")
            case "assign":
                return self._is_exempt_assignment(node)
        if node.kind == "assert" or re.fullmatch(r"assert_?[nN]ever", (node.source or node).last_name):
            return True
        if self._is_own_list(parts := _appended_to(node)):
            return self._only_holds_a_message(parts, node.enclosing("function"))
        return is_logging(node) or (node.last_name == "__init__" and self._only_words_an_error(node))

    def _is_exempt_function(self, node: Node) -> bool:
        if node.value in _FOR_PEOPLE or node.flags & {"signature", "ambient"}:
            return True
        if node.value == "__str__":
            words = (part for step in node.body.statements for part in step.walk())
            return is_error_class(bodies.owner_class(node)) or any(map(is_prose, words))
        return any(_COMPILERS.fullmatch(library_name(decorator)) for decorator in node.decorators)

    def _is_exempt_assignment(self, node: Node) -> bool:
        target = node.target
        if (
            _typing_name(node.annotation) == "TypeAlias"
            or is_logging(node.source)
            or _makes_a_type(node.source)
        ):
            return True
        if target.kind != "name":
            return target.last_name in ("__doc__", "__name__", "__qualname__", "__module__")
        function = node.enclosing("function")
        if not function:
            read = (part.dotted for part in node.source.find("attribute"))
            return bool(_METADATA.fullmatch(target.value)) or any(map(_ELSEWHERE.fullmatch, read))
        return self._only_holds_a_message(target, function)

    def _only_holds_a_message(self, variable: Node, function: Node) -> bool:
        if not function or variable.value not in self._module.scopes.bound_in(function):
            return False
        reads = [
            read for read in self._module.scopes.reads.get(variable.value, ()) if function.contains(read)
        ]
        if self._is_own_list(variable):
            reads = [
                read for read in reads if _appended_to((read.parent or EMPTY).parent or EMPTY) is not read
            ]
        return bool(reads) and all(map(self._only_feeds_a_message, reads))

    def _is_own_list(self, variable: Node) -> bool:
        bindings = self._module.scopes.lookup(variable.value, variable) if variable.kind == "name" else []
        return bool(bindings) and all(binding.value.kind == "sequence" for binding in bindings)

    def _only_feeds_a_message(self, read: Node) -> bool:
        for part in read.ancestors():
            if part.kind == "call" and (is_logging(part) or makes_an_error(part)):
                return not _prints(part)
            if part.parent is not None and part.parent.kind == "block":
                return self.covers(part)
        return False

    def _only_talk(self, steps: list[Node]) -> bool:
        return bool(steps) and all(step.kind == "pass" or self.covers(step) for step in steps)

    def _only_words_an_error(self, call: Node) -> bool:
        return call.kind == "call" and is_error_class(call.enclosing("class"))


def _appended_to(call: Node) -> Node:
    return call.callee.source if call.kind == "call" and call.last_name in _APPENDS else EMPTY
