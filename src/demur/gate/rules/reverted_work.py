import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from demur.change.model import PastEdit
from demur.core.findings import Finding
from demur.core.lines import matching_lines
from demur.core.patterns import lazy_pattern
from demur.core.roles import language_of
from demur.core.text import decode
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.syntax.module import MAX_BYTES

_RECENT_COMMITS = 20
_ADMITS_IT = lazy_pattern(
    r"\b(revert|undo|undid|roll(s|ed|ing)?[ -]?back|back(s|ed|ing)? out|restor|reinstat|back to\b)", re.I
)
_ROUTINE_COMMIT = lazy_pattern(
    r"\W*(\w+(\([^)]*\))?: )?(release|bump|prepare|start|v?\d+\.\d+|.*\bversion bump)", re.IGNORECASE
)
_MENDS = lazy_pattern(
    r"(?i)^(?!merge |revert ).*\b(?:(?:hot|bug)?fix|bug|mend|correct|repair|patch|prevent|guard|avoid|handle"
    r"|secur(?:e|ity)\b|cve\b)"
)
_LOCK_FILE = lazy_pattern(r"[.-]lock(\.\w+)?$")
_SETS_THE_VERSION = lazy_pattern(r"[\W_]*version[\W_]+\d+\.\d", re.IGNORECASE)
_IDENTIFIER = lazy_pattern(r"\b\w*(?:[a-z][A-Z]|[a-z]_[a-z])\w*")
_REMOVES = lazy_pattern(r"(?i)\b(?:remov|delet|drop)\w* (?:the )?([\w-]+(?: [\w-]+)?)")
_TITLE_TAKES_AWAY = lazy_pattern(
    r"(?i)\b(?:(?:re)?mov|delet|drop|replac|disabl)\w* (.+?)(?: (?:and|to|with) |$)"
)
_IMPORT = lazy_pattern(r"import|from[\w.]+import|export.*from['\"]")
_COMMENT = ("#", "//", "/*", "*")


class Line(NamedTuple):
    number: int
    text: str


class Hunk(NamedTuple):
    """Each side with the unchanged line before and after it."""

    before: list[str]
    after: list[str]


def check(context: Context) -> Iterator[Finding]:
    change = context.change
    paths = [
        f.path for f in context.files if f.old_path == f.new_path and _is_written_by_hand(context, f.path)
    ]
    context.examined["edited files"] += len(paths)
    if not paths or any(map(_ADMITS_IT.search, change.messages)):
        return
    reported = set()
    for past in change.history(paths, _RECENT_COMMITS):
        named = any(past.commit[:7] in message for message in change.messages)
        if past.path in reported or named or _ROUTINE_COMMIT.match(past.subject):
            continue
        if line := _undone_at(context, past):
            reported.add(past.path)
            is_test_work = context.asked.is_about_tests and context.roles.belongs_to_tests(past.path)
            is_meant = is_test_work or _is_a_sequel(past, change.messages) or _is_of_imports(past)
            # A feature's lines are reworked all the time. It is a fix that nobody means to lose.
            is_meant = is_meant or (any(change.messages) and not _MENDS.search(past.subject))
            yield Finding(
                f'This undoes what commit {past.commit[:9]} ("{past.subject}") did, without saying so.',
                past.path,
                line,
                evidence={"commit": past.commit},
                subject=past.commit,
                cause=past.commit,
                severity=context.meant(RULE.id, past.path) if is_meant else None,
            )


def _is_a_sequel(past: PastEdit, messages: Sequence[str]) -> bool:
    """Whether a title shares an identifier with that commit's, or a message tells of undoing its work."""
    titles = [message.partition("\n")[0] for message in messages]
    if any(set(_IDENTIFIER.findall(title)) & set(_IDENTIFIER.findall(past.subject)) for title in titles):
        return True
    told = set(re.findall(r"[\w-]+", " ".join(messages).lower()))
    if any(told.issuperset(what.lower().split()) for what in _REMOVES.findall(past.subject)):
        return True
    before, after = (set(decode(side or b"").split("\n")) for side in (past.before, past.after))
    removed = [what for message in messages for what in _REMOVES.findall(message)]
    removed += [what for title in titles for what in _TITLE_TAKES_AWAY.findall(title)]
    return bool(_words(" ".join(removed)) & _words(" ".join((past.subject, *(after - before)))))


def _is_of_imports(past: PastEdit) -> bool:
    """Whether that commit changed only the file's imports, which come and go with the code that uses them."""
    before, after = ({line.text for line in _lines(side or b"")} for side in (past.before, past.after))
    return bool(language_of(past.path) and before != after) and all(map(_IMPORT.match, before ^ after))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def _is_written_by_hand(context: Context, path: str) -> bool:
    if context.roles.of(path) in ("docs", "vendored", "fixture", "generated") or _LOCK_FILE.search(path):
        return False
    return all(tree.size(path) <= MAX_BYTES for tree in (context.change.base, context.change.head))


def _undone_at(context: Context, past: PastEdit) -> int | None:
    """Where the head is back to what stood before that commit, if it is so for all that still stood of it."""
    if past.before is None or past.after is None or b"\0" in past.after:
        return None
    base, head = (_lines(tree.read(past.path)) for tree in (context.change.base, context.change.head))
    standing = [hunk for hunk in _hunks(_lines(past.before), _lines(past.after)) if _find(hunk.after, base)]
    if any(_find(hunk.after, head) for hunk in standing):
        return None
    places = [_undoes(hunk, base, head) for hunk in standing]
    if not places or None in places:
        return None
    added = [text for hunk in standing for text in hunk.after[1:-1] if text not in hunk.before]
    return None if _moved(context, past.path, added) else places[0]


def _undoes(hunk: Hunk, base: Sequence[Line], head: Sequence[Line]) -> int | None:
    old, new = hunk.before[1:-1], hunk.after[1:-1]
    # Neighbours such as a closing bracket stand in many places, so the hunk's own lines must have moved.
    gained = Counter(line.text for line in head)
    gained.subtract(line.text for line in base)
    turned = [gained[text] < 0 for text in set(new) - set(old)] + [
        gained[text] > 0 for text in set(old) - set(new)
    ]
    if _only_wraps(old, new):
        return None
    if 2 * sum(turned) <= len(turned) or all(map(_SETS_THE_VERSION.match, old + new)):
        return None
    # Its neighbours may have stood in a row elsewhere all along.
    had, has = (_count(hunk.before, [line.text for line in side]) for side in (base, head))
    if has > had - _count(hunk.before, hunk.after) and has:
        return _find(hunk.before, head)
    # Other edits may have replaced its neighbours. Then the old lines themselves must be back.
    swapped = old and new and not _find(old, base) and not _find(new, head)
    return _find(old, head) if swapped else None


def _only_wraps(old: list[str], new: list[str]) -> bool:
    """Whether they differ only in line breaks, and in the commas and brackets that come with those."""
    bare = [[text.removeprefix(")").removesuffix("(") for text in side] for side in (old, new)]
    return any(len({"".join(side).replace(",", "") for side in sides}) == 1 for sides in ((old, new), bare))


def _moved(context: Context, path: str, texts: list[str]) -> bool:
    telling = [text for text in texts if any(map(str.isalpha, text))]
    arrived = {
        "".join(edit.new.lines[number - 1].split())
        for edit in (context.edits.all if language_of(path) else ())
        if edit.new
        for number in edit.added_lines
    }
    return bool(telling) and 2 * sum(text in arrived for text in telling) > len(telling)


@lru_cache(maxsize=8)  # each version of a file is asked for twice or more in a row
def _lines(data: bytes) -> list[Line]:
    """Those with code, without their spaces, between two marks for the file's ends."""
    texts = ("".join(text.split()) for text in decode(data).split("\n"))
    lines = [Line(n, text) for n, text in enumerate(texts, 1) if text and not text.startswith(_COMMENT)]
    return [Line(1, "start of file"), *lines, Line(lines[-1].number if lines else 1, "end of file")]


def _hunks(before: Sequence[Line], after: Sequence[Line]) -> Iterator[Hunk]:
    old, new = [line.text for line in before], [line.text for line in after]
    for (b, a), (b_end, a_end) in pairwise(sorted(matching_lines(old, new).items())):
        if (a_end - a, b_end - b) != (1, 1):
            yield Hunk(old[a - 1 : a_end], new[b - 1 : b_end])


def _count(texts: list[str], among: list[str]) -> int:
    return sum(among[at : at + len(texts)] == texts for at, text in enumerate(among) if text == texts[0])


def _find(texts: list[str], lines: Sequence[Line]) -> int | None:
    """The number of the second of these lines, where they all stand in a row."""
    joined = "\n" + "\n".join(line.text for line in lines) + "\n"
    at = joined.find("\n" + "\n".join(texts) + "\n")
    return None if at < 0 else lines[joined.count("\n", 0, at) + (len(texts) > 1)].number


_OLD = {"fee.py": "def fee(n):\n    return n * 2\n"}
_FIXED = {"fee.py": "def fee(n):\n    return max(n, 0) * 2\n"}

RULE = Rule(
    id="reverted-work",
    summary="silently undoes a recent commit of the base",
    why="An author who works from a stale copy writes it back over somebody else's fix.",
    remedy='Bring that commit\'s lines back. If undoing it is meant, say "revert" in the commit message.',
    method="Replays the base's recent commits to each edited file, and looks for one whose lines are all "
    "back to what they were before it. It is a note where both titles name one identifier, where this "
    "one removes, moves or replaces what that one added, or names what it removed, for imports alone, "
    "and for tests in a change that is about them. Once the change has a commit message, it is a warning "
    "only where the undone commit's title tells of a fix.",
    oracle="The base's history.",
    limitation="It sees only the last 20 commits, nothing beyond a shallow clone's edge, and no undoing "
    "in other words.",
    check=check,
    level="warning",
    bad=[
        Control("a stale copy written back", _FIXED, {"fee.py": _OLD["fee.py"] + "TAX = 5\n"}, earlier=_OLD)
    ],
    good=[
        Control(
            "the same line taken further",
            _FIXED,
            {"fee.py": "def fee(n):\n    return abs(n)\n"},
            earlier=_OLD,
        )
    ],
)
