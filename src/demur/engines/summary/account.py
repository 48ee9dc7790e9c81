"""Read a summary sentence by sentence, and yield what is plainly false."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from demur.core.errors import Skipped
from demur.core.settings import Action
from demur.engines.claims.model import Claim
from demur.engines.claims.prose.reading import Interpreter
from demur.engines.claims.prose.sentences import Sentence, blocks, sentences
from demur.engines.claims.remarks import is_checkable
from demur.engines.summary.against_change import ChangeFacts
from demur.engines.summary.against_code import CodeFacts
from demur.engines.summary.against_run import RunFacts
from demur.engines.summary.assertions import Contradiction, Said, said_in
from demur.engines.summary.run_wordings import Talk, talk_in
from demur.engines.summary.wordings import statements
from demur.engines.task.intent import is_a_squash, promises_the_same_behaviour
from demur.model.answers import Evidence
from demur.model.codebase import Codebase, Target
from demur.model.edits import Edits

if TYPE_CHECKING:
    from demur.engines.runs.experiments import Experiments
    from demur.engines.witness.search import Search

#: The last line of a runner's output, as people paste it.
_PASTED_TOTAL = (
    r"(?m)^[= ]*(?:Tests:? +)?(\d+) passed\b(?!.*(?:fail|err)).*?(?: in [\d.]+s|\(\d+\)|\d+ total)[= ]*$"
)


class _Question(NamedTuple):
    ask: Callable[[], Contradiction]
    is_of_a_step: bool = False


class Falsehood(NamedTuple):
    sentence: Sentence
    #: Completes "The summary says ..., but ".
    fact: str
    evidence: Sequence[Evidence] = ()
    #: It tells of one commit of a squash, and may have been true of that commit.
    is_of_a_step: bool = False


class Account:
    """The summary of a change. `experiments` and `behaviour` raise `Skipped` where no code may run."""

    def __init__(
        self,
        text: str,
        edits: Edits,
        experiments: Callable[[], Experiments],
        behaviour: Callable[[], Search],
        actions: Sequence[Action] | None,
    ) -> None:
        self._behaviour = behaviour
        self._text, self._edits, self._head = text, edits, Codebase(edits.head)
        self._blocks = blocks(text)
        self.sentences = [sentence for block in self._blocks for sentence in sentences(block)]
        self._change = ChangeFacts(edits, text, self.sentences)
        self._code = CodeFacts(edits, Codebase(edits.base), self._head, text)
        self._run = RunFacts(edits, experiments, self._admitted, actions)
        #: The sentences in which a statement was read.
        self.understood: set[str] = set()
        #: The sentences that could only be checked by a run, with why there was none.
        self.unchecked: dict[str, str] = {}
        self.claims_read = 0

    def claims(self) -> Iterator[Claim]:
        """Yield what the summary says about the code, as a ticket might say it."""
        changed = [Target("", edit.path) for edit in self._edits.of() if edit.new]
        interpreter = Interpreter(self._head, changed)
        for claim in (claim for block in self._blocks for claim in interpreter.read(block)):
            is_of_use = isinstance(claim, Claim) and claim.kind not in ("exists", "absent")
            if isinstance(claim, Claim) and is_of_use and is_checkable(self._head, claim):
                self.claims_read += 1
                yield replace(claim, informal=True)

    def falsehoods(self) -> Iterator[Falsehood]:
        questions = [(said.sentence, self._questions(said)) for said in said_in(self._blocks)]
        for sentence, asked in (*questions, *self._pasted_total()):
            # What another step may account for must not hide the rest of its sentence.
            for ask, is_of_a_step in sorted(asked, key=lambda question: question.is_of_a_step):
                self.understood.add(sentence.text)
                try:
                    answer = ask()
                except Skipped as reason:
                    self.unchecked[sentence.text] = str(reason)
                    continue
                if answer:
                    yield Falsehood(sentence, *answer, is_of_a_step)
                    break

    def is_in_a_step(self, line: int) -> bool:
        """Whether a line tells of one squashed commit. Merges are not listed, so one may follow the last."""
        return line > 1 and self._is_a_squash

    @cached_property
    def _is_a_squash(self) -> bool:
        return is_a_squash(self._text)

    @cached_property
    def _admitted(self) -> list[Talk]:
        """Each failure that the summary tells of, in whatever mood."""
        readable = [sentence for sentence in self.sentences if not sentence.is_too_long]
        talks = map(talk_in, readable, [None, *readable])
        return [talk for each in talks for talk in each if talk.kind == "red"]

    def _questions(self, said: Said) -> Iterator[_Question]:
        # Another step can undo what is said of files and names. What is said of a run stands.
        is_of_a_step = self.is_in_a_step(said.sentence.line)
        for topic, parts in statements(said):
            facts = self._change if hasattr(self._change, topic) else self._code
            yield _Question(partial(getattr(facts, topic), said, parts), is_of_a_step)
        talks = (talk for talk in talk_in(said.sentence, said.before) if talk.kind != "red")
        yield from (_Question(partial(self._run.contradict, talk)) for talk in talks)
        if promises_the_same_behaviour(said.sentence.text) and promises_the_same_behaviour(self._text):
            yield from map(_Question, (self._run.behaviour_differs, self._differs_on_an_input))

    def _differs_on_an_input(self) -> Contradiction:
        for found in (witness for witness in self._behaviour().witnesses if not witness.doubt):
            return f"on `{found.input}` the old code {found.old}, and the new code {found.new}", []
        return None

    def _pasted_total(self) -> Iterator[tuple[Sentence, Iterator[_Question]]]:
        for match in list(re.finditer(_PASTED_TOTAL, self._text.replace("\r", "")))[-1:]:
            line = Sentence(match.string.count("\n", 0, match.start()) + 1, match[0].strip("= "), "", [])
            if all(line.text not in sentence.text for sentence in self.sentences):
                talk = Talk("pass", "some", number=int(match[1]))
                yield line, iter([_Question(partial(self._run.contradict, talk))])
