"""Old calls and writes for which the new code has nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from demur.engines.ledger import idioms
from demur.engines.ledger.facts import Fact
from demur.engines.ledger.guards import whole_test
from demur.engines.ledger.losses import GuardKind, Loss, Place, is_effect, quote, surely_acts
from demur.engines.ledger.managers import is_library_manager
from demur.engines.ledger.matching import Matching, operands
from demur.engines.ledger.terms import NONE, holds
from demur.engines.ledger.units import Unit, is_imported
from demur.engines.ledger.weights import is_decorator, refusal_of
from demur.model.bodies import names_read
from demur.model.counterparts import plain
from demur.model.effects import guessed_effect
from demur.model.names import defined_as
from demur.model.project import Symbol
from demur.syntax.node import EMPTY, Node

#: A helper of which less than this share survives has gone as a whole.
_SURVIVES = 0.34
#: A helper with more facts than this is not replaced by a mere look-up.
_SMALL = 20
_MOST_READERS = 5
#: An error that is raised ends the program too.
_EXITS = ("sys.exit", "process.exit")


def lost_effects(matching: Matching) -> Iterator[Loss]:
    effects = _Effects(matching)
    for fact in matching.missing:
        if fact in matching.rewritten or fact.incidental or _only_makes_a_function(matching, fact):
            continue
        if fact.callee:
            yield from effects.helper(fact, fact.callee)
        elif fact.kind == "put":
            yield from effects.entry(fact)
        elif is_effect(fact):
            if effects.is_explained(fact):
                matching.rewritten.add(fact)
            else:
                yield _lost(fact)
    yield from _late_checks(matching)


def _only_makes_a_function(matching: Matching, fact: Fact) -> bool:
    """Whether it is a factory's own work for a name that stays. What the made function does still counts."""
    call, *inner = (*fact.scope.via, fact)
    if matching.old.unit or fact.node.kind == "function":
        return not matching.old.unit
    statement = call.node.parent or EMPTY
    if not call.callee or statement.kind != "assign" or not any(call.callee.node.body.find("function")):
        return False
    is_own_work = len(inner) < 2 and fact.node.enclosing("function") in (EMPTY, call.callee.node)
    if not is_own_work or (inner and surely_acts(fact) and "__" not in fact.node.target.last_name):
        return False
    home: Symbol | None = Symbol(call.module.path)
    for name in filter(None, (statement.enclosing("class").value, statement.target.dotted)):
        home = home and matching.after.project.member(home, name)
    return bool(home and (inner or home.node.kind == "function"))


def _lost(fact: Fact) -> Loss:
    if fact.kind == "write":
        return Loss("write", fact, f"The new code no longer does {quote(fact)}.", whole=True)
    if fact.discarded and idioms.CHECKS.match(fact.term.value):
        return Loss("validator", fact, f"The new code no longer makes the check {quote(fact)}.", whole=True)
    if fact.scope.cleanup:
        return Loss("clean-up", fact, f"The clean-up {quote(fact)} is gone.", whole=True)
    return Loss("call", fact, f"The new code no longer calls {quote(fact)}.", whole=True)


class _Effects:
    def __init__(self, matching: Matching) -> None:
        self.matching, self.old, self.new = matching, matching.old, matching.new
        kinds = ("call", "write", "enter")
        self.spare = [f for f in matching.surplus if f.kind in kinds and not f.callee and f.name != "log"]
        self.spare = [fact for fact in self.spare if not is_library_manager(fact)]
        self.taken: set[Fact] = set()

    def helper(self, call: Fact, callee: Unit) -> Iterator[Loss]:
        inner = [f for f in self.old.inner.get(call, ()) if f.kind != "return" and not f.incidental]
        kept = [fact for fact in inner if fact in self.matching.successors]
        missed = [fact for fact in inner if fact not in self.matching.successors and self._tells(fact, call)]
        if (
            callee.owner
            and call.term.parts[0].name == "self"
            and (overrider := self._overrider(call, callee))
        ):
            message = f"{quote(call)} is no longer called, so the override in `{overrider}` is passed over."
            yield Loss("call", call, message, whole=True)
        if self._was_a_guarding_wrapper(call, callee):
            yield Loss("call", call, f"The new code no longer calls {quote(call)}.", whole=True)
            return
        if kept and len(kept) >= _SURVIVES * (len(kept) + len(missed)):
            return
        is_spelt_out = sum(
            t in self.new.words or plain(t.strip("'")) in self.new.words for t in callee.traits
        )
        is_plain = not any(is_effect(fact) or fact.kind == "test" for fact in inner)
        is_bypassed = (
            bool(inner and callee.owner)
            and not callee.is_private
            and callee not in self.matching.before.unpaired
        )
        if (
            is_plain
            and not is_bypassed
            and (is_spelt_out * 2 >= len(callee.traits) or callee.name != callee.node.value)
        ):
            return
        refuses = any(fact.kind == "raise" and fact not in self.matching.successors for fact in inner)
        acts = any(surely_acts(fact) and (fact.discarded or fact.kind == "write") for fact in inner)
        if self._stand_in(call, pure=not (refuses or acts)):
            self.matching.rewritten.update(self.old.inner.get(call, ()), [call])
        elif refuses and call.discarded and not acts:
            yield Loss(
                "validator", call, f"The new code no longer makes the check {quote(call)}.", whole=True
            )
        elif not acts and _is_tested(call.node):
            kind: GuardKind = (
                "conjunct" if any(n.kind == "boolean" for n in whole_test(call.node).walk()) else "guard"
            )
            yield Loss(kind, call, f"The new code no longer tests {quote(call)}.", whole=True)
        elif (
            call.node.kind == "call"
            and callee.name
            and call.node.last_name != callee.name
            and _stays(self.matching, call)
        ):
            message = f"The new code no longer gives `{callee.name}` to {quote(call)}."
            yield Loss("call", call, message, whole=True)
        else:
            yield Loss("call", call, f"The new code no longer calls {quote(call)}.", whole=True)

    def _was_a_guarding_wrapper(self, call: Fact, callee: Unit) -> bool:
        """Whether it is a surviving decorator that refuses, and nothing new refuses or wraps in its place."""
        if not is_decorator(call) or callee in self.matching.before.unpaired:
            return False
        refuses = any(refusal_of(statement.test) for statement in callee.node.body.find("if"))
        news = self.matching.surplus
        return refuses and not any(
            is_decorator(new)
            or (new.kind == "call" and idioms.CHECKS.match(new.term.value))
            or refusal_of(new.node)
            for new in news
        )

    def _tells(self, fact: Fact, helper: Fact) -> bool:
        """Its absence is a sign that the helper went: it is the helper's own, and no mere computation."""
        below = fact.scope.via[len(helper.scope.via) + 1 :]
        is_own = all(call.callee in self.matching.before.unpaired for call in below)
        return is_own and not (fact.kind == "call" and idioms.is_routine(fact.term))

    def _overrider(self, call: Fact, method: Unit) -> str:
        """A surviving subclass that overrides a surviving method, which the code used to call on itself."""
        if method in self.matching.before.unpaired or call.scope.via or call.name in self.new.words:
            return ""
        for unit in self.matching.after.named.get(method.name, ()):
            if any(defined_as(base) == method.owner.value for b in unit.owner.bases for base in b.walk()):
                return str(unit.owner.value)
        return ""

    def entry(self, put: Fact) -> Iterator[Loss]:
        """An option or an element that was added to a collection under a fixed name."""
        term = put.term
        name = term.value if term.op == "keyword" or term.is_text else ""
        if name.strip() and " " not in name and len(name) > 1 and not self._spelt & {plain(name), repr(name)}:
            yield Loss(
                "argument", put, f"The new code no longer adds `{name}`, as {quote(put)} did.", whole=True
            )

    @cached_property
    def _spelt(self) -> frozenset[str]:
        texts = " ".join(word for word in self.new.words if word.startswith("'"))
        keys = {
            repr(f.term.value)
            for f in self.matching.missing
            if f.kind == "put" and f.term.is_text and f.term.value in texts
        }
        return self.new.words | keys

    def is_explained(self, fact: Fact) -> bool:
        if self._is_now_built(fact):
            return True
        if fact.kind == "write":
            return self._is_unread(fact) or self._is_now_a_member(fact) or self._stand_in(fact, pure=False)
        receiver = fact.term.parts[0]
        if fact.name in ("resolve", "reject", "super", "init") and (
            fact.name != "init" or not fact.arguments
        ):
            return True
        if fact.name in self.old.parameters - self.new.parameters or fact.name in idioms.PLUMBING:
            return True
        is_state = receiver.op in ("var", "attr") and not is_imported(fact.module, fact.node.callee)
        if is_state and (fact.term in idioms.FILLS or fact.term in idioms.EMPTIES) and self._is_unread(fact):
            return True
        if fact.term.key in self._tested and not surely_acts(fact):
            return True  # the guard's account speaks for it
        if self.old.unit and fact.term.value == self.old.unit.name and not fact.discarded:
            return True  # recursion, which a loop may have replaced
        if receiver.is_built or self._is_now_a_round(fact):
            return True
        if fact.term.callee.name in _EXITS and any(new.kind == "raise" for new in self.matching.surplus):
            return True
        if fact.term.callee.effect == "output" and self._still_prints(fact):
            return True
        if not self.old.unit and not (fact.discarded or fact.awaited or fact.scope.deferred):
            return True  # it makes a module's value, and `broken-reference` knows who needs that
        acts = fact.discarded or fact.awaited or fact.term.callee.effect == "io"
        return self._stand_in(fact, pure=not acts or idioms.is_routine(fact.term))

    def _is_now_built(self, old: Fact) -> bool:
        """Whether a collection that a loop filled now gets all its elements at once."""
        filled = old.term.parts[0]
        if old.kind == "write":
            filled = filled.parts[0] if filled.op == "item" else NONE
        elif old.term not in idioms.FILLS:
            return False
        return old.scope.looped and any(
            new.term.parts[0].key == filled.key and holds(new.term, "stream")
            for new in self.new.facts
            if new.kind == "write" or (new.kind == "call" and new.term in idioms.FILLS)
        )

    def _is_now_a_round(self, old: Fact) -> bool:
        """Whether calls that stood in a row became one call in a loop over what they are given."""

        def loop_of(fact: Fact) -> Node:
            return fact.node.enclosing("loop", "function").target

        return not loop_of(old) and any(
            (new.name, new.term.parts[0].name) == (old.name, old.term.parts[0].name)
            and not any(map(loop_of, self.matching.origins[new]))
            and {name.value for name in loop_of(new).find("name")} & names_read(new.node)
            for new in self.matching.origins
            if new.kind == "call" and new.scope.looped and not new.scope.unrolled
        )

    def _still_prints(self, old: Fact) -> bool:
        """Whether new output shows the same data, by whatever function and in however many calls."""
        shown = [f for f in self.new.facts if f.kind == "call" and f.term.callee.effect == "output"]
        if all(new in self.matching.origins for new in shown) and (old.arguments or not shown):
            return False
        said = " ".join(word for new in shown for word in new.term.words)
        given = {word for argument in old.arguments if argument.op != "keyword" for word in argument.words}
        pieces = (piece for word in given for piece in re.findall(r"\w+", word.replace("\\n", " ")))
        return all(piece in said or guessed_effect(piece) == "pure" for piece in pieces)

    @cached_property
    def _tested(self) -> set[int]:
        lost = (fact for fact in self.matching.missing if fact.kind == "test" and not fact.incidental)
        return {part.key for fact in lost for part in fact.term.parts}

    def _is_unread(self, write: Fact) -> bool:
        """The state that it kept is gone: no changed code reads it any more."""
        place = write.term.parts[0]
        while place.op == "item":
            place = place.parts[0]
        is_own = place.op == "var" or (place.op == "attr" and place.parts[0].name in ("self", "op"))
        if not is_own or (
            place.op == "var" and place is not write.term.parts[0] and place.name in self.new.words
        ):
            return False
        name = place.value
        if (
            self.old.unit
            and name in (param.value for param in self.old.unit.parameters)
            and place.op == "var"
        ):
            return False
        is_field = place.op == "attr" and place.parts[0].name == "self"
        has_moved = write.module.path not in self.matching.after.project.tree
        homes = (write.module.path, self.new.unit and self.new.unit.module.path)
        for module in self.matching.after.modules:
            reads = module.scopes.attributes if is_field else module.scopes.reads
            if reads.get(name) and (not is_field or has_moved or module.path in homes):
                return self._is_now_declared(name)
        return not (is_field and self._is_read_elsewhere(write, name))

    def _is_read_elsewhere(self, write: Fact, field: str) -> bool:
        """An untouched file that knows the class reads the field."""
        owner, after = write.node.enclosing("class").value, self.matching.after
        if not owner or field.startswith(("_", "#")):
            return False
        paths = set(after.project.paths_mentioning([owner])) - {module.path for module in after.modules}
        readers = paths and paths.intersection(after.project.paths_mentioning([f".{field}"]))
        return any(field in m.scopes.attributes for m in after.project_code(sorted(readers)[:_MOST_READERS]))

    def _is_now_a_member(self, write: Fact) -> bool:
        """What a module patched into a class, the class now defines."""
        place = write.term.parts[0]
        if self.old.unit or place.op != "attr":
            return False
        is_defined = any(new.kind == "define" and new.name == write.name for new in self.new.facts)
        return is_defined or place.value in self.matching.after.unpaired_names

    def _is_now_declared(self, name: str) -> bool:
        """A field that a constructor used to set is now a property, a default or a parameter."""
        unit = self.new.unit
        if not unit or not unit.owner or unit.name == unit.node.value:
            return False
        is_dataclass = unit.node.value == "__post_init__"
        is_member = any("member" in param.flags and param.value == name for param in unit.parameters)
        declared = unit.module.scopes.bound_in(unit.owner).get(name, ())
        return is_member or any(
            is_dataclass or binding.value or binding.node.kind == "function" for binding in declared
        )

    def _stand_in(self, fact: Fact, *, pure: bool) -> bool:
        """A new call or write on the same data, which may do the same in another way."""
        about = operands(fact.term) | ({fact.name.removesuffix("[]")} if fact.kind == "write" else set())
        for new in self.spare:
            if not pure and (new in self.taken or not (is_effect(new) or new.kind == "enter")):
                continue
            if (
                fact.callee
                and len(self.old.inner.get(fact, ())) > _SMALL
                and (new.scope.via or idioms.is_routine(new.term))
            ):
                continue
            theirs = operands(new.term) | ({new.name.removesuffix("[]")} if new.kind == "write" else set())
            is_related = about & theirs or (pure and (about & new.term.words or theirs & fact.term.words))
            if is_related or _names_overlap(fact, new) or not (about or theirs):
                self.taken.add(new)
                return True
        return pure and not fact.callee and self._became_an_attribute(fact)

    def _became_an_attribute(self, call: Fact) -> bool:
        """`x.get_name()` may now be `x.name`, and a value may now arrive as a parameter."""
        names = {
            call.name,
            *(call.name.removeprefix(verb) for verb in ("get", "is", "has", "compute", "make")),
        }
        return call.name in self.new.words or bool(names & (self.new.words - self.old.words))


def _stays(matching: Matching, callback: Fact) -> bool:
    """Whether the call that was given a callback is itself still made."""
    return any(old.node is callback.node for old in matching.successors)


def _is_tested(call: Node) -> bool:
    test = whole_test(call)
    return test.parent is not None and test.parent.test is test and test.parent.kind != "loop"


def _names_overlap(old: Fact, new: Fact) -> bool:
    if old.kind == new.kind == "call" and old.term.parts[0].name == new.name:
        return True  # `notify.error(text)` is now `notify(...)`
    return min(len(old.name), len(new.name)) > 3 and (old.name in new.name or new.name in old.name)


def _late_checks(matching: Matching) -> Iterator[Loss]:
    """A call that refuses by raising, and now comes after an effect that it came before."""
    kept = [(old, news) for old, news in matching.successors.items() if old.kind in ("call", "write")]
    acts = [
        (old, news[0])
        for old, news in kept
        if surely_acts(old) and not old.scope.cleanup and not idioms.CHECKS.match(old.term.value)
    ]
    for check, successors in kept:
        if check.kind != "call" or not check.discarded or check.callee or check.scope.cleanup:
            continue
        first = min(successors, key=lambda fact: fact.order)
        overtaken = (
            (old, new)
            for old, new in acts
            if old.order > check.order and new.order < first.order and old.module is check.module
        )
        for old, new in overtaken:
            if not _is_check(matching, check) or not matching.old.unit:
                break
            if (
                matching.can_both_happen(check, old)
                and matching.can_both_happen(first, new)
                and len(matching.origins[new]) == 1 == len(matching.origins[first])
            ):
                message = (
                    f"The check {quote(check)} now comes only after {quote(new)}, which it used to prevent."
                )
                yield Loss("late", check, message, Place(new.module, new.node), protected=old)
                break


def _is_check(matching: Matching, call: Fact) -> bool:
    if idioms.CHECKS.match(call.term.value):
        return True
    units = matching.before.callees(call.module, call.node.callee) if call.node.kind == "call" else []
    return len(units) == 1 and _only_refuses(units[0].node.body)


def _only_refuses(body: Node) -> bool:
    refuses = [s.kind == "assert" or (s.kind == "if" and any(s.find("raise"))) for s in body.statements]
    is_local = [s.kind == "assign" and s.target.kind == "name" for s in body.statements]
    return any(refuses) and all(a or b for a, b in zip(refuses, is_local, strict=True))
