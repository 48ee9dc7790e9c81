"""From Markdown to sentences, with their code set apart."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import NamedTuple

_TYPOGRAPHY = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u00a0": " ", "\u202f": " ", "\u2011": "-"}
    | dict.fromkeys("\ufeff\u200b\u00ad§", "")
)
_BULLET = re.compile(r"(\s*)(?:[-*+\u2022]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
_FILE = r"[\w./*-]*[\w*]\.(?:pyi?|[cm]?[jt]sx?|toml|json|md|ya?ml|cfg|txt)\b(?:(?:::?|#)[\w.-]*\w)?"
_IDENTIFIER = r"[A-Za-z_#$][\w$]*"
_CODE = re.compile(
    r"(?:(?::\w+)+:)?(`+)\s*[~!]?(?P<ticked>.+?)\s*\1|\{@link\s+(?P<linked>[^\s}]+)[^}]*\}"
    rf"|(?<!\w)(?P<quote>['\"])(?P<quoted>{_FILE}|{_IDENTIFIER}(?:\.{_IDENTIFIER})*(?:\(\))?)(?P=quote)(?!\w)"
    rf"|(?<![\w./-])(?P<bare>{_FILE}|[\w.-]+(?:/[\w.-]+)*/(?!\w)|{_IDENTIFIER}(?:\.{_IDENTIFIER})*\(\)"
    rf"|[A-Za-z_]\w+(?:\.{_IDENTIFIER})+|\w*_\w+|[A-Z][a-z0-9]+[A-Z][a-z]\w*|[a-z]+[A-Z]\w*)"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)[\"')*]*\s+")
_ONLY_NAME = re.compile(r"`[^`]+`[,.;]?|[\w.]+(\(\))?[,.;]?")
NAME = re.compile(r"§(\d+)§")


@dataclass
class Block:
    """A paragraph, a heading or an item of a list."""

    line: int
    rows: list[str] = field(default_factory=list)
    is_item: bool = False
    heading: str = ""
    #: For an item, the text that introduces its list.
    lead_in: str = ""
    #: It has an empty box, so it is yet to be made true.
    is_open_task: bool = False

    @property
    def text(self) -> str:
        return " ".join(self.rows)


class Sentence(NamedTuple):
    line: int
    text: str
    #: The same with `§N§` for each piece of code, and those pieces.
    masked: str
    names: list[str]


def blocks(markdown: str) -> list[Block]:
    text = re.sub(r"<!--.*?-->", lambda match: "\n" * match[0].count("\n"), markdown, flags=re.DOTALL)
    found: list[Block] = []
    heading, fence, current = "", "", None
    columns: list[str] = []
    for number, row in enumerate(text.translate(_TYPOGRAPHY).split("\n"), 1):
        row = re.sub(r"^(\s*>)+ ?", "", row)
        columns = columns if "|" in row else []
        mark = re.match(r"\s*(```+(?!.*`)|~~~+)", row)
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
        elif mark:
            fence, current = mark[1], None
        elif re.fullmatch(r"\s*(=+|-{2,})\s*", row) and current and not current.is_item:
            heading, current = current.text, None
        elif not re.search(r"\w", row):
            current = None
        elif title := re.match(r"\s*#{1,6}\s+(.*)|\s*\*\*([^*`]+)\*\*:?\s*$", row):
            heading, current = (title[1] or title[2]).strip(" #"), None
            found.append(Block(number, [heading], heading=heading))
        elif (bullet := _BULLET.match(row)) or row.lstrip().startswith("|"):
            before = found[-1] if found else Block(0)
            lead_in = before.lead_in if before.is_item and not before.text.endswith(":") else before.text
            cells = [cell.strip() for cell in row.strip(" |").split("|")]
            content = (
                row[bullet.end() :] if bullet else "; ".join(map(_cell, cells, chain(columns, repeat(""))))
            )
            columns = [] if bullet else columns or cells
            is_open_task = bool(bullet and "[ ]" in bullet[0])
            found.append(current := Block(number, [content.strip()], True, heading, lead_in, is_open_task))
        elif current:
            current.rows.append(row.strip())
        else:
            found.append(current := Block(number, [row.strip()], heading=heading))
    return list(_with_name_lists(found))


def _cell(cell: str, column: str) -> str:
    """The head of a column may be the verb of its cells."""
    verb = column.strip("*? ").lower()
    if not re.search(r"call|used|referenc|exist|escape|expos", verb):
        return cell
    if re.fullmatch(r"(?i)yes|no|never|not yet", cell):
        return verb if cell.lower() == "yes" else f"never {verb}".replace("never exists", "does not exist")
    if cell.isdigit():
        return f"has {cell} {verb}"
    return f"{verb}{':' * verb.endswith('callers')} {cell}" if cell.startswith("`") else cell


def _with_name_lists(found: list[Block]) -> Iterator[Block]:
    """A list of bare names completes the sentence that introduces it."""
    position = 0
    while position < len(found):
        block, end = found[position], position + 1
        while (
            end < len(found) and found[end].is_item and _ONLY_NAME.fullmatch(_without_remark(found[end].text))
        ):
            end += 1
        is_whole = (
            end == len(found) or not found[end].is_item or found[end].lead_in != block.text or block.is_item
        )
        if end > position + 1 and is_whole and re.search(r"(:|\b(from|by|in))\**$", block.text):
            names = ", ".join(_without_remark(item.text).rstrip(",.;") for item in found[position + 1 : end])
            block.rows[-1] += f" {names}."
            position = end
        else:
            position += 1
        yield block


def _without_remark(item: str) -> str:
    return re.sub(r"(?<=`)\s*\([^()`]*\)|,? and$", "", item)


def sentences(block: Block) -> Iterator[Sentence]:
    names: list[str] = []
    written: list[str] = []

    def mask(match: re.Match[str]) -> str:
        names.append(
            (match["ticked"] or match["linked"] or match["quoted"] or match["bare"]).replace("\n", " ")
        )
        written.append(match[0])
        return f"§{len(names) - 1}§"

    def unmask(text: str) -> str:
        return NAME.sub(lambda match: written[int(match[1])], text)

    text = re.sub(r"\[([^\]]+)\]\([^)\s]*\)", r"\1", "\n".join(block.rows)).replace("\\_", "_")
    text = re.sub(r"https?://\S+|~~.+?~~", "", text)
    masked = _CODE.sub(mask, re.sub(r"`[^`]*`", lambda match: match[0].replace("\n", " "), text))
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(masked)), len(masked)]:
        if piece := masked[start:end].strip():
            line = block.line + masked.count("\n", 0, start)
            yield Sentence(
                line, " ".join(unmask(piece).split()), " ".join(piece.replace("*", "").split()), names
            )
        start = end
