"""Effects that survive without what surrounded them: an `await`, a lock, a handler or a `finally`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from demur.engines.ledger import idioms
from demur.engines.ledger.facts import Fact
from demur.engines.ledger.losses import Loss, Place, is_effect, quote, surely_acts
from demur.engines.ledger.matching import Matching, operands
from demur.engines.ledger.units import Side
from demur.model import bodies
from demur.model.counterparts import plain
from demur.model.pairing import likeness
from demur.model.project import Symbol
from demur.syntax.node import EMPTY, Node

_LISTENS = ("on", "once", "addEventListener", "setTimeout", "setInterval")
_ALIKE = 0.2


def lost_protections(matching: Matching) -> Iterator[Loss]:
    yield from _awaits(matching)
    yield from _locks(matching)
    yield from _managers(matching)
    yield from _cleanups(matching)
    yield from _handlers(matching)


def _place(fact: Fact) -> Place:
    return Place(fact.module, fact.node)


def _is_dropped(matching: Matching, call: Fact) -> bool:
    """Whether a call is not awaited, and its promise goes nowhere or to code that both sides have."""
    if call.awaited or _goes_to_a_new_wait(matching, call.node) or any(map(_runs_a_loop, call.takers)):
        return False
    return all(t in matching.origins or t in matching.successors for t in call.takers)


def _runs_a_loop(taker: Fact | None) -> bool:
    """Whether it is one of the standard library's ways to wait for a coroutine in plain code."""
    callee = taker.node.callee if taker else EMPTY
    return callee.last_name == "run_until_complete" or bool(
        taker and callee and taker.module.expand(callee) == "asyncio.run"
    )


def _goes_to_a_new_wait(matching: Matching, call: Node) -> bool:
    """Whether it is one of many that are spread into a call that is new and awaited, as to a `gather`."""
    spread = call.enclosing("spread", "function")
    taker = spread.enclosing("call", "function")
    is_awaited = taker.kind == "call" and taker.parent is not None and taker.parent.kind == "await"
    return spread.kind == "spread" and is_awaited and plain(taker.last_name) not in matching.old.words


def _unawaited(matching: Matching, fact: Fact) -> Fact | None:
    """Return the call, this one or an async helper around it, whose promise nobody takes."""
    return fact if _is_dropped(matching, fact) else _detached(matching, fact)


def _spawned(fact: Fact) -> Fact | None:
    return next((call for call in (*fact.scope.via, fact) if call.spawned), None)


def _detached(matching: Matching, fact: Fact) -> Fact | None:
    for call in fact.scope.via:
        is_async = call.callee and "async" in call.callee.node.flags
        if call.callee and is_async and _is_dropped(matching, call) and not _is_the_program(call):
            return None if "generator" in call.callee.node.flags else call
    deferred = fact.scope.deferred
    return deferred if deferred and deferred.name == "foreach" else None


def _is_the_program(call: Fact) -> bool:
    """Whether it ends a script, as `main()` does. Node waits for its promise, and Python would not."""
    is_last = not call.node.enclosing("function") and call.module.root.children[-1].contains(call.node)
    return is_last and call.module.language == "typescript"


def _awaits(matching: Matching) -> Iterator[Loss]:
    blamed: set[Fact] = set()
    for old, news in matching.successors.items():
        if old.kind not in ("call", "write") or old.incidental or _detached(matching, old):
            continue
        if old.awaited and any(_stays(matching, old, new) for new in news):
            continue  # it stays as it was, and any other such call is new
        for new in news:
            if old.awaited:
                culprit = _unawaited(matching, new) or (None if _spawned(old) else _spawned(new))
                if culprit is new and (_no_longer_async(matching, old, new) or _is_a_namesake(old, new)):
                    continue
                if culprit is new and (_ends_in_another_way(new.node) or _is_plain_now(old, new)):
                    continue
            else:  # Python does not even start a coroutine that nobody awaits
                culprit = (
                    _detached(matching, new) if new.module.language == "python" and is_effect(old) else None
                )
                if culprit and any(_took_a_promise(matching, taker) for taker in culprit.takers):
                    continue
            if culprit and culprit not in blamed and not _ends_a_listener(culprit):
                if old.awaited and any(_unawaited(matching, other) for other in matching.origins[new]):
                    continue
                blamed.add(culprit)
                through = (
                    "" if culprit is new else f" It now runs inside {quote(culprit)}, which is not awaited."
                )
                message = f"Nothing waits for {quote(old)} any more.{through}"
                yield Loss(
                    "await", old, message, _place(culprit), accident="the call survives without its `await`"
                )
            elif old.awaited and not new.awaited and _is_returned_past_a_try(old, new):
                message = (
                    f"{quote(old)} is now returned without `await`, so the `try` around it ends too early."
                )
                yield Loss("await", old, message, _place(new))
    if not blamed:
        yield from _unawaited_helpers(matching)


def _took_a_promise(matching: Matching, taker: Fact | None) -> bool:
    """Whether the old code gave it a coroutine too, as it would `asyncio.run`."""
    olds = matching.origins.get(taker, ()) if taker else ()
    return any(old in fact.takers and not fact.awaited for old in olds for fact in matching.old.facts)


def _ends_in_another_way(call: Node) -> bool:
    """Whether it is iterated over, or is given a callback inside a `new Promise` that this can settle."""
    executor = call.enclosing("function")
    is_wrapped = (executor.parent or EMPTY).last_name == "Promise" and any(call.find("function"))
    return is_wrapped or call.enclosing("loop", "function").test is call


def _is_plain_now(old: Fact, new: Fact) -> bool:
    """Whether its function is no longer async and uses the result, as when an unseen callee changed."""
    was, now = ("async" in fact.node.enclosing("function").flags for fact in (old, new))
    return was and not now and not new.discarded and not new.callee


def _stays(matching: Matching, old: Fact, new: Fact) -> bool:
    """Whether the same call is still awaited, and the others are in callbacks or in deeper helpers."""
    others = (other for other in matching.successors[old] if not other.awaited or _detached(matching, other))
    is_kept = (
        new.awaited and new.node.shape == old.node.shape and not (_detached(matching, new) or _spawned(new))
    )
    return is_kept and all(
        other.scope.deferred or len(other.scope.via) > len(new.scope.via) for other in others
    )


def _ends_a_listener(call: Fact) -> bool:
    """Whether it is the last step of a callback that is not async, and whose caller waits for nothing."""
    function = call.node.enclosing("function")
    last, taker = function.body.children[-1:], function.parent or EMPTY
    if "async" in function.flags or not last:
        return False
    if str(taker.value).startswith("jsx_expression"):
        return last[0].kind in ("return", "call", "unary") and last[0].contains(call.node)
    return last[0] is call.node and taker.last_name in _LISTENS


def _is_a_namesake(old: Fact, new: Fact) -> bool:
    """Whether it is another object's method, with other arguments or in another file's awaited function."""
    was, now = (fact.node.callee.source.last_name for fact in (old, new))
    is_awaited = bool(new.scope.via) and all(call.awaited for call in new.scope.via[:1])
    is_elsewhere = is_awaited and old.module.path != new.module.path
    is_unlike = bool(now) and len(old.node.arguments) != len(new.node.arguments)
    return bool(was) and was != now and (is_elsewhere or is_unlike)


def _unawaited_helpers(matching: Matching) -> Iterator[Loss]:
    """Yield the new async helpers that took an awaited one's place, and whose result nobody waits for."""
    olds, news = (
        [f for f in facts if f.callee and f.callee.node.flags & {"async", "generator"} == {"async"}]
        for facts in (matching.missing, matching.surplus)
    )
    if not olds or any(_is_dropped(matching, old) for old in olds):
        return
    for new in news:
        if _ends_a_listener(new) or _is_the_program(new):
            continue
        if _is_dropped(matching, new) and new.callee and not new.callee.node.decorators.children:
            old = max(olds, key=lambda old: likeness(old.term.words, new.term.words))
            if _is_other_work(old, new):
                continue
            message = (
                f"Nothing waits for {quote(old)} any more. It became {quote(new)}, which is not awaited."
            )
            is_its_heir = len(olds) == 1 or old.home.value == new.home.value
            accident = "the call survives without its `await`" if is_its_heir else ""
            yield Loss("await", old, message, _place(new), accident=accident)


def _is_other_work(old: Fact, new: Fact) -> bool:
    """Whether a helper is unlike the old one, and a callback starts it where the old one had none."""
    was, now = (len([n for n in f.node.ancestors() if n.kind == "function"]) for f in (old, new))
    is_alike = old.callee and new.callee and likeness(old.callee.traits, new.callee.traits) >= _ALIKE
    return now > was and not is_alike


def _is_returned_past_a_try(old: Fact, new: Fact) -> bool:
    parent = new.node.parent
    around = new.node.enclosing("try", "function")
    is_inside = around.kind == "try" and around.body.contains(new.node)
    return (
        is_inside
        and parent is not None
        and parent.kind == "return"
        and bool(old.scope.handlers or old.scope.attempts)
    )


def _no_longer_async(matching: Matching, old: Fact, new: Fact) -> bool:
    units = [new.callee] if new.callee else matching.after.callees(new.module, new.node.callee)
    if any("async" in unit.node.flags for unit in units):
        return False
    if not units or new.name != old.name:
        return new.name != old.name
    written = " ".join(unit.module.source_of(unit.node.annotation) for unit in units if unit.node.annotation)
    if written:
        return not any(
            word in written for word in ("Promise", "Awaitable", "Future", "Deferred", "Coroutine")
        )
    returned = (r.source for unit in units for r in unit.node.body.find("return", skip=("function",)))
    return bool(new.callee) or all(bodies.is_literal(value) or not value for value in returned)


def _locks(matching: Matching) -> Iterator[Loss]:
    blamed: set[Fact] = set()
    for old, news in matching.successors.items():
        locks = [lock for lock in old.scope.held if lock.locks]
        touches_state = surely_acts(old) or (
            old.kind == "test" and old.node.kind != "name" and any(p.op != "var" for p in old.term.parts)
        )
        if not locks or not touches_state or old.incidental or old.name in idioms.RELEASES:
            continue
        for new in news:
            held = {lock.node for lock in _locks_around(new, locks)}
            if old.kind == "test":
                twins = (*matching.new.tests[new.term.key], *matching.new.tests.get(old.term.key, ()))
                is_free = all(not _locks_around(twin, locks) for twin in twins)
            else:
                is_free = len(held) < len({lock.node for lock in locks}) and not (held and new.scope.via)
                is_free &= all(_locks_around(other, []) for other in matching.origins[new])
            lock = next((lock for lock in locks if lock not in matching.successors), locks[-1])
            is_as_it_was = lock.home is old.home and old.home.shape == new.home.shape
            if is_free and not (is_as_it_was or _is_in_another_branch(lock, old)) and lock not in blamed:
                blamed.add(lock)
                message = f"{quote(old)} ran under {quote(lock)}. It now runs outside it."
                yield Loss(
                    "lock", lock, message, _place(new), whole=lock not in matching.successors, protected=old
                )


def _is_in_another_branch(lock: Fact, step: Fact) -> bool:
    choices = (node for node in lock.node.ancestors() if node.kind == "if" and node.body.contains(lock.node))
    return any(choice.orelse.contains(step.node) for choice in choices)


def _locks_around(fact: Fact, old_locks: list[Fact]) -> list[Fact]:
    """Return the locks that a fact runs under. What the old code acquired is one, whatever its name."""
    acquired = {lock.term.parts[0].name for lock in old_locks if lock.kind == "call"}
    return [
        held
        for held in fact.scope.held
        if held.locks or acquired & {o.name for o in held.term.alternatives()}
    ]


def _managers(matching: Matching) -> Iterator[Loss]:
    """A `with` that has gone while the call that it managed stays."""
    for old in matching.missing:
        if old.kind != "enter" or old.locks or old in matching.rewritten:
            continue
        made = [new for call in old.term.promises for new in matching.successors.get(call, ())]
        closes = (f for f in matching.surplus if f.kind == "enter" or (f.kind == "call" and f.scope.cleanup))
        is_handed_over = any(new.takers for new in made)
        stays = made if old.term.op == "call" else any(old in f.scope.held for f in matching.successors)
        if stays and not is_handed_over and not any(closes):
            message = f"`with {old.module.excerpt(old.node)}` is gone, so nothing ends it after an error."
            yield Loss("clean-up", old, message, _place(made[0]) if made else None, whole=True)


def _cleanups(matching: Matching) -> Iterator[Loss]:
    blamed = set()
    for old, news in matching.successors.items():
        attempt = old.scope.cleanup
        if attempt is None or attempt in blamed or not is_effect(old) or old.callee:
            continue
        if any(
            new.scope.cleanup or new.scope.handling or (new.scope.deferred and not old.scope.deferred)
            for new in news
        ):
            escaped = _escaped(matching, old, news)
            if escaped:
                blamed.add(attempt)
                message = f"The clean-up {quote(old)} no longer follows when {quote(escaped)} fails."
                yield Loss("clean-up", old, message, _place(escaped))
            continue
        facts = matching.new.facts
        catches_all = any(f.kind == "catch" and f.term.parts[0].value in idioms.CATCH_ALL for f in facts)
        if catches_all and not any(f.kind in ("raise", "return") and f.scope.handling for f in facts):
            continue  # every error is caught, so the code after the handler always runs
        blamed.add(attempt)
        message = f"{quote(old)} ran even after an error. It now runs only when all goes well."
        yield Loss("clean-up", old, message, _place(news[0]))


def _escaped(matching: Matching, cleanup: Fact, successors: list[Fact]) -> Fact | None:
    """A step that now comes before the `try`, though after what the clean-up releases was taken."""
    if not all(new.scope.cleanup for new in successors):
        return None
    resource = operands(cleanup.term)
    for old, news in matching.successors.items():
        if cleanup.scope.cleanup in old.scope.attempts and surely_acts(old) and old.kind == "call":
            uses_it = resource & operands(old.term) and old.name not in cleanup.term.words
            if (
                uses_it
                and old.name not in idioms.ACQUIRES
                and not any(n.scope.attempts or n.scope.held for n in news)
            ):
                return news[0]
    return None


def _handlers(matching: Matching) -> Iterator[Loss]:
    tried: dict[Fact, list[Fact]] = defaultdict(list)
    for fact in matching.old.facts:
        for handler in fact.scope.handlers:
            tried[handler].append(fact)
    catches = [fact for fact in matching.new.facts if fact.kind == "catch"]
    for handler in (fact for fact in matching.old.facts if fact.kind == "catch"):
        if handler in matching.rewritten or _only_raises_again(handler):
            continue
        risky = [
            f for f in tried[handler] if f.kind in ("call", "enter") and not f.incidental and not f.callee
        ]
        kept = [(old, new) for old in risky for new in matching.successors.get(old, ())]
        around = [h for _, new in kept for h in new.scope.handlers] if kept else catches
        names = [name.value for name in handler.term.parts]
        uncaught = [name for name in names if not _is_caught(matching.after, name, around)]
        if not uncaught:
            yield from _moved_out(matching, handler, kept, names)
            yield from _now_rethrows(matching, handler)
            yield from _now_swallows(matching, handler)
        elif all(plain(name) in idioms.TESTABLE_ERRORS for name in uncaught) and _now_asks_first(matching):
            matching.rewritten.add(handler)
        elif narrower := next((h for h in around if matching.origins.get(h, [handler])[0] is handler), None):
            if not _is_renamed(matching, uncaught, narrower):
                what = ", ".join(f"`{name}`" if name else "every error" for name in uncaught)
                yield Loss(
                    "handler",
                    handler,
                    f"The old handler caught {what}. The new one is narrower.",
                    _place(narrower),
                )
        elif kept and not _became_a_cleanup(matching, handler):
            what = ", ".join(f"`{name}`" if name else "errors" for name in uncaught)
            message = f"Nothing catches {what} from {quote(kept[0][0])} any more."
            yield Loss("handler", handler, message, _place(kept[0][1]), whole=True)


def _moved_out(
    matching: Matching, handler: Fact, kept: list[tuple[Fact, Fact]], names: list[str]
) -> Iterator[Loss]:
    """The handler stays, and a call that does real work has left its `try`."""
    for old, new in kept:
        is_covered = all(_is_caught(matching.after, name, list(new.scope.handlers)) for name in names)
        is_main = old.awaited or old is kept[0][0] or all(name in idioms.CATCH_ALL for name in names)
        was_always = all(other.scope.handlers for other in matching.origins[new])
        can_fail = old.awaited or (surely_acts(old) and old.term not in idioms.FILLS)
        if not is_covered and is_main and was_always and can_fail:
            yield Loss(
                "handler", old, f"{quote(old)} has left the `try` that caught its errors.", _place(new)
            )
            return


def _now_rethrows(matching: Matching, handler: Fact) -> Iterator[Loss]:
    """JavaScript narrows a handler by throwing what it does not want."""
    successors = matching.successors.get(handler, ())
    if any(fact.kind == "raise" and fact.scope.handling is handler for fact in matching.old.facts):
        return
    for new in matching.surplus:
        if new.kind == "raise" and new.scope.handling in successors and new.term.op != "call":
            message = "The old handler dealt with all that it caught. The new one passes some of it on."
            yield Loss("handler", handler, message, _place(new))
            return


def _now_swallows(matching: Matching, handler: Fact) -> Iterator[Loss]:
    successors = matching.successors.get(handler, ())
    raised = [f for f in matching.missing if f.kind == "raise" and f.scope.handling is handler]
    if not successors or not raised or raised[0].scope.handlers:
        return
    news = (f for f in matching.new.facts if f.kind == "raise")
    if not any(new.scope.handling in successors or new not in matching.origins for new in news):
        message = f"The old handler ended in {quote(raised[0])}. The new one lets no error out."
        yield Loss("handler", raised[0], message, _place(successors[0]), whole=True)


def _only_raises_again(handler: Fact) -> bool:
    statements = [s for s in handler.node.body.statements if not bodies.is_logging(s)]
    return len(statements) == 1 and statements[0].kind == "raise" and statements[0].source.kind != "call"


def _became_a_cleanup(matching: Matching, handler: Fact) -> bool:
    """`except: undo(); raise` may be a `finally` or a `with`."""
    statements = handler.node.body.statements
    raises_again = statements and statements[-1].kind == "raise" and statements[-1].source.kind != "call"
    has_cleanup = any(
        f.scope.cleanup or (f.kind == "enter" and f not in matching.origins) for f in matching.new.facts
    )
    return bool(raises_again) and has_cleanup


def _now_asks_first(matching: Matching) -> bool:
    return any(
        f.kind == "test" or any(f.name in names for names in idioms.ABSORBS.values())
        for f in matching.surplus
    )


def _is_renamed(matching: Matching, uncaught: list[str], handler: Fact) -> bool:
    """The class that was caught is gone, and the handler names one that is new."""
    before, after = (
        {c.value for m in side.modules for c in m.nodes("class")}
        for side in (matching.before, matching.after)
    )
    return all(name in before - after for name in uncaught) and bool(handler.term.parts)


def _is_caught(side: Side, name: str, handlers: list[Fact]) -> bool:
    for handler in handlers:
        for caught in (part.value for part in handler.term.parts):
            if (
                caught == name
                or caught in ("", "BaseException")
                or (caught == "Exception" and name != "BaseException")
            ):
                return True
            if idioms.builtin_covers(caught, name) or any(
                base == caught or idioms.builtin_covers(caught, base) for base in _ancestors(side, name)
            ):
                return True
    return False


def _ancestors(side: Side, name: str) -> set[str]:
    """The last names of the ancestors of each exception class that bears a name."""
    is_named = name and name not in idioms.CATCH_ALL
    modules = side.project.mentioning([f"class {name}("], "python") if is_named else ()
    classes = (Symbol(m.path, name, node) for m in modules for node in m.nodes("class") if node.value == name)
    return {base.rpartition(".")[2] for owner in classes for base in side.project.ancestor_names(owner)}
