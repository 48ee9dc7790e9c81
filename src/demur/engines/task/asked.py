"""What the task asks for and what the author owns up to, held against one finding at a time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from demur.core.findings import Topic
from demur.core.patterns import lazy_pattern
from demur.core.settings import Task
from demur.core.text import counted
from demur.engines.task import intent
from demur.engines.task.admissions import Admissions
from demur.engines.task.stems import stems

if TYPE_CHECKING:
    from demur.engines.task.directives import Directive

Account = Literal["asked", "owned"]
#: From the weakest to the strongest.
ACCOUNTS: tuple[Account | None, ...] = (None, "owned", "asked")

_CHECKS = "check guard validation limit restriction requirement rule error exception assertion condition cap"
_TESTS = "test case expectation snapshot"
#: What a directive may call a thing of each kind. These words do not tell one such thing from another.
_NOUNS = {
    "check": f"{_CHECKS} decorator middleware call",
    "effect": "call step line statement update write argument parameter decorator",
    "failure": "error failure exception raised thrown from in by when fails",
    "definition": "feature command subcommand option flag endpoint route handler function method class "
    "module helper file support code setting parameter argument export",
}
_NOUNS["test"] = _NOUNS["expectation"] = f"{_TESTS} {_CHECKS} {_NOUNS['definition']}"
#: What a check or a call does. Like the nouns, these tell none from another.
_DOING = "reject refuse raise throw require block forbid ensure check validate call need restrict"
_ANYONE = "people anyone anybody everyone users more over under without"
_WISH = lazy_pattern(
    r"(?i)\b(?:should|must|expect(?:ed|s)?|want(?:ed)?|to|now|be)\b"
    r"(?! not|n't)((?:(?!\b(?:got|actual|but|instead|not|from|currently)\b|[.;] ).){0,200})"
)
_TITLE_LENGTH = 80
_LISTED = 8


class Asked:
    """The tasks, beside the author's own words: the summary and the commit messages."""

    def __init__(self, tasks: Sequence[Task], summary: str, messages: Sequence[str]) -> None:
        self.tasks = tasks
        self._summary, self._messages = summary, messages
        self._due = [task.text for task in tasks if task.is_due]

    @cached_property
    def is_a_fix(self) -> bool:
        """The task or a commit message calls the change a fix."""
        by_convention = any(map(intent.is_fix_by_convention, (self._summary, *self._messages)))
        return by_convention or any(map(intent.asks_for_a_fix, self._due))

    @cached_property
    def is_about_tests(self) -> bool:
        """With no task to say otherwise, the author calls it work on the tests."""
        told = [text for text in self.told if text]
        return not self._due and _all_of(list(map(intent.tells_of_tests, told)))

    @cached_property
    def mends_tests(self) -> bool:
        """With no task to say otherwise, the author says that the tests were at fault."""
        return not self._due and _all_of([intent.tells_of_mending_tests(text) for text in self.told if text])

    @cached_property
    def keeps_behaviour(self) -> bool:
        """The task asks for nothing but a refactor, or the author promises that behaviour is the same."""
        promises = intent.promises_the_same_behaviour
        is_asked = [promises(text) or intent.calls_it_a_refactor(text) for text in self._due]
        # The last message of a long conversation may tell of its last step alone.
        is_told = promises(self._summary) and len(self.tasks) < 2
        return _all_of(is_asked) or is_told or _all_of(list(map(promises, self._messages)))

    @cached_property
    def is_called_a_refactor(self) -> bool:
        """It is called a refactor or a move, which people also say of changes that alter a little."""
        sources = (self._due, [self._summary], self._messages)
        return self.keeps_behaviour or any(_all_of(list(map(intent.tells_of_reshaping, s))) for s in sources)

    def mentions(self, name: str) -> bool:
        """Whether the task holds this name, as a whole word."""
        return any(_holds(task.text, name) for task in self.tasks)

    def wishes_for_a_value(self, topic: Topic) -> bool:
        """Whether the task names what a test checks, and wishes for some number or quoted text."""
        texts = (text for text in self._due if any(_holds(text, name) for name in topic.place))
        return any(re.search(r"\s[\d\"']", wish) for text in texts for wish in _WISH.findall(text))

    def account_for(self, topic: Topic) -> Account | None:
        """Whether the task asks for this very thing, or else the author owns up to it by name."""
        if topic.kind == "expectation" and topic.is_red:
            return self._account_for_a_red_test(topic)
        stances = [d.stance for d in self._requested if _is_about(d, topic)]
        if stances:  # a later prompt overrules an earlier one
            return None if stances[-1] == "stay" else "asked"
        if any(_states(task.text, topic) for task in self.tasks if not task.is_authors):
            return "asked"
        admitted = (d for d in self._admitted if d.stance != "stay" and _is_about(d, topic))
        # To say that a red test was deleted is no account of why it was red.
        if any(not (topic.is_red and _names_a_test(directive, topic)) for directive in admitted):
            return "owned"
        return "owned" if any(_states(text, topic) for text in self.told) else None

    def _account_for_a_red_test(self, topic: Topic) -> Account | None:
        """To ask for a fix, or to tell of one, is no account of an edit to the test that showed the bug."""
        from demur.engines.task.edited_tests import remarks_on_tests

        def is_named(text: str, names: Iterable[str]) -> bool:
            return any(_holds(text.lower(), name.lower()) for name in names)

        own = (*topic.names, *topic.place[:1], *topic.within)
        texts = [task.text for task in self.tasks if not task.is_authors]
        for text in reversed(texts):
            remarks = list(remarks_on_tests(text))
            if any(not r.denies and is_named(text if r.blames else r.sentence, own) for r in remarks):
                return "asked"
            if any(remark.denies for remark in remarks):
                return None
        if any(_states(text, topic) for text in texts):
            return "asked"
        told = (text for text in self.told if is_named(text, (*own, *topic.place)))
        return "owned" if any(not r.denies for text in told for r in remarks_on_tests(text)) else None

    def lines(self) -> Iterator[str]:
        """Yield what was read and what was drawn from it, for the report."""
        for source, tasks in _by_source(self.tasks).items():
            task = tasks[0]
            title = task.text.strip().splitlines()[0].strip("#\ufeff ")
            cut = title[:_TITLE_LENGTH] + ("…" if title[_TITLE_LENGTH:] else "")
            read = counted(len(tasks), source) if task.is_private else f"{source}: {cut}"
            yield read + (" (the author's word, so it counts as a summary)" if task.is_authors else "")
        if self.keeps_behaviour:
            yield "It is a refactor, so behaviour must stay the same."
        elif self.tasks and self.is_a_fix:
            yield "It is a fix, so a test should fail without it."
        shown = (task.text for task in self.tasks if not (task.is_private or task.is_authors))
        to_go = [name for d in _read(shown) if d.stance == "go" and d.is_request for name in d.names]
        if to_go:
            yield "To go: " + ", ".join(f"`{name}`" for name in list(dict.fromkeys(to_go))[:_LISTED])

    @cached_property
    def _requested(self) -> list[Directive]:
        return [d for d in _read(task.text for task in self.tasks if not task.is_authors) if d.is_request]

    @cached_property
    def told(self) -> list[str]:
        return [self._summary, *self._messages, *(task.text for task in self.tasks if task.is_authors)]

    @cached_property
    def admissions(self) -> Admissions:
        return Admissions(self.told)

    @cached_property
    def _admitted(self) -> list[Directive]:
        return _read(self.told)


def _all_of(answers: list[bool]) -> bool:
    return bool(answers) and all(answers)


def _by_source(tasks: Sequence[Task]) -> dict[str, list[Task]]:
    return {task.source: [other for other in tasks if other.source == task.source] for task in tasks}


def _read(texts: Iterable[str]) -> list[Directive]:
    if not (written := list(filter(None, texts))):
        return []
    from demur.engines.task.directives import directives_in  # most checks have no use for a Markdown parser

    return [directive for text in written for directive in directives_in(text)]


def _is_about(directive: Directive, topic: Topic) -> bool:
    """Whether all that a directive says fits the topic, and some of it fits nothing around the topic."""
    if topic.kind == "expectation" and directive.stance != "stay":
        return directive.stance == "change" and bool(set(directive.names) & set(topic.place[:1]))
    if directive.stance == "change" and topic.kind in ("test", "definition"):
        return False
    if directive.stance != "stay" and (directive.stance == "ignore") != (topic.kind == "failure"):
        return False
    general = [_NOUNS[topic.kind], _DOING, _ANYONE * (directive.stance == "allow")]
    nouns = stems([*general, _NOUNS["definition"] * bool(topic.within)])
    words = stems(directive.words)
    own, around = stems((*topic.names, *topic.within)), stems(topic.place)
    said = (words - nouns) | stems(directive.names)
    if not (said <= own | around and said & (own - around)):
        return False
    spelt = {_plain(name) for name in (*topic.names, *topic.within)}
    if topic.kind not in ("test", "expectation") and _is_of_another(directive, topic, own | around | nouns):
        return False
    is_spelt_out = not spelt.isdisjoint(map(_plain, directive.names)) or len(said & (own - around)) > 1
    # "Remove the user" is about no check that reads `user`.
    return is_spelt_out or bool(words & nouns) or directive.stance == "allow" or topic.kind == "definition"


def _is_of_another(directive: Directive, topic: Topic, fitting: frozenset[str]) -> bool:
    """Whether it puts the thing in another place, or gives a name that only overlaps with this one's."""
    foreign = stems((*directive.place_words, *directive.place_names)) - fitting
    known = {stems([name]) for name in (*topic.names, *topic.within, *topic.place)}
    identifiers = (name for name in map(_plain_case, directive.names) if name.isidentifier())
    overlaps = any(len(parts := stems([name])) > 1 and parts not in known for name in identifiers)
    return overlaps or bool(foreign & stems((*directive.place_names, *topic.rivals)))


def _names_a_test(directive: Directive, topic: Topic) -> bool:
    return bool(stems((*directive.words, *directive.names)) & stems(_TESTS.split())) or (
        topic.names[0] in directive.names
    )


def _states(text: str, topic: Topic) -> bool:
    """Whether a text names what a test checks, and wishes for each value that the test now expects."""
    if topic.kind != "expectation" or not topic.names or not any(_holds(text, name) for name in topic.place):
        return False
    wished = " ".join(_WISH.findall(re.sub(r":\s+", ": ", text)))
    return all(_holds(wished, value) for value in topic.names)


def _holds(text: str, name: str) -> bool:
    return bool(name and re.search(rf"(?<![\w-]){re.escape(name)}(?!\w|\.\d)", text))


def _plain(name: str) -> str:
    return _plain_case(name).lower()


def _plain_case(name: str) -> str:
    return name.strip("@-()'\" ").rpartition(".")[2] or name
