"""How much a loss matters. Names are part of the evidence, so this ranks a loss and never erases one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import takewhile

from demur.engines.ledger import idioms
from demur.engines.ledger.facts import Fact
from demur.engines.ledger.guards import decision, whole_test
from demur.engines.ledger.losses import Loss, Weight, surely_acts
from demur.engines.ledger.units import Side
from demur.engines.renames.spellings import words_of
from demur.syntax.node import DEFINITIONS, Node

#: What a refusal of access is called, and what a test of it asks.
_REFUSALS = frozenset("permission forbidden unauthorized unauthorised unauthenticated denied 401 403".split())
RIGHTS = _REFUSALS | frozenset(
    "admin staff superuser permissions perm perms authenticated authenticate authorized authorize authorised "
    "authorise csrf acl".split()
)
#: These have other senses too, so they count only in a test that refuses.
RIGHTS_IF_REFUSED = RIGHTS | frozenset(
    "auth authorization owner role roles tenant password login jwt guards".split()
)
_BY_KIND = {"lock": Weight.LOCK, "await": Weight.LOCK, "clean-up": Weight.CLEAN_UP}


def weight_of(loss: Loss, before: Side) -> Weight:
    fact = loss.fact
    if loss.kind in _BY_KIND:
        return _BY_KIND[loss.kind]
    if loss.is_guard and fact.kind == "test":
        refusal = refusal_of(fact.node)
        if loss.kind == "recheck":
            return Weight.LOCK if fact.scope.held else Weight.CONDITION
        if loss.kind == "conjunct" and refusal and _was_an_exemption(fact.node, refusal):
            return Weight.CONDITION
        if denies_access(whole_test(fact.node), refusal):
            return Weight.ACCESS
        # A test in a handler only chooses how to tell of an error.
        return Weight.VALIDATION if refusal and not fact.scope.handling else Weight.CONDITION
    if loss.kind in ("validator", "late") or (loss.kind == "call" and loss.whole and is_decorator(fact)):
        if checks_access(fact, before):
            return Weight.ACCESS
        if loss.is_guard or any(any(body.find("raise")) for body in _bodies(fact, before)):
            return Weight.VALIDATION
    if loss.kind in ("argument", "value") and _is_middleware(loss):
        return Weight.ACCESS
    if loss.is_guard:
        return Weight.ACCESS if not RIGHTS.isdisjoint(words_of(fact.term.value)) else Weight.CONDITION
    if loss.kind in ("write", "call", "skipped") and (fact.kind == "write" or fact.discarded):
        return Weight.WRITE if surely_acts(fact) or fact.callee else Weight.OTHER
    return Weight.OTHER


def _was_an_exemption(part: Node, refusal: list[Node]) -> bool:
    """Whether a test refuses more without this part, as `if a and b: raise` does without `b`."""
    around = list(takewhile(whole_test(part).contains, part.ancestors()))
    joint = next((node for node in around if node.kind == "boolean"), None)
    if joint is None:
        return False
    negations = sum(node.value == "not" for node in around[around.index(joint) :])
    refuses_if_true = decision(part).body.contains(refusal[0]) == (negations % 2 == 0)
    return bool(joint.value == "and") == refuses_if_true


def words_in(nodes: Iterable[Node]) -> set[str]:
    parts = (part for node in nodes for part in node.find("name", "attribute", "constant", "keyword"))
    return {word for part in parts for word in words_of(str(part.value)[:200])}


def refusal_of(test: Node) -> list[Node]:
    """Return the statements by which a test refuses: they raise, or answer with a failure."""
    statement = decision(test)
    if statement.kind == "assert":
        return [statement]
    for block in (statement.body, statement.orelse):
        if block.children and _is_refusal(block.children[-1], block):
            return list(block.children)
    # `if allowed: return ...` leaves the refusal to the next statement.
    siblings = statement.parent.children if statement.parent and any(statement.body.find("return")) else []
    following = siblings[siblings.index(statement) + 1 :][:1] if siblings else []
    return [step for step in following if _is_refusal(step, step)]


def is_refusing(node: Node) -> bool:
    """Whether some code is part of a refusal, as `res.status(403)` is."""
    return any(step.contains(node) for step in refusal_of(node.enclosing("if", "function").test))


def _is_refusal(last: Node, block: Node) -> bool:
    if last.kind not in ("return", "call"):
        return last.kind == "raise"
    statuses = (node.value for node in block.find("constant", skip=DEFINITIONS) if node is not last.source)
    is_failure = any(type(status) is int and 400 <= status < 500 for status in statuses)
    is_failure |= any(node.value.startswith("HTTP_4") for node in last.find("name", "attribute"))
    words = words_in([last])
    # A `Permission` that is returned is a result. A text or an error that speaks of one refuses.
    if "error" not in words and "permission" not in words_in(last.find("constant")):
        words.discard("permission")
    return is_failure or (last.kind == "return" and not words.isdisjoint({*_REFUSALS, "login"}))


def denies_access(test: Node, refusal: list[Node]) -> bool:
    if test.kind == "compare" and any(_is_a_status_code(side) for side in test):
        return False  # it reads another party's refusal
    leaves = refusal or any(decision(test).body.find("return", "continue", skip=DEFINITIONS))
    if leaves and any(node.value == "__proto__" for node in test.find("constant")):
        return True  # it keeps a caller from writing to every object
    asked = words_in([test]) & (RIGHTS_IF_REFUSED if refusal else RIGHTS if leaves else RIGHTS - _REFUSALS)
    asked -= words_in(test.find("constant")) & (_REFUSALS - {"permission"})  # a state that is so called
    return bool(asked or words_in(refusal) & {*_REFUSALS, "login"})


def _is_a_status_code(node: Node) -> bool:
    return node.kind == "constant" and node.value in (401, 403)


def checks_access(call: Fact, side: Side) -> bool:
    """Whether a call or a decorator refuses access, by its name or by what its function does."""
    if not RIGHTS_IF_REFUSED.isdisjoint(words_of(call.term.value)):
        return bool(idioms.CHECKS.match(call.term.value)) or is_decorator(call) or _refuses_access(call, side)
    return _refuses_access(call, side) and (is_decorator(call) or bool(idioms.CHECKS.match(call.term.value)))


def _refuses_access(call: Fact, side: Side) -> bool:
    tests = (statement.test for body in _bodies(call, side) for statement in body.find("if"))
    return any(denies_access(test, refusal) for test in tests if (refusal := refusal_of(test)))


def _bodies(call: Fact, side: Side) -> Iterator[Node]:
    units = [call.callee] if call.callee else side.callees(call.module, call.node.callee or call.node)
    return (unit.node.body for unit in units[:1])


def is_decorator(fact: Fact) -> bool:
    holder = fact.node.parent and fact.node.parent.parent
    return bool(holder and holder.decorators is fact.node.parent)


def _is_middleware(loss: Loss) -> bool:
    """Whether a route or a server has lost an argument such as `requireAdmin`."""
    is_declared = is_decorator(loss.fact) or loss.fact.discarded
    names = (name for name in loss.names if idioms.CHECKS.match(name) or name.lower().endswith("guard"))
    return is_declared and any(not RIGHTS_IF_REFUSED.isdisjoint(words_of(name)) for name in names)
