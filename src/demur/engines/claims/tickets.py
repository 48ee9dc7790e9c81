"""A ticket in prose: its claims, what was not understood, and the state of the code in its lists."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from demur.core.patterns import lazy_pattern
from demur.engines.claims import targets
from demur.engines.claims.history import History
from demur.engines.claims.model import Claim, Item, NamedCode, Unread
from demur.engines.claims.prose.reading import Interpreter, NotUnderstood
from demur.engines.claims.prose.sentences import NAME, Block, blocks, sentences
from demur.model.codebase import Codebase, Target

_DEFECTS = lazy_pattern(
    r"\b(defects?|bugs?|issues|problems?|findings|faults?|errors"
    r"|regressions?|fix(es)?|broken|audit|crash(es)?"
    r"|fails?|wrong(ly)?|leaks?|ignores|swallows|forgets|off.by.one|incorrect(ly)?)\b",
    re.IGNORECASE,
)


@dataclass
class Ticket:
    claims: list[Claim] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)


def read_ticket(code: Codebase, history: History, text: str) -> Ticket:
    found = blocks(text)
    interpreter = Interpreter(code, list(_classes_and_files(code, found)))
    ticket = Ticket()
    title = found[0].text if found else ""
    for block in found:
        readings = list(interpreter.read(block))
        claims = [reading for reading in readings if isinstance(reading, Claim)]
        ticket.unread += (reading for reading in readings if isinstance(reading, Unread))
        is_defect = block.is_item and bool(
            _DEFECTS.search(f"{block.heading or title} {block.lead_in} {block.text}")
        )
        if (
            block.is_item
            and (is_defect or not claims)
            and (named := tuple(_named_code(interpreter, history, block)))
        ):
            ticket.items.append(Item(block.line, block.text, named))
            if is_defect:
                # To report a defect in some code is to claim that the code is there.
                gone = {each.name.rpartition(".")[2] for each in named if not each.exists}
                claims = [c for c in claims if c.kind == "absent" or c.target.rpartition(".")[2] not in gone]
                claims = claims or [
                    Claim("exists", each.name, line=block.line, sentence=block.text) for each in named
                ]
                ticket.unread = [
                    each for each in ticket.unread if each.line < block.line or each.is_half_read
                ]
        ticket.claims += claims
    firsts: dict[Claim, Claim] = {}
    for claim in ticket.claims:
        firsts.setdefault(replace(claim, line=None, sentence=""), claim)
    ticket.claims = list(firsts.values())
    return ticket


def _names_in(block: Block) -> Iterator[str]:
    for sentence in sentences(block):
        names = (sentence.names[int(number)] for number in NAME.findall(sentence.masked))
        yield from (name for name in names if re.fullmatch(r"[\w$#./:-]+(\(.*\))?", name))


def _classes_and_files(code: Codebase, found: list[Block]) -> Iterator[Target]:
    """Those that the ticket names anywhere. They settle what a short name means."""
    starts = set()
    for name in (name for block in found for name in _names_in(block)):
        file, parts = targets.split(name)
        starts |= (
            {file}
            if file
            else {".".join(parts[: n + 1]) for n, part in enumerate(parts) if part[0].isupper()}
        )
    for start in sorted(starts):
        if len(candidates := targets.candidates(code, start)) == 1 and candidates[0].node.kind in (
            "class",
            "empty",
        ):
            yield candidates[0]


def _named_code(interpreter: Interpreter, history: History, block: Block) -> Iterator[NamedCode]:
    for name in dict.fromkeys(_names_in(block)):
        name = re.sub(r"^(self|this)\.|\(.*\)$", "", name)
        target = None
        with contextlib.suppress(NotUnderstood):
            target = interpreter.target(name)
        if target:
            yield history.of_present(target)
        elif not targets.candidates(interpreter.code, name) and (gone := history.of_missing(name)):
            yield gone
