"""What well-known calls mean for a refactor, beyond the effect that the model gives them."""

from __future__ import annotations

import builtins
import re

from demur.core.patterns import lazy_pattern
from demur.engines.ledger.terms import Term
from demur.model import library_effects
from demur.model.counterparts import plain
from demur.model.effects import guessed_effect
from demur.model.library_types import members
from demur.model.names import defined_as
from demur.syntax.node import Node


def _names(text: str) -> frozenset[str]:
    return frozenset(map(plain, text.split()))


class Functions:
    """Library functions by qualified name. A callee that is not resolved counts if it is a namesake."""

    def __init__(self, *names: str) -> None:
        self._names = frozenset(names)
        self._last_names = frozenset(plain(name.rpartition(".")[2]) for name in names)

    def __contains__(self, call: Term) -> bool:
        if call.op != "call":
            return False
        return call.callee.name in self._names if call.callee.is_resolved else call.name in self._last_names


def is_routine(call: Term) -> bool:
    """Whether a call computes a value that has many other spellings, so that its absence says nothing."""
    is_common = call.op == "call" and (
        guessed_effect(call.value) == "pure" or call.callee.name == "Object.assign"
    )
    return is_common and call.callee.effect in ("pure", "reads")


#: Routine, yet leaving one out changes the value: `key.lower()` is not `key`.
TRANSFORMS = _names("""
    strip lstrip rstrip lower upper casefold replace replaceAll trim trimStart trimEnd toLowerCase
    toUpperCase copy deepcopy sorted reversed abs round floor ceil trunc min max int parseInt parseFloat
    encode decode filter removeprefix removesuffix slice bind
""")
#: Routine, yet another argument gives another value.
EXACT = _names("get getattr sorted split rsplit slice round min max startswith endswith")
#: They do for themselves what a test of each kind of atom did.
_LOOKUPS = "get getattr setdefault pop discard defaultdict Counter next find at suppress"
_FILES = "makedirs mkdir mkdirSync unlink rm rmSync rmtree suppress"
ABSORBS = {
    "in": _names(_LOOKUPS + " set fromkeys add delete update union intersection difference cache lru_cache"),
    "none": _names(_LOOKUPS + " filter min max cached_property cache lru_cache"),
    "truthy": _names(
        f"{_LOOKUPS} {_FILES} filter min max join removeprefix removesuffix partition cached_property"
    ),
    "lt": _names(
        "min max abs clamp clip bisect bisect_left bisect_right sorted sort range islice slice next"
    ),
    "eq": _names("get getattr index indexOf count find"),
    "isa": _names("getattr singledispatch register fspath fsdecode concat flat"),
}
TOLERATES = _names("exist_ok missing_ok ignore_errors recursive force default")
#: A test can do the work of catching these, and the other way round.
TESTABLE_ERRORS = _names("""
    KeyError IndexError LookupError AttributeError StopIteration FileNotFoundError FileExistsError
    ImportError ModuleNotFoundError NameError ZeroDivisionError
""")
FILLS, EMPTIES = Functions(*library_effects.ADDS), Functions(*library_effects.REMOVES)
#: Methods that any resource or lock may have.
RELEASES = _names(
    "close aclose release unlock dispose __exit__ __aexit__ cleanup shutdown rmtree commit rollback"
)
ACQUIRES = _names("acquire lock __enter__ __aenter__ begin")
SPAWNS = Functions(*members("asyncio", "create_task ensure_future"))
#: Awaiting one of these awaits its arguments.
WAITS = Functions(*members("asyncio", "wait_for shield"))
_DECLARATIVE = _names("""
    staticmethod classmethod property cached_property setter getter deleter overload override final wraps
    abstractmethod contextmanager asynccontextmanager coroutine inlineCallbacks no_type_check dataclass
""")


def is_declarative(decorator: Node) -> bool:
    """Whether a decorator says what kind of function it is, and adds nothing to what it does."""
    return decorator.kind == "assign" or plain(defined_as(decorator)) in _DECLARATIVE


#: As context managers, they hand their argument to `as`.
GIVE_THEIR_ARGUMENT = members("contextlib", "closing aclosing nullcontext redirect_stdout redirect_stderr")
LOCK_TYPES = {
    name
    for library in ("threading", "asyncio", "multiprocessing")
    for name in members(library, "Lock RLock Condition Semaphore BoundedSemaphore")
}
_LOCK = lazy_pattern(
    r"(?<![bc])lock|mutex|semaphore|exclusive|synchroni[sz]ed|transaction|^(atomic|cond|sem|txn?)$"
)


def names_a_lock(term: Term) -> bool:
    """Whether a value, or a call or its receiver, is by its name a lock or a transaction."""
    names = [term.name, term.parts[0].name] if term.op == "call" else [o.name for o in term.alternatives()]
    return term.name in ACQUIRES or any(map(_LOCK.search, names))


#: Words of a test that asks about the interpreter and not about the data.
PLATFORM = _names("TYPE_CHECKING version_info PY2 PY3 isEnabledFor") | {repr("__main__")}
#: Words of a test that asks whether a value has to be waited for.
PROMISES = _names("Promise isPromise isThenable then") | {repr("Promise")}
CATCH_ALL = frozenset({"", "Exception", "BaseException"})
_ALIASES = {"error": "OSError", "timeout": "TimeoutError", "JSONDecodeError": "ValueError"}


def builtin_covers(caught: str, raised: str) -> bool:
    """Whether a handler for one of Python's own exceptions also catches the other."""
    if caught == "JSONDecodeError":
        return False
    outer, inner = (getattr(builtins, _ALIASES.get(name, name), None) for name in (caught, raised))
    return isinstance(outer, type) and isinstance(inner, type) and issubclass(inner, outer)


def _verbs(text: str) -> re.Pattern[str]:
    return re.compile(rf"[_#$]*(?:{'|'.join(text.split())})(?:$|[_A-Z0-9])")


#: By the first word of its name, a call only reads or computes, or else refuses what it is given.
READS = _verbs("""
    get find is has can should to as parse build make format normali[sz]e compute calc calculate resolve
    convert read load list lookup extract select query count now time create new derive render use from
    serialize encode decode split join match peek describe exists isdir isfile contains
""")
ACTS = _verbs("""
    send write save store delete remove post put insert update charge pay transfer spawn exec execute run
    start open publish upload submit commit connect request fetch
""")
#: They only join a callback to a result.
PLUMBING = _names(
    "addCallback addCallbacks addBoth add_done_callback succeed maybeDeferred returnValue nextTick"
)
CHECKS = lazy_pattern(
    _verbs("check validate assert ensure verify require authori[sz]e authenticate enforce raise_for").pattern
    + r"|invariant$|\w+_(required|only)$"
)
