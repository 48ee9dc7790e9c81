"""Which edits would plainly change nothing, or nothing that is worth a test."""

from __future__ import annotations

import builtins
import re
from itertools import takewhile
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.engines.mutation.exempt import is_cast, is_logging, library_name
from demur.engines.mutation.sites import Site
from demur.model.bodies import inputs, working_statements
from demur.model.prose import is_prose
from demur.syntax.module import Module
from demur.syntax.node import DEFINITIONS, EMPTY, Node
from demur.syntax.traits import Traits

#: Names of amounts that trade speed for memory, and change no result.
_TUNING = lazy_pattern(
    r"(chunk|buf(fer)?|block|cache|pool|read)_?(size|len)|(poll\w*)_?interval|^(slots|repr)$", re.IGNORECASE
)
_WAITS = ("sleep", "setTimeout", "lru_cache", "wait", "join")
_HOUSEKEEPING = (
    "strict exist_ok parents flush daemon frozen init eq order unsafe_hash kw_only auto_attribs".split()
)
_COPIERS = ("list", "dict", "set", "copy")
_CLOCKS = lazy_pattern(r"(time|random)\.\w+|.*\.(utc)?now|Math\.random|\?\.time")
#: JavaScript has no `sleep` of its own, so each project writes one.
_SLEEPS = lazy_pattern(r"(time|asyncio|anyio|trio|gevent)\.sleep|(?!.*\.py:).*[./:]sleep")
_EMPTY_VALUES = ("list", "dict", "set", "tuple")


def is_tuning(node: Node) -> bool:
    name = node.value if node.kind in ("keyword", "param") else node.target.last_name
    if node.kind in ("keyword", "param", "assign") and _TUNING.search(name):
        return node.kind != "assign" or not any(node.source.find("call", "name"))
    if node.kind == "keyword" and name == "timeout" and node.source.kind == "constant":
        return True
    parent, value = node.parent or EMPTY, node.source if node.kind == "keyword" else node
    is_number = value.kind == "constant" and isinstance(value.value, int | float)
    return is_number and parent.kind == "call" and parent.last_name in _WAITS


def _is_nothing(node: Node) -> bool:
    """Return whether an expression is None, zero, false or empty."""
    if node.kind == "call":
        return node.callee.dotted in _EMPTY_VALUES and not node.arguments
    return not node or (
        not node.value if node.kind == "constant" else node.kind in ("sequence", "dict") and not node.children
    )


def _following(statement: Node) -> Node:
    """The statement that runs next, the loop that goes round again, or nothing at the function's end."""
    for node in (statement, *statement.ancestors()):
        if node.kind in DEFINITIONS:
            break
        if node.kind == "loop" and node is not statement:
            return node
        if node.parent is not None and node.parent.kind == "block" and node.kind not in ("handler", "case"):
            siblings = node.parent.children
            if node is not siblings[-1]:
                return siblings[siblings.index(node) + 1]
    return EMPTY


def can_be_dropped(site: Site) -> bool:
    node, after = site.node, _following(site.node)
    if node.kind == "return":
        is_early = bool(after) and after.shape != node.shape
        is_bare = not node.source or (node.source.kind == "constant" and node.source.value is None)
        return is_early and is_bare and not _only_skips_an_empty_loop(node.enclosing("if"))
    if node.kind == "continue":
        return after is not node.enclosing("loop")
    if node.kind == "break":
        return node.enclosing("loop", "switch").kind == "loop" and not _only_ends_a_search(node)
    if node.kind == "delete":
        return any(target.kind != "name" for target in node)
    if node.kind == "assign":
        return bool(site.function) and _assignment_matters(node, site)
    if node.last_name == "__init__" and not node.arguments:
        return False
    return node.kind in ("call", "await", "raise") and not any(node.find("yield")) and not _only_waits(node)


def _only_waits(node: Node) -> bool:
    return bool(_SLEEPS.fullmatch(library_name(node.source if node.kind == "await" else node)))


def _only_ends_a_search(jump: Node) -> bool:
    """Return whether a `break` only saves time, as in `found = True; break`."""
    steps = list(jump.parent or ())[:-1]
    is_a_flag = bool(steps) and all(
        step.kind == "assign" and step.source.kind == "constant" for step in steps
    )
    return is_a_flag and not jump.enclosing("loop").orelse.children


def _assignment_matters(node: Node, site: Site) -> bool:
    if any(node.find("yield")):
        return False
    if node.value != "=" or node.target.kind == "subscript":
        return True
    if node.target.kind == "attribute":
        return not (site.function.value in ("__init__", "constructor") and _is_nothing(node.source))
    if node.target.kind != "name" or node.source.kind == "cast" or is_cast(node.source):
        return False
    # Without its first assignment a variable is unbound, which any test that gets there notices.
    bindings = site.source.module.scopes.lookup(node.target.value, node)
    return any(
        binding.node.kind == "param"
        or not site.function.contains(binding.node)
        or (binding.node.line < node.line and (binding.node.parent or EMPTY).contains(node) and binding.value)
        for binding in bindings
    )


def can_be_forced(owner: Node, test: Node, holds: bool) -> bool:
    if owner.kind != "if":
        return owner.kind != "loop" or not holds
    if not holds:
        return not _only_skips_an_empty_loop(owner)
    steps, tested = owner.body.statements, _subject(test)
    if len(steps) == 1 and steps[0].kind == "loop":  # `if items: for item in items: ...`
        return not _mentions(steps[0].test, tested)
    if tested.last_name == "isinstance" and test.kind == "unary" and tested.arguments and len(steps) == 1:
        return not _same(steps[0].target, tested.arguments[0])  # converting twice does no harm
    # `if self._table is None: self._table = ...` only saves doing the work again.
    return not (
        tested.kind == "attribute" and steps and _same(steps[-1].target, tested) and _asks_if_empty(test)
    )


def _subject(test: Node) -> Node:
    """The `x` of `not x`, `x is None` or `len(x) > 0`."""
    if test.kind == "compare" and _is_nothing(test.children[1]):
        test = test.children[0]
    if test.last_name in ("len", "length"):
        return (test.arguments or [test.source])[0]
    return _subject(test.source) if test.kind == "unary" else test


def _asks_if_empty(test: Node) -> bool:
    if test.kind == "compare":
        return test.value in ("is", "==") and _is_nothing(test.children[1])
    return (test.kind, test.value) == ("unary", "not")


def _only_skips_an_empty_loop(guard: Node) -> bool:
    """Return whether a guard is `if not items: return`, followed only by a loop over the items."""
    if guard.kind != "if" or not _asks_if_empty(guard.test):
        return False
    loop = _following(guard)
    leaves = [step.kind == "return" and not step.source for step in guard.body.statements] == [True]
    return (
        leaves and loop.kind == "loop" and _mentions(loop.test, _subject(guard.test)) and not _following(loop)
    )


def _mentions(node: Node, wanted: Node) -> bool:
    return any(_same(part, wanted) for part in node.walk())


def _same(one: Node, other: Node) -> bool:
    return one.dotted == other.dotted if one.dotted else one.shape == other.shape


def result_matters(value: Node, site: Site) -> bool:
    if value.kind in ("constant", "compare") and not (value.is_string and value.value):
        return False  # these have sharper mutants
    if is_prose(value) or any(value.find("yield")) or _is_nothing(value):
        return False
    function = site.function
    returns_nothing = site.source.module.source_of(function.annotation) in ("None", "void", "Promise<void>")
    # A lambda, or a setter that ends in `return super()...`, is often called only for its effect.
    for_effect = value.kind in ("call", "await") and function.value in (
        "__init__",
        "__setattr__",
        "__setitem__",
    )
    return not returns_nothing and not for_effect


def boundary_matters(compare: Node) -> bool:
    """Return whether `<` and `<=` can give different results here. In a clamp or a maximum they cannot."""
    owner, boundary = compare.parent or EMPTY, _Boundary(*compare.children)
    if any(side.kind == "call" and _CLOCKS.fullmatch(library_name(side)) for side in compare):
        return False
    if owner.kind == "boolean" and owner.value == "and" and boundary.left.last_name in ("len", "length"):
        indexed = (part.source for part in owner.enclosing("if").find("subscript"))
        return not any(_same(source, _subject(boundary.left)) for source in indexed)
    if owner.kind == "conditional" and owner.test is compare:
        return not boundary.equates(owner.body, owner.orelse)
    if owner.kind != "if" or len(owner.body.statements) != 1:
        return True
    step = owner.body.statements[0]
    if step.kind == "assign" and not owner.orelse.children:
        if step.value in ("+=", "-="):
            return not boundary.cancels(step.source)
        return step.value != "=" or not boundary.equates(step.target, step.source)
    later = (
        n for n in owner.enclosing("function").body.find(step.kind, skip=DEFINITIONS) if n.line > step.line
    )
    return step.kind not in ("return", "assign") or not any(
        _same(step.target, other.target) and boundary.equates(step.source, other.source) for other in later
    )


class _Boundary(NamedTuple):
    """What is known where the two sides of a comparison are equal."""

    left: Node
    right: Node

    def equates(self, one: Node, other: Node) -> bool:
        return any(
            (_same(first, self.left) and _same(second, self.right))
            or (self.cancels(first) and (_is_nothing(second) or self.cancels(second)))
            for first, second in ((one, other), (other, one))
        )

    def cancels(self, node: Node) -> bool:
        """Return whether an expression is zero when the two sides are equal."""
        if (node.kind, node.value) in (("binary", "*"), ("unary", "-")):
            return any(map(self.cancels, node))
        if (node.kind, node.value) == ("binary", "-") and self.equates(*node.children):
            return True
        return any(_same(node, one) and _is_nothing(other) for one, other in (self, self[::-1]))


def _is_text(node: Node) -> bool:
    if node.kind == "binary":
        return any(map(_is_text, node))
    return node.kind in ("template", "sequence") or (
        node.kind == "constant" and isinstance(node.value, str | bytes)
    )


def is_arithmetic(node: Node) -> bool:
    """Return whether an operator computes a number, as opposed to joining text or types, or adding zero."""
    left, right = node.children[:2]
    operator = node.value.rstrip("=")
    if _is_text(left) or _is_text(right):
        return False
    if operator == "|" and not node.enclosing("function") and not any(n.value for n in node.find("constant")):
        return False
    neutral = 0 if operator in ("+", "-", "<<", ">>") else 1
    return not (right.kind == "constant" and right.value == neutral and operator not in ("&", "|", "^"))


def clause_matters(whole: Node, clause: Node, module: Module) -> bool:
    if clause.kind == "compare" and clause.value in ("is", "is not") and _is_nothing(clause.children[1]):
        # `key is not None and key.x`, on a local, is there for the type checker more often than not.
        tested = clause.children[0]
        is_local = any(binding.node.kind != "param" for binding in module.lookup(tested))
        if is_local and any(part.kind == "attribute" and _same(part.source, tested) for part in whole.walk()):
            return False
    if clause is whole.children[-1] and whole.value != "and" and _is_nothing(clause):
        return clause.kind != "constant" or clause.value is not None
    return True


def await_matters(node: Node, traits: Traits) -> bool:
    if not traits.async_starts_at_once:
        return not _only_waits(node)
    return (node.parent or EMPTY).kind != "return" or bool(node.enclosing("try"))


def flag_matters(constant: Node) -> bool:
    parent = constant.parent or EMPTY
    if parent.kind == "loop" or parent.callee.last_name in ("hasattr", "getattr"):
        return False
    return not (parent.kind == "keyword" and (parent.value in _HOUSEKEEPING or parent.value.startswith("_")))


def _only_numbers_a_list(assignment: Node) -> bool:
    """Return whether a constant is one of a counted series, such as `RED = 1`, `GREEN = 2`, `BLUE = 3`."""
    values = [step.source.value for step in assignment.parent or () if step.source.kind == "constant"]
    numbers = [value for value in values if type(value) is int]
    counting = [list(range(first, first + len(numbers))) for first in (0, 1)]
    is_a_member = any("Enum" in base.last_name for base in assignment.enclosing("class").bases)
    return len(numbers) >= (2 if is_a_member else 4) and numbers in counting


def number_step(constant: Node) -> tuple[str, int]:
    """Return the kind of mutant for a number, and what it adds to it. A step of 0 means no mutant."""
    signed = constant.parent if constant.parent is not None and constant.parent.kind == "unary" else constant
    parent = signed.parent or EMPTY
    if parent.kind == "assign" and not parent.enclosing("function") and _only_numbers_a_list(parent):
        return "constant", 0
    if (
        parent.target.kind == "name"
        and signed is not constant
        and constant.value == 1
        and parent.value == "="
    ):
        return "constant", 0 if parent.enclosing("function") else 1  # `found = -1` stands for none
    if parent.kind == "compare" and parent.value in ("<", "<=", ">", ">="):
        # The boundary mutant moves the limit one way, and this one the other.
        is_plain = isinstance(constant.value, int) and constant.value > 1 and signed is constant
        if not is_plain or not boundary_matters(parent):
            return "limit", 0
        lowers = (parent.value in ("<", ">=")) == (parent.children[1] is constant)
        return "limit", -1 if lowers else 1
    if parent.kind == "binary" and parent.value in ("//", "/", "*") and constant.value >= 10:
        return "constant", constant.value  # one more would often be lost in rounding
    if parent.last_name in ("split", "rsplit", "most_common") or (
        parent.kind == "keyword" and parent.value == "maxsplit"
    ):
        is_indexed = (parent.parent or EMPTY).kind == "subscript"
        return "constant", 0 if is_indexed else 1
    return "constant", 1


def string_matters(constant: Node) -> bool:
    """Return whether a string is a word that the program acts on, and that a test could overlook."""
    if not re.fullmatch(r"[\w./:+-]{1,40}", constant.value) or not re.search(r"\w", constant.value):
        return False
    parent = constant.parent or EMPTY
    while parent.kind == "conditional":
        parent = parent.parent or EMPTY
    if parent.kind == "sequence":
        owner = parent.parent or EMPTY
        is_data = owner.kind == "assign" or owner.last_name in ("frozenset", "set", "Set")
        return owner.kind == "compare" or (is_data and not owner.enclosing("function"))
    if parent.kind == "pair":
        return parent.source is constant
    if parent.kind == "call":
        return parent.last_name in ("startswith", "endswith", "startsWith", "endsWith", "get", "includes")
    if parent.kind == "assign":
        is_member = any("Enum" in base.last_name for base in parent.enclosing(*DEFINITIONS).bases)
        return not is_member and not parent.enclosing("function")
    is_looked_for = (
        parent.kind == "compare" and parent.value in ("in", "not in") and parent.children[0] is constant
    )
    return parent.kind in ("return", "param") or is_looked_for


def tidying_matters(call: Node) -> bool:
    """Return whether dropping a call could show. `strip()` before `split()`, `int` or `float` could not."""
    if call.last_name not in ("strip", "lstrip", "rstrip") or call.arguments:
        return True
    users = takewhile(lambda node: node.kind in ("attribute", "call"), call.ancestors())
    return not any(
        user.kind == "call"
        and (user.callee.dotted in ("int", "float") or (user.last_name == "split" and not user.arguments))
        for user in users
    )


def defensively_copied(call: Node) -> Node:
    """What a function copies in order to keep it from its caller: `return list(self._items)`."""
    if call.last_name not in _COPIERS or (call.parent or EMPTY).kind != "return":
        return EMPTY
    copied = call.arguments[0] if len(call.arguments) == 1 else call.callee.source
    is_a_copy = call.callee.kind == "name" or call.last_name == "copy"
    return copied if is_a_copy and len(call.arguments) < 2 and copied.dotted.startswith("self.") else EMPTY


def argument_matters(call: Node, argument: Node, module: Module) -> bool:
    if is_tuning(argument) or is_cast(call):
        return False
    if argument.kind == "keyword":
        value = argument.source
        if (
            argument.value == "encoding"
            or value.dotted in ("re.ASCII", "re.UNICODE")
            or argument.value.startswith("_")
            or (argument.value == "prefix" and re.search("Temporary|mk[sd]temp", call.last_name))
            or (value.kind == "constant" and isinstance(value.value, bool))
        ):
            return False
        return not _is_nothing(value) and not _is_the_default(call, argument, module)
    if not call.enclosing("function"):
        return False  # on import, a lost argument either fails at once or only served a type
    # An override passes on whatever its protocol hands it, needed or not.
    if call.last_name == call.enclosing("function").value != "__init__" and argument is not call.arguments[0]:
        return False
    fills_in_a_message = any(map(is_prose, call.arguments[: call.arguments.index(argument)]))
    if fills_in_a_message or _is_only_talked_about(call, argument, module):
        return False
    # In a call that gives a value, what the function worked out for itself has sharper mutants.
    statement = call.parent if (call.parent or EMPTY).kind == "await" else call
    is_for_effect = statement is not None and (statement.parent or EMPTY).kind == "block"
    if not is_for_effect and any(binding.node.kind == "assign" for binding in module.lookup(argument)[:1]):
        return False
    is_builtin = call.callee.kind == "name" and hasattr(builtins, call.callee.value)
    return (
        argument.kind in ("name", "attribute")
        and not is_builtin
        and argument.dotted not in ("self", "cls", "this")
    )


def _is_only_talked_about(call: Node, argument: Node, module: Module) -> bool:
    """Return whether the callee is in this file, and uses the argument only in a message."""
    callees = [
        definition.node for definition in module.definitions if definition.node.value == call.last_name
    ]
    if len(callees) != 1 or callees[0].kind != "function" or not working_statements(callees[0]):
        return False
    names, at = inputs(callees[0]), list(call.arguments).index(argument)
    reads = (name for name in callees[0].body.find("name") if [name.value] == names[at : at + 1])
    return at < len(names) and all(
        any(node.kind == "raise" or is_logging(node) for node in read.ancestors()) for read in reads
    )


def _is_the_default(call: Node, keyword: Node, module: Module) -> bool:
    namesakes = (d.node for d in module.definitions if d.node.value == call.last_name)
    defaults = (param.default for node in namesakes for param in node.params if param.value == keyword.value)
    return any(default.shape == keyword.source.shape for default in defaults)
