"""Old set-up and clean-up that a new `with` now does."""

from __future__ import annotations

from typing import NamedTuple

from demur.engines.ledger import idioms
from demur.engines.ledger.facts import Fact
from demur.engines.ledger.guards import decision
from demur.engines.ledger.matching import Matching
from demur.engines.ledger.terms import FALSE
from demur.model.counterparts import plain
from demur.model.library_types import members


class _Manager(NamedTuple):
    """What a context manager does, by the last names of the calls and fields that do the same by hand."""

    #: What it does to its resource at the end. `=` puts a saved value back.
    ends: str = ""
    #: What it does at the start, and so which other values are its resource.
    starts: str = ""


_FILE = "close flush"
_TEMPORARY_FILES = members("tempfile", "TemporaryFile NamedTemporaryFile SpooledTemporaryFile")
_MANAGERS = {
    **dict.fromkeys(members("contextlib", "nullcontext suppress ExitStack AsyncExitStack"), _Manager()),
    **dict.fromkeys(("DisposableStack", "AsyncDisposableStack"), _Manager()),
    **dict.fromkeys(("builtins.open", "pathlib.Path.open", "os.fdopen", "gzip.open"), _Manager(_FILE)),
    **dict.fromkeys(_TEMPORARY_FILES, _Manager(f"{_FILE} unlink remove", "mkstemp mktemp fdopen open")),
    **dict.fromkeys(
        members("concurrent.futures", "ThreadPoolExecutor ProcessPoolExecutor"), _Manager("shutdown")
    ),
    "contextlib.closing": _Manager("close"),
    "contextlib.aclosing": _Manager("aclose"),
    "contextlib.chdir": _Manager("chdir", "chdir getcwd cwd"),
    "contextlib.redirect_stdout": _Manager("", "stdout"),
    "contextlib.redirect_stderr": _Manager("", "stderr"),
    "tempfile.TemporaryDirectory": _Manager("cleanup rmtree rmdir unlink remove", "mkdtemp mkdir makedirs"),
    "decimal.localcontext": _Manager("setcontext =", "getcontext setcontext"),
    "warnings.catch_warnings": _Manager("resetwarnings =", "filters"),
    "unittest.mock.patch.dict": _Manager("delete pop clear update =", "update"),
    "sqlite3.connect": _Manager("commit rollback"),
}


def is_library_manager(fact: Fact) -> bool:
    """Whether a fact makes or enters a context manager that does only what the table says."""
    name = fact.term.callee.name
    return name in _MANAGERS and (
        fact.kind == "enter" or name.startswith(("contextlib.", "warnings.", "Disposable"))
    )


def mark_managed(matching: Matching) -> None:
    """Mark as rewritten the missing steps that a `with` took over, and the tests and handlers around them."""
    missing = [f for f in matching.missing if f.kind in ("call", "write")]
    entered = [fact for fact in matching.new.facts if fact.kind == "enter"]
    done = {old for new in entered for old in _taken_over(matching, new, missing)}
    if not done:
        return
    for fact in matching.missing:
        around = decision(fact.node) if fact.kind == "test" else fact.node.enclosing("try")
        if fact.kind in ("test", "catch") and fact.scope.cleanup and around:
            inside = [f for f in matching.old.facts if around.contains(f.node)]
            steps = [f for f in inside if (f.discarded or f.kind == "write") and not f.incidental]
            if steps and done.issuperset(steps):
                matching.rewritten.update(f for f in inside if f not in matching.successors)
    matching.rewritten |= done


def _taken_over(matching: Matching, entered: Fact, missing: list[Fact]) -> list[Fact]:
    term = entered.term
    manager = _MANAGERS.get(term.callee.name)
    if manager is None:
        is_new = entered not in matching.origins
        is_plain_lock = entered.locks and term.op != "call"
        return [
            old
            for old in missing
            if old.kind == "call"
            and (old.name in idioms.RELEASES | idioms.ACQUIRES or (old.scope.cleanup and not is_plain_lock))
            and (old.term.parts[0].name in term.words or (is_new and not is_plain_lock))
        ]
    ends, starts = (set(map(plain, names.split())) for names in manager)
    if any(part.op == "keyword" and (part.value, part.parts[0]) == ("delete", FALSE) for part in term.parts):
        ends -= {"unlink", "remove"}
    started = [
        old for old in missing if old.name in starts or (old.kind == "write" and old.name in term.words)
    ]
    resource = term.words.union(starts, *(old.term.words for old in started))
    unmanaged = {new.term.key for new in matching.new.facts if new.kind == "call"}
    unmanaged -= {term.key, *(part.key for part in term.parts)}
    return started + [
        old
        for old in missing
        if (old.name in ends if old.kind == "call" else "=" in ends and old.scope.cleanup)
        and (old.term.words - {old.name}) & resource
        and old.term.parts[0].key not in unmanaged
    ]
