"""Cut a sentence into clauses that each state something, in the plain form that `shapes` knows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.engines.claims.prose import boundaries, counts, shapes
from demur.engines.claims.prose.phrases import NOUNS, VERB, plain
from demur.engines.claims.prose.referents import Referents
from demur.engines.claims.prose.sentences import NAME, Sentence
from demur.engines.claims.prose.shapes import Reading

#: "... and so does `b`" says of `b` what was just said of something else.
_ECHO = lazy_pattern(
    r"(?:(?:and )?(?:(?:so|nor|neither|as) )?(?:is|are|does|do|can)|likewise(?: for)?"
    r"|ditto(?: for)?|same (?:for|with)"
    r"|(?:the )?same (?:goes|holds(?: true)?|is true|applies|can be said) (?:for|of|to))"
    r" (?P<subject>§\d+§(?:(?:,? and |, )§\d+§)*)"
    r"|(?P<first>§\d+§) (?:does (?:the same|so|likewise)|(?:is|behaves|works) the same(?: way)?)",
    re.IGNORECASE,
)
_CONTRAST = lazy_pattern(r"(?P<subject>§\d+§) (?:does|is) not|no (?P<other>§\d+§)")
#: "Saves (only called from `add`)". After a word for other code, the aside may be about that.
_ASIDE = lazy_pattern(
    r"(?!(?:in|on|for|with|during|at|under)\b|.*\b(?:callback|handler|function|hook|closure|listener|wrapper"
    r"|lambda|callable|factory|not|no)s?\b.*\bcalled)[^§]*?(?:[,:] | \(|(?<=helper) )"
    r"((?:only called|called only) (?:from|by) [^()]*)\)?",
    re.IGNORECASE,
)
_SOME_CALLERS = lazy_pattern(
    r"\b(?:else|other|direct|public|private|internal|known|own|different|separate|itself)\b", re.IGNORECASE
)
_EXPOSES = lazy_pattern(r"expos|leak|hand|give|reference", re.IGNORECASE)
_MUTATES = lazy_pattern(r"\b(?:mutat|modif|chang|alter|corrupt|tamper)", re.IGNORECASE)
#: Words that a clause loses when it is put in a plainer form, and that add nothing to its claim.
_RESTATED = lazy_pattern(
    rf"(?:{NOUNS})s?|an?|the|that|is|are|we|neither|following|these|private|internal|or|indirectly"
    r"|of|in|any|kind|way|form|relies|rely|depends|on|this|(?:call|leav|escap|be)ing|exists",
    re.IGNORECASE,
)
_ORDER = lazy_pattern(
    r"\b(?<!without )(?:first|last|final|at the (?:very )?(?:end|start)|(?:start|begin|end)s? (?:by|with))\b"
)
_FINITE = {"calling": "calls", "leaving": "leaves", "escaping": "escapes", "being": "be"}
#: How a docstring starts a clause when it leaves out its subject.
_WITHOUT_SUBJECT = (
    (
        re.compile(
            r"(?:only |never |not )?(?:ever )?"
            r"(?:called|invoked|used|referenced|returned|exposed|handed|shared|guaranteed|read|accessed)\b",
            re.IGNORECASE,
        ),
        "is ",
    ),
    (re.compile(rf"{VERB}|(?:invokes|unconditionally|stays|remains|gets)\b", re.IGNORECASE), ""),
)


class Clause(NamedTuple):
    text: str
    reading: Reading | None
    #: The name that "it" stands for.
    topic: str
    #: In the docstring of a method, it speaks of that method alone.
    is_local: bool = False
    #: With no reading: it draws a conclusion or asks for something, and states no fact of its own.
    is_comment: bool = False


def _with_skipped(reading: Reading, text: str, form: str) -> Reading:
    """Note the words of `text` that `form`, the part that was read, goes without. Asides are noted apart."""
    read = set(re.findall(r"[\w§]+", form.lower()))
    rest = boundaries.without_lead_in(text)
    words = re.findall(r"[\w§]+", boundaries.without_parentheses(rest))
    skipped = [word for word in words if word.lower() not in read and not _RESTATED.fullmatch(word)]
    # Nor does a lead-in, a claim that something exists, or one that a call is made, cover these.
    skipped += boundaries.sweeping_words(text if reading.kind == "exists" else text.removesuffix(rest))
    skipped += _ORDER.findall(rest) if reading.kind == "always-calls" else []
    return Reading(reading.kind, reading.parts | {"skipped": " ".join(skipped)}) if skipped else reading


def _leaves_out(clause: Clause, aside: str) -> bool:
    """Whether a clause was read without one of its asides."""
    if clause.reading is None or f"({aside})" not in clause.text:
        return False
    rest = aside
    for part in clause.reading.parts.values():
        rest = rest.replace(part, "")
    return bool(re.sub(r"\W|\b(?:in|from|and|nothing else)\b", "", rest))


class Reader:
    """Reads sentences in order, so that "it" can refer back."""

    def __init__(self, sort_of: Callable[[str], str], topic: str = "", *, is_remark: bool = False) -> None:
        self._sort_of, self._is_remark = sort_of, is_remark
        #: In a docstring the topic is what it documents, and stays so.
        self._fixed = topic
        self.referents = Referents(sort_of, topic, is_remark=is_remark)
        self._last: Reading | None = None
        self._names: list[str] = []

    def clauses(self, sentence: Sentence) -> Iterator[Clause]:
        text = plain(sentence)
        self.referents.start_sentence()
        if self._last and sentence.names is not self._names:  # each block numbers its own names
            self._last = self._renumbered(self._last, sentence)
        self._names = sentence.names
        if text.endswith("?") or boundaries.supposes(text):
            self.referents.forget()
            self._last = None
            yield Clause(text, None, "")
            return
        series = list(self._series(sentence, text.rstrip(".!:")))
        yield from series
        kept = boundaries.sweeping_words(text)
        yield from (
            Clause(word, None, "") for word in boundaries.sweeping_words(sentence.masked) if word not in kept
        )
        unread = [
            aside
            for aside in boundaries.parentheses(text)
            if any(_leaves_out(each, aside) for each in series)
        ]
        for name, aside in boundaries.asides(text):
            topic, last = self.referents.topic, self._last
            self.referents.topic = sentence.names[int(name)] if name else ""
            if reading := self._read(sentence, re.sub(r"^which ", "it ", aside)):
                yield Clause(aside, reading, self.referents.topic, is_local=self._is_remark)
                unread = [other for other in unread if other != aside]
            self.referents.topic, self._last = topic, last
        yield from (Clause(aside, None, "") for aside in unread if not boundaries.only_supports(aside))

    def _renumbered(self, reading: Reading, sentence: Sentence) -> Reading:
        def mask(match: re.Match[str]) -> str:
            return self.referents.mask(sentence, self._names[int(match[1])])

        return Reading(reading.kind, {part: NAME.sub(mask, text) for part, text in reading.parts.items()})

    def _series(self, sentence: Sentence, whole: str) -> Iterator[Clause]:
        pending = boundaries.split(whole)
        was_read, is_embedded, previous = False, False, ""
        while pending:
            connective, text = pending.pop(0)
            if connective in ("which", "that"):
                last = None if was_read else re.search(r"§(\d+)§$", previous)
                self.referents.topic = sentence.names[int(last[1])] if last else ""
                relative = boundaries.without_main_clause(text)
                if main := text.removeprefix(relative).strip(" ,"):
                    yield Clause(main, None, "", is_comment=boundaries.is_comment(main, is_drawn=False))
                text = "it " + relative
            text, reading, rest = self._first_clause(sentence, text)
            pending[:0] = rest
            next_connective, next_text = pending[0] if pending else ("", "")
            # What follows from a wish is a wish, and what is taken back was not said.
            follows = boundaries.is_consequence(connective) and not was_read
            is_embedded = is_embedded and connective in ("and", "that", ":", ",")
            is_wished = is_embedded or (follows and boundaries.is_wish(previous, is_remark=self._is_remark))
            is_taken_back = (
                next_connective == "but"
                and reading
                and reading.kind not in ("exists", "absent")
                and boundaries.may_retract(next_text)
                and not self._read(sentence, next_text)
            )
            if is_wished or boundaries.hedges(next_text) or is_taken_back:
                reading = None
            is_local = bool(reading and (follows or "implied_holder" in reading.parts))
            is_drawn = boundaries.is_consequence(connective) or next_connective in ("because", "since", "as")
            yield Clause(
                text, reading, self.referents.topic, is_local, boundaries.is_comment(text, is_drawn=is_drawn)
            )
            if reading and (skipped := reading.parts.get("skipped", "").strip()):
                yield Clause(skipped, None, "")
            is_embedded = is_wished or (not reading and boundaries.embeds(text, is_remark=self._is_remark))
            was_read, previous, self._last = reading is not None, text, reading
            self.referents.note(sentence, text, reading)

    def _first_clause(
        self, sentence: Sentence, text: str
    ) -> tuple[str, Reading | None, list[boundaries.Piece]]:
        """The longest start that is a claim, or else the shortest that is a clause, and what is left."""
        if reading := self._echo(text) or self._read(sentence, text):
            return text, reading, []
        cuts = list(boundaries.cuts(text))
        for head, rest in reversed(cuts):
            reading = self._echo(head) or self._read(sentence, head)
            if reading and boundaries.leaves_standing(reading, head, rest):
                return head, reading, [rest]
        if counted := counts.count_in_passing(text):
            reading = Reading("only-called-from", counted)
            around = text.replace(reading.parts["counted"], "it")
            if around.startswith("it need") or boundaries.is_comment(around, is_drawn=False):
                return text, reading, []
            return text, Reading(reading.kind, reading.parts | {"skipped": around.removeprefix("it")}), []
        for head, rest in cuts:
            if boundaries.stands_alone(head, rest, is_remark=self._is_remark):
                return head, None, [rest]
        return text, None, []

    def _echo(self, text: str) -> Reading | None:
        last = self._last
        if last and (echo := _ECHO.fullmatch(text)):
            return Reading(last.kind, last.parts | {"subject": echo["subject"] or echo["first"]})
        if last and last.kind == "exists" and (contrast := _CONTRAST.fullmatch(text)):
            return Reading("absent", last.parts | {"subject": contrast["subject"] or contrast["other"]})
        return None

    def _is_meant(self, sentence: Sentence, form: str, reading: Reading) -> bool:
        """Some wordings are claims only with a word that `plain` drops, or only in a docstring."""
        said = sentence.masked.lower()
        if "none" in reading.parts:
            is_general = re.search(r"anywhere|any ?more|at all|no call|nothing|nobody|no one|no code", said)
            is_whole = "directly" not in said and not _SOME_CALLERS.search(form)
            return is_whole and bool(is_general or ("never" in said and not self._is_remark))
        if reading.kind == "absent" and re.search(r"\b(is|are) never\b", form):
            return False  # "is never written" speaks of something that is there
        if "existing" in reading.parts:
            return f"existing {reading.parts['subject']}" in said
        if "documented" in reading.parts:
            called = sentence.names[int(NAME.findall(reading.parts["list"])[0])].removesuffix("()")
            return bool(self._fixed) and self.referents.topic == self._fixed and called not in self._fixed
        if reading.kind == "never-escapes" and _MUTATES.search(form):
            # That nobody changes it does not say that nobody could.
            return bool(re.search(r"\bcan|possible|way|able\b", form, re.IGNORECASE))
        if "listed" in reading.parts:
            return not self._is_remark or "else" in said
        return "implied_holder" not in reading.parts or (self._is_remark and bool(_EXPOSES.search(form)))

    def _read(self, sentence: Sentence, text: str) -> Reading | None:
        def sort_of(number: int) -> str:
            return self._sort_of(sentence.names[number])

        for form, kinds in self._forms(sentence, text):
            for variant in self._with_referents(sentence, form):
                reading = shapes.read(variant, sort_of)
                if (
                    reading
                    and (not kinds or reading.kind in kinds)
                    and (variant == form or self.referents.fits(sentence, reading))
                    and self._is_meant(sentence, variant, reading)
                ):
                    return _with_skipped(reading, text, form)
        return None

    def _with_referents(self, sentence: Sentence, form: str) -> Iterator[str]:
        yield form
        yield from self.referents.resolved(sentence, form)
        for start, verb in _WITHOUT_SUBJECT if self.referents.topic else ():
            if start.match(form):
                whole = f"{self.referents.mask(sentence, self.referents.topic)} {verb}{form}"
                yield whole
                yield from self.referents.resolved(sentence, whole)

    def _forms(self, sentence: Sentence, text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
        """The clause with less and less around it, each with the kinds that it may then be, if not all."""
        rest = boundaries.without_lead_in(text)
        forms = [rest, text]
        if explained := re.match(r"(.*?): (.*)", rest):
            if labelled := re.fullmatch(r"§\d+§", explained[1]):
                forms += (f"{labelled[0]} {verb}{explained[2]}" for verb in ("", "is "))
            if re.match(r"(the following|these)\b", explained[1], re.IGNORECASE):
                start = rf"(?i)^\w+(?: following)?(?: (?:\w+ )?(?:{NOUNS})s)?"
                forms.append(re.sub(start, explained[2], explained[1]))
        if relied_on := re.fullmatch(r".* (?:relies|rely|depends) on (§\d+§ (?:never|only|always) .*)", rest):
            forms.append(re.sub(r"\b(call|leav|escap)ing\b|being", lambda m: _FINITE[m[0]], relied_on[1]))
        if self._fixed and (aside := _ASIDE.fullmatch(rest)):
            forms.append(aside[1])
        if self._fixed:
            forms.append(re.sub(r"(?i)^we are (?=only (?:called|invoked))", "it is ", rest))
        # "`_save` is a helper that is only called ...".
        described = (
            r"^(§\d+§|[Ii]t|[Tt]his) is (?:an?|the|private|internal) [\w -]+?,? (?:that|(?=only|never))"
        )
        forms.append(re.sub(described, lambda m: m[1] + ("" if m[0].endswith("that") else " is "), rest))
        if neither := re.fullmatch(r"[Nn]either (§\d+§(?:(?:,? nor |, )§\d+§)+) (is |are |can )?(.*)", rest):
            verb = neither[2] or ""
            forms += [f"{neither[1]} {verb}never {neither[3]}", f"{neither[1]} does not {neither[3][:-1]}"]
        for form in dict.fromkeys(forms):
            yield form, ()
            yield from boundaries.trimmed(form, is_remark=self._is_remark)
