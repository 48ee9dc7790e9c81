"""What is known of the two standard libraries. Names are in their `plain` spelling."""

from __future__ import annotations

import builtins
import re

from demur.model.counterparts import plain


def _names(text: str) -> frozenset[str]:
    return frozenset(map(plain, text.split()))


#: They compute a value that has many other spellings, so their absence says nothing.
PURE = _names("""
    len str repr int float bool bytes list tuple set frozenset dict range enumerate zip map filter reduce
    reversed sorted sum min max abs round any all next iter isinstance issubclass hasattr getattr callable
    type id hash format divmod pow ord chr hex vars super slice partial chain from_iterable defaultdict
    itemgetter attrgetter get keys values items entries copy deepcopy join split rsplit splitlines partition
    rpartition strip lstrip rstrip lower upper casefold title capitalize replace replaceAll startswith
    endswith removeprefix removesuffix find rfind index indexOf lastIndexOf findIndex findLast count
    includes has some every flat flatMap concat substring substr charAt charCodeAt at trim trimStart trimEnd
    padStart padEnd toLowerCase toUpperCase toString toFixed repeat from of fromEntries isArray assign
    freeze bind call apply Number String Boolean Array Object Symbol parseInt parseFloat floor ceil trunc
    test exec match search fullmatch compile group groups encode decode dirname basename splitext extname
    Path joinpath require import Promise resolve reject allSettled race gather promisify hasOwn
    hasOwnProperty cast TypeVar getLogger field union intersection difference fromkeys isdigit useMemo
    useCallback gettext ngettext Counter OrderedDict deque stringify dumps asdict
""")
#: Pure, yet leaving one out changes the value: `key.lower()` is not `key`.
TRANSFORMS = _names("""
    strip lstrip rstrip lower upper casefold replace replaceAll trim trimStart trimEnd toLowerCase
    toUpperCase copy deepcopy sorted reversed abs round floor ceil trunc min max int parseInt parseFloat
    encode decode filter removeprefix removesuffix slice bind
""")
#: Pure, yet another argument gives another value.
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
FILLS = _names("append appendleft extend add insert push unshift update set setdefault")
EMPTIES = _names("pop popleft shift remove delete discard clear")
RELEASES = _names(
    "close aclose release unlock dispose __exit__ __aexit__ cleanup shutdown rmtree commit rollback"
)
ACQUIRES = _names("acquire lock __enter__ __aenter__ begin")
SPAWNS = _names("create_task ensure_future")
#: Decorators that say what kind of function it is, and add nothing to what it does.
DECLARATIVE = _names("""
    staticmethod classmethod property cached_property setter getter deleter overload override final wraps
    abstractmethod contextmanager asynccontextmanager coroutine inlineCallbacks no_type_check dataclass
""")
LOCK = re.compile(
    r"(?<![bc])lock|mutex|semaphore|exclusive|synchroni[sz]ed|transaction|^(atomic|cond|sem|txn?)$"
)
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
CHECKS = re.compile(
    _verbs("check validate assert ensure verify require authori[sz]e authenticate enforce raise_for").pattern
    + r"|invariant$|\w+_(required|only)$"
)
