"""Which losses look unintended, by what was lost and by what became of the function around it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial

from demur.core.patterns import lazy_pattern
from demur.engines.ledger.accounts import Ledger
from demur.engines.ledger.comparison import Comparison
from demur.engines.ledger.facts import Fact
from demur.engines.ledger.grouping import grouped, went_with
from demur.engines.ledger.guards import whole_test
from demur.engines.ledger.losses import Loss, Weight
from demur.engines.ledger.matching import Matching
from demur.engines.ledger.purpose import Purpose
from demur.engines.ledger.units import is_imported
from demur.engines.task.asked import Asked
from demur.model.bodies import is_logging
from demur.model.edits import Edits
from demur.syntax.module import Module, qualified_name
from demur.syntax.node import Node

#: A change with more causes of loss than this is a redesign.
_MOST_SLIPS = 6
#: The share of the old function that must survive for the rest to be missed, or else all but so many steps.
_FAITHFUL, _FEW_STEPS = 0.8, 3
#: A function that gains more steps than this was reworked, and a step that went was part of that.
_MOST_INSERTED = 10
#: A change to more functions than this has reasons of its own to edit a literal, whatever its title says.
_FEW_FUNCTIONS = 3
#: These keep the check or the call, and put another value in it.
_EDITS = ("boundary", "value")
_SENTENCE = lazy_pattern(r"[A-Z][a-z]+ [a-z]+ [a-z]")
_WORDING = lazy_pattern(r"[A-Z][a-z]+ \w|.*(?:\w+ \w+ \w|\\n)")
_QUERY = lazy_pattern(r"(?is)\W*(?:select|insert|update|delete|create|alter)\b.*\b(?:from|into|set|table)\b")


def accidents(ledger: Ledger, edits: Edits, asked: Asked, *, is_a_fix: bool) -> dict[Loss, str]:
    """Return the losses that look unintended, each with the reason to think so."""
    is_redesign, purpose = len(grouped(ledger.losses)) > _MOST_SLIPS, Purpose(ledger, edits, asked.admissions)
    is_called_a_refactor = asked.is_called_a_refactor
    evident = (loss for loss in ledger.evident if not purpose.withdraws(loss))
    signs = {loss: loss.accident for loss in (*evident, *(() if is_redesign else ledger.copies))}
    matchings = (comparison.matching for comparison in ledger.comparisons if comparison.matching)
    adds = bool(ledger.after.unpaired) or any(any(map(_is_a_step, m.surplus)) for m in matchings)
    for comparison in ledger.comparisons:
        if not (comparison.losses and comparison.matching):
            continue
        function = _Function(ledger, comparison, comparison.matching, purpose)
        for loss in comparison.losses:
            if loss.weight == Weight.ACCESS and loss.kind not in _EDITS:
                signs[loss] = "it guarded access"
            elif is_called_a_refactor and function.falls_short(loss, is_redesign=is_redesign):
                signs[loss] = loss.accident or "the change is called a refactor, and nothing takes its place"
            elif not is_redesign:
                signs[loss] = function.leftover(loss) or function.oversight(
                    loss, change_adds=adds, is_a_fix=is_a_fix
                )
            elif loss.kind == "await":
                signs[loss] = loss.accident
        signs |= dict.fromkeys(
            function.explained([loss for loss in comparison.losses if signs.get(loss)]), ""
        )
    return {loss: sign for loss, sign in signs.items() if sign}


class _Function:
    """One function's part in the change: it was moved, added to, cut down or rewritten."""

    def __init__(self, ledger: Ledger, comparison: Comparison, matching: Matching, purpose: Purpose) -> None:
        self._ledger, self._losses, self._matching = ledger, comparison.losses, matching
        self._purpose = purpose

    def explained(self, suspects: list[Loss]) -> Iterator[Loss]:
        """Yield those that live on elsewhere, or that went with something that the author tells of."""
        tells_of = partial(self._purpose.tells_of, successor=self._matching.new.unit)
        told = list(filter(tells_of, self._losses if suspects else ()))
        for loss in (loss for loss in suspects if loss.weight != Weight.ACCESS):
            # What is left behind shows that the author overlooked this part.
            went_along = any(went_with(loss, cause) for cause in told) and not self.leftover(loss)
            if loss in told or went_along or self._purpose.lives_on(loss) or self._purpose.redraws(loss):
                yield loss

    def falls_short(self, loss: Loss, *, is_redesign: bool) -> bool:
        """Whether it should do as before, and gains too little to make up for the loss."""
        if not _is_behaviour(loss) or self._is_replaced or self._is_passed_over(loss):
            return False
        if self._is_cut_down(loss) and (loss.whole or loss.kind == "skipped"):
            return False
        is_reordered = loss.kind == "value" and any(
            repr(n) in self._matching.new.words for n in loss.names[:1]
        )
        is_one_of_many = loss.kind == "value" and len(self._losses) > _MOST_SLIPS
        if is_reordered or is_one_of_many or self._purpose.puts_elsewhere(loss):
            return False
        if self._purpose.retires(loss) or self._is_swapped_for_an_import(loss):
            return False
        if is_retyped(loss) and len(self._ledger.comparisons) > _FEW_FUNCTIONS:
            return False
        if is_redesign and not self._stands_out(loss):
            return False
        if loss.kind == "argument" and not loss.whole:
            return not _gains_an_argument(loss)  # the call is the same, whatever else changed
        return self._counts["fresh"] <= (1 if is_redesign else max(1, len(self._losses) // 2))

    def _stands_out(self, loss: Loss) -> bool:
        """Whether it stays with less, or is all that a function lost. In a redesign many steps go whole."""
        if loss.kind in ("argument", "value"):
            return _is_named(loss) and (loss.kind == "value" or len(self._losses) == 1)
        if loss.kind == "conjunct" or not loss.whole:
            return loss.kind != "path" or loss.weight <= Weight.VALIDATION
        lines = {(each.fact.module, each.fact.node.line) for each in self._losses}
        return len(lines) == 1 and not self._has_moved(loss)

    def leftover(self, loss: Loss) -> str:
        """Say what the new code still has that was there for the lost thing."""
        callee = loss.fact.callee if loss.whole and not self._is_replaced else None
        survivor = self._ledger.before.partner.get(callee) if callee else None
        is_left = survivor and survivor.is_private and not any(self._ledger.after.uses(survivor))
        if survivor and is_left and not self._went_with_its_function(loss):
            return f"`{survivor.title}` is left with no caller"
        if loss.kind == "handler" and loss.whole and self._was_inlined(loss):
            return "its helper was inlined without it"
        if loss.kind == "parameter":  # it outlives its use when the function is written anew
            return loss.accident if self._counts["gone"] <= max(_FEW_STEPS, self._counts["kept"]) else ""
        # A test or a value that only some callers took over is often one that only they need.
        is_spare = loss.weight > Weight.CLEAN_UP or self._purpose.rebuilds(loss, is_alone=True)
        return "" if loss.whole and is_spare else loss.accident

    def oversight(self, loss: Loss, *, change_adds: bool, is_a_fix: bool) -> str:
        """Say why the shape of the change does not explain the loss."""
        if not self._is_weighty(loss) or self._became_an_argument(loss):
            return ""
        fresh, has_moved = self._counts["fresh"], self._has_moved(loss)
        if loss.weight <= Weight.LOCK:
            if has_moved and (self._is_intact or (loss.weight == Weight.VALIDATION and fresh <= 1)):
                return "the code around it only moved"
            is_rerouted = loss.kind == "path" and fresh > 0
            return "nothing takes its place" if self._is_intact and not is_rerouted else ""
        is_reworked = self._counts["inserted"] > _MOST_INSERTED or self._counts["gone"] > 1
        if (
            not self._is_intact
            or is_reworked
            or self._is_passed_over(loss)
            or self._purpose.clears_away(loss)
            or self._is_cut_down(loss)
            or self._purpose.rebuilds(loss, is_alone=not self._counts["gone"])
        ):
            return ""
        if has_moved:
            return "the code around it only moved"
        # To take a step away may be the whole of a change, and a fix often swaps one for another.
        is_the_point = not change_adds or (is_a_fix and fresh > 0)
        return "" if is_the_point else "the rest of the function is still there"

    def _is_swapped_for_an_import(self, loss: Loss) -> bool:
        """Whether the file gives up the import that was called, and the function calls a new one."""
        old, unit = loss.fact.module, self._matching.new.unit
        if not (unit and unit.module.path == old.path and loss.whole and loss.weight >= Weight.WRITE):
            return False

        def calls_an_import(code: Node, module: Module, other: Module) -> bool:
            callees = (call.callee for call in code.find("call") if call.callee.kind == "name")
            return any(name.value not in other.top and is_imported(module, name) for name in callees)

        is_given_up = loss.kind == "call" and calls_an_import(loss.fact.node, old, unit.module)
        is_fresh = calls_an_import(unit.node.body, unit.module, old)
        return is_given_up and is_fresh and self._counts["fresh"] > 0

    def _is_cut_down(self, loss: Loss) -> bool:
        """Whether it is one of several steps that go, in a file that mostly loses code."""
        return self._counts["lost"] + self._counts["gone"] > 2 and self._purpose.mostly_deletes(loss)

    def _went_with_its_function(self, loss: Loss) -> bool:
        """Whether the function that made the step is deleted, and its other steps live on nowhere."""
        own = (fact for fact in self._matching.old.facts if fact.home is loss.fact.home and _is_a_step(fact))
        is_deleted = any(unit.node is loss.fact.home for unit in self._ledger.before.unpaired)
        fates = Counter(fact in self._matching.successors for fact in own)
        return is_deleted and fates[False] > fates[True]

    def _was_inlined(self, loss: Loss) -> bool:
        """Whether it lay in a helper that is gone, and whose other steps are here as they were."""
        was_a_helpers = bool(loss.fact.scope.via) and not self._matching.is_borrowed(loss.fact)
        return was_a_helpers and self._has_moved(loss) and not self._counts["fresh"]

    def _is_passed_over(self, loss: Loss) -> bool:
        """Whether it is a step of a surviving helper, in whose place the function now does something else."""
        return self._matching.is_borrowed(loss.fact) and self._counts["fresh"] > 0

    def _became_an_argument(self, loss: Loss) -> bool:
        """Whether `made.size = n` is now `Made(size=n)`."""
        field = loss.fact.node.target.value if loss.kind == "write" else ""
        calls = (fact.node for fact in self._matching.new.facts if fact.kind == "call")
        given = (call.keyword(field) for call in calls if field and isinstance(field, str))
        return any(value and value.shape == loss.fact.node.source.shape for value in given)

    def _is_weighty(self, loss: Loss) -> bool:
        is_a_print = loss.kind in ("call", "clean-up") and (
            loss.fact.node.last_name == "print" or is_logging(loss.fact.node)
        )
        return loss.weight <= Weight.CLEAN_UP and loss.kind not in (*_EDITS, "skipped") and not is_a_print

    @cached_property
    def _counts(self) -> Counter[str]:
        """Of the steps that it had: kept, reported as lost, or gone in another way. And the fresh ones."""
        lost = {loss.fact for loss in self._losses if loss.weight <= Weight.CLEAN_UP}
        counts = Counter(
            "kept" if fact in self._matching.successors else "lost" if fact in lost else "gone"
            for fact in self._matching.old.facts
            if _is_a_step(fact) and fact.kind != "raise"
        )
        fresh = list(filter(_is_a_step, self._matching.surplus))
        counts["fresh"] = len(fresh)
        counts["inserted"] = sum(not self._matching.is_borrowed(fact) for fact in fresh)
        return counts

    @property
    def _is_replaced(self) -> bool:
        """Whether so little of a large function is left that no one step of it is missed."""
        kept, lost, gone = (self._counts[fate] for fate in ("kept", "lost", "gone"))
        return lost + gone > _MOST_SLIPS and kept < (1 - _FAITHFUL) * (kept + lost + gone)

    @property
    def _is_intact(self) -> bool:
        """Whether nearly all of the old code is there, but for what was lost."""
        kept, lost, gone = (self._counts[fate] for fate in ("kept", "lost", "gone"))
        return gone <= max(1, (1 - _FAITHFUL) * kept) and lost <= max(_FEW_STEPS, (1 - _FAITHFUL) * kept)

    def _has_moved(self, loss: Loss) -> bool:
        """Whether what stood next to it is now elsewhere, so that a diff does not show the gap."""
        order, before = (loss.protected or loss.fact).order, self._matching.before
        for old in self._matching.old.facts[max(0, order - 3) : order + 5]:
            for new in self._matching.successors.get(old, ())[:1]:
                places = {(fact.module.path, qualified_name(fact.home)) for fact in (old, new)}
                is_lent = any(call.callee not in before.unpaired for call in old.scope.via)
                if len(places) > 1 and old.kind != "return" and not is_lent:
                    return True
        return False


def is_a_look(loss: Loss) -> bool:
    """Whether it is a sentence, or an attribute of markup, which a theme may have taken over."""
    if _is_a_text(loss, _SENTENCE):
        return True
    is_markup = str(loss.fact.node.value).startswith("jsx_")
    is_a_handler = any(name.startswith("on") for name in loss.names) or "`on" in loss.message
    return is_markup and loss.kind in ("argument", "value") and not is_a_handler


def _is_a_text(loss: Loss, form: re.Pattern[str]) -> bool:
    return loss.kind == "value" and any(form.match(name) and not _QUERY.match(name) for name in loss.names)


def is_retyped(loss: Loss) -> bool:
    """Whether one literal is all that differs in a step that stayed in its place."""
    if loss.kind != "value" or not loss.lacking or loss.lacking.module.path != loss.fact.module.path:
        return False
    old, new = loss.fact.node, loss.lacking.node
    olds, news = list(old.walk()), list(new.walk())
    if qualified_name(old) != qualified_name(new) or len(olds) != len(news):
        return False
    edits = [(a, b) for a, b in zip(olds, news, strict=True) if (a.kind, a.value) != (b.kind, b.value)]
    return len(edits) == 1 and all(node.kind == "constant" for node in edits[0])


def _is_behaviour(loss: Loss) -> bool:
    """False for what a tidy-up often gives up: a definition, a look, words, a second test or a fallback."""
    test = whole_test(loss.fact.node)
    is_a_value = (test.kind, test.value) == ("boolean", "or") and not any(test.find("compare"))
    is_a_fallback = loss.kind == "guard" and is_a_value and (test.parent or test).kind == "assign"
    is_a_repeat = loss.kind == "recheck" and loss.weight > Weight.LOCK
    is_slight = _is_a_text(loss, _WORDING) or is_a_fallback or is_a_repeat
    return not (loss.fact.kind == "define" or is_a_look(loss) or is_slight)


def _is_named(loss: Loss) -> bool:
    """Whether the lost part is a keyword, a key or a definition, and no mere literal."""
    node = loss.fact.node
    return any(
        (part.value or part.index.value) in loss.names for part in node.find("keyword", "pair", "name")
    )


def _gains_an_argument(loss: Loss) -> bool:
    """Whether the call has a keyword or a key that is new, and so may say the same in another way."""
    old, new = (
        {node.value or node.index.value for node in call.find("keyword", "pair")}
        for call in (loss.fact.node, loss.lacking.node if loss.lacking else loss.fact.node)
    )
    return bool(new - old)


def _is_a_step(fact: Fact) -> bool:
    return fact.kind in ("test", "call", "write", "raise") and not (fact.callee or fact.incidental)
