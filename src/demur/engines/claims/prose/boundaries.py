"""Where one clause ends and the next starts, and whether what stands around a claim leaves it standing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.engines.claims.prose.phrases import VERB
from demur.engines.claims.prose.shapes import Reading

_LEAD_IN = lazy_pattern(
    r"(?:(?:currently|today|right now|at present|at the moment|also|and|but|however|importantly|luckily"
    r"|fortunately|finally|first|second|third|in addition|moreover|likewise|similarly|for context|by design"
    r"|as it stands|as things stand),? "
    r"|(?:note|n\.?b\.?|invariant|background|context|assumption|premise|fact|important|claim|safety|internal"
    r"|private|observation|finding|reminder|rationale|why|tl;dr|fyi)(?: \d+)?: "
    r"|(?:of course|conveniently|happily|thankfully|crucially|furthermore|besides|additionally|by contrast"
    r"|in contrast|meanwhile|plus|lastly|in practice|as far as (?:I|we) (?:can tell|know)|as you know"
    r"|according to [\w ]+|in the (?:current|existing) (?:code|design|implementation)|on (?:main|master)), "
    r"|(?:please )?(?:note|remember|recall|given|(?:keep|bear) in mind|it turns out"
    r"|(?:I|we) (?:have )?(?:know|believe|think|found|checked|verified|confirmed)"
    r"|.* (?:relies|rely|depends) on the (?:fact|assumption|invariant|guarantee)"
    r"|(?:this|we|(?:the|this|our|an?|my)(?: quick)? \w+|grep) (?:assumes?|shows?|confirms?"
    r"|says?))(?: that|:)? "
    r"|(?:(?!\w*(?:usual|normal|typical|general|most|ideal|original|previous|initial|historical|former"
    r"|presum|probab|suppos|alleg|hope|eventual|optional|occasional|theor|nominal|official|alternative"
    r"|internal|external|local))\w+ly|(?:un)?like §\d+§|as with §\d+§|as of [\w .]+|for (?:the record"
    r"|reference|background)|in (?:short|other words|particular|summary)|that said|on the other hand|better"
    r"|(?:after |from |on |based on )?(?:a quick |my )?(?:read|look|check|grepp|search|audit|review|trac)"
    r"(?:ing)? [^,]*|(?:from|per|based on) (?:what I|a |the |my )[^,]*|before you (?:start|begin)), "
    r"|(?:the (?:good news|reason|catch|point|key \w+|\w+ (?:thing|part))(?: here)? is"
    r"|(?:it is )?worth (?:noting|knowing)|be aware|notice|observe"
    r"|(?:(?!not |never |n't)[\w§' -])*\b(?:shows|showed|confirms|confirmed|verified|reveals|revealed|noticed"
    r"|tells (?:me|us)|established|(?:rests|relies|rely|builds?) on the \w+"
    r"|advantage of the fact))(?: that|:)? "
    r"|since |because |as |although |though |even though )+",
    re.IGNORECASE,
)
_BOUNDARY = lazy_pattern(
    r"(; |,? (?:so(?! that)|and so|therefore|hence|thus|which means"
    r"(?: that)?|meaning) |,? (?:because|since) |, as (?!well)"
    r"|,?(?<! of)(?<! from)(?<! in)(?<!matter) which |(?<=§) that (?=(?:is |can )?(?:never|only|always|no) )"
    r"|(?<!othing)(?<!owhere)(?<!obody)(?<!used)(?<!called)(?<!from),? (?:but|while|whereas)"
    r" (?=§|it |there |no §)|, (?:but|while|whereas|although) | ?[\u2014\u2013] ?"
    rf"| --? |,? and (?=it |there |no (?!others?$|one else)|nothing (?!else(?: does|$|[,;]))"
    rf"|callers |neither |nor |the same |{VERB})"
    r"|, (?=nor (?:is|are|does|do|can) )"
    rf"|, and (?=§\d+§ (?!are|call ){VERB})|(?<!§) and (?=§\d+§ (?!are|call ){VERB}))"
)
_SUPPOSES = lazy_pattern(
    r"\W*(if|when|whenever(?! §\d+§ (?:is called|runs),? it )|once|after|before|unless|until|suppose"
    r"|ideally|previously|originally|maybe|perhaps|afterwards|going forward|from now on"
    r"|with (this|the) (change|fix|patch)(?! in mind))\b",
    re.IGNORECASE,
)
_WISH = lazy_pattern(
    r"\b(should|must|will|would|could|needs?|wants?|let us|let's|please|ha(s|ve) to|is to)\b", re.IGNORECASE
)
#: Words that make what follows them in the sentence something less than a statement of fact.
_FRAME = lazy_pattern(
    r"\b(if|whether|unless|until|when|once|so that|such that|sure|ensur\w+|assert\w*|suppos\w+|imagine|hop\w+"
    r"|thought|believed|assumed|claim(s|ed)|sa(ys?|id)|states?d? that|promises?|wrong\w*|false\w*"
    r"|incorrect\w*"
    r"|myth|untrue|not true|used to|goals?|aim|idea|plan|propos\w+|expect\w*|desired|intend\w*|requir\w+|todo"
    r"|wanted|outcome|result|target|objective|after(wards)?|before|future|example|e\.g|hypothe\w+|question"
    r"|acceptance|criteri\w+|done|option|check|verify|confirm|test that|stale|outdated|maybe|perhaps)\b",
    re.IGNORECASE,
)
#: How a clause that is no command starts.
_STATEMENT = lazy_pattern(
    r"§|(the|an?|all|every|each|both|it|they|we|I|there|this|that|these|our|no|nothing|\w*[^\Ws]s)\b",
    re.IGNORECASE,
)
_SETTING = lazy_pattern(
    r"(in|on|for|with|without|during|under|at|as of|outside|inside|within)\b", re.IGNORECASE
)
_FINITE = lazy_pattern(
    r"\b(is|are|was|were|has|have|does|do|can|cannot|will|must|should|needs?)\b|§ \w+s\b|^(we|I|it"
    r"|they|this) \w",
    re.IGNORECASE,
)
_HEDGE = lazy_pattern(
    r"(except|unless|apart|other than|plus|and|or|mostly|at least|if|when|for now|in theory|as long|provided"
    r"|assuming|or so|I think|supposedly|allegedly)\b"
)
_EXCEPTS = r"except\w*|unless|apart|aside|besides|other than|but|mostly|usually|almost|least|theory|should"
#: Words that add to a list, and words that set a condition.
_WIDENS = rf"{_EXCEPTS}|other|plus|and|or|also|tests?|production|among|etc|maybe|not|for now|will"
_NARROWS = rf"{_WIDENS}|if|when|while|until|once|only|for|in|on|with|without|during|under|where|provided|long"
_ELABORATES = lazy_pattern(
    r"(?:all|both|each|neither|none|even|not even|whatever|whether|no matter|regardless|never|where"
    r"|one|just as"
    r"|only (?:\w+ )?(?:cop|snap)\w+|right (?:after|before)|i\.e"
    r"|(?!assum|provid|exclud|includ|barr|depend|pend|ignor|count|dur|leav|sett|except|someth|anyth)\w+ing)\b"
)
#: After "always calls `x`". In a docstring these are too often a condition.
_OCCASION = lazy_pattern(
    r"(?<=§) (?:(?:after|before) (?!(?:an? )?(?:fail|err|catch|rais|retr))(?:\w+ing|(?:it|they) \w+)"
    rf"|(?:in order )?to (?!the|an?\b))(?:(?!\b(?:{_NARROWS})\b).)*$"
)
_PAST = lazy_pattern(
    r"(?<=removed|deleted|dropped) (?:in (?:the (?:last|previous)|an? (?:earlier|previous|recent)"
    r"|v?\d|#|PR|commit"
    r"|version)|last |during |as part of |[\w ]* ago|recently|earlier)[^§]*$"
)
_SWEEPING = lazy_pattern(
    r"\b(no|not|cannot|never|none|nothing|nobody|nowhere|neither|nor|only|sole(ly)?|alone|always|all|every\w*"
    r"|each|else|unused|unreferenced|uncalled|dead)\b",
    re.IGNORECASE,
)
_ABOUT_CODE = r"(?:calls|called|uses|used|referenc\w+|escap\w+|exists?|defined|imported|returns|returned)\b"
_ASKS = lazy_pattern(
    r"^(?:we|you|I) (?:can|may|could|will|would|want|need)\b"
    r"|\b(?:should|must|needs?|ha(?:s|ve) to|let us|let's|please)\b(?! (?:it|the|an?|§))",
    re.IGNORECASE,
)
_SUPPORT = lazy_pattern(
    r"(?:see [^,;]*|(?:I|we) (?:have )?(?:checked|grepped|looked|verified)|§\d+§ is (?:private|internal))?",
    re.IGNORECASE,
)
_PARENTHESIS = lazy_pattern(r"(?:(?<=§)|(?<=\w)|(?<=,)) \(([^()]*)\)")


class Piece(NamedTuple):
    connective: str
    text: str


def _is_enclosed(text: str, position: int) -> bool:
    return text.count("(", 0, position) > text.count(")", 0, position) and ")" in text[position:]


def split(text: str) -> list[Piece]:
    """At the connectives that always end a clause."""
    pieces, connective, start = [], "", 0
    for match in _BOUNDARY.finditer(text):
        if not _is_enclosed(text, match.start()):
            pieces.append(Piece(connective, text[start : match.start()].strip(" ,")))
            connective, start = match[0].strip(" ,") or ",", match.end()
    return [*pieces, Piece(connective, text[start:].strip(" ,"))]


def cuts(text: str) -> Iterator[tuple[str, Piece]]:
    """At the connectives that may end a clause, or only part a list. Only a few, as each costs a reading."""
    found = [m for m in re.finditer(r", and | and |: |, ", text) if not _is_enclosed(text, m.start())]
    for match in found[:12]:
        is_list = (
            match[0] == " and " and text[match.start() - 1] == "§" == text[match.end() : match.end() + 1]
        )
        if not is_list:
            yield text[: match.start()], Piece(match[0].strip(" ,") or ",", text[match.end() :])


def leaves_standing(reading: Reading, head: str, rest: Piece) -> bool:
    """Whether the rest neither limits the claim in `head` nor goes on with its list."""
    connective, text = rest
    if hedges(text) or re.search(r"\b(except\w*|unless)\b", text):
        return False
    is_open = "list" in reading.parts and reading.kind != "always-calls"
    is_clause = bool(
        re.match(
            rf"(?:(?:we|you|I|they|it|this|that|there|both|neither|none|each)\b|§\d+§ (?:{VERB}|\w+s\b))",
            text,
        )
        or (
            _STATEMENT.match(text)
            and _FINITE.search(re.split(r"\b(?:that|which|who|when|where|if)\b", text)[0])
        )
    )
    if connective == ":":
        return not (is_open and text.startswith("§") and not is_clause)
    if connective == "and":
        is_predicate = re.match(r"(?:\w+s (?:the|an?|it|to|§)|all \w+ \w+|every \w+ \w+s\b)", text)
        return is_clause or bool(is_predicate) or not (is_open or text.startswith("§"))
    is_subordinate = re.match(r"(since|because|as|given|although|though)\b", head, re.IGNORECASE)
    if is_subordinate and not text.startswith("§"):
        return not is_open or is_clause or not re.search(r"^\S+( \S+)?(,| and |$)", text)
    return (is_clause and not _SETTING.match(text)) or bool(_ELABORATES.match(text))


def stands_alone(head: str, rest: Piece, *, is_remark: bool) -> bool:
    """Whether `head`, which is no claim, has no hold on the rest."""
    if rest.connective == ":":
        is_reason = re.search(r"safe|fine|works|easy|simple|reason|news|know|private|internal", head)
        return bool(is_reason or not is_remark) and not embeds(head, is_remark=True)
    if rest.connective == ",":
        return bool(re.match(r"(since|because|although|though|while|given that) .* \w", head, re.IGNORECASE))
    return bool(_FINITE.search(head)) or (not is_remark and len(head.split()) > 3 and rest.text[:1] != "§")


def embeds(text: str, *, is_remark: bool) -> bool:
    """Whether what is joined to this clause by "and" or a colon shares its doubt, wish or setting."""
    text = without_lead_in(text)
    is_framed = _FRAME.search(text) or _SETTING.match(text)
    return bool(is_framed) or bool(_WISH.search(text)) or (not is_remark and _is_command(text))


def _is_command(text: str) -> bool:
    return bool(re.match(r"\w+ (§|the |an? |it\b|all |every )", text)) and not _STATEMENT.match(text)


def supposes(text: str) -> bool:
    return bool(_SUPPOSES.match(without_lead_in(text)))


def is_consequence(connective: str) -> bool:
    return bool(re.match(r"(and )?so|therefore|hence|thus|which means|meaning", connective))


def is_wish(text: str, *, is_remark: bool) -> bool:
    return bool(_WISH.search(text)) or not (is_remark or _STATEMENT.match(without_lead_in(text)))


def is_comment(text: str, *, is_drawn: bool) -> bool:
    """Whether a clause beside a claim only wishes, commands or concludes, so that there is nothing to check.

    `is_drawn` says that it is joined to the claim as what follows from it.
    """
    text = without_lead_in(text)
    if sweeping_words(text):
        return False
    is_asked = bool(_ASKS.search(text)) or (_is_command(text) and not re.match(r"\w+(ing|ed) ", text))
    is_verdict = is_drawn and not re.match(rf"§\d+§ (?!can\b|may\b)|.*\b{_ABOUT_CODE}", text)
    return is_asked or is_verdict or only_supports(text)


def sweeping_words(text: str) -> list[str]:
    """The words by which a statement excludes something, as every claim but `exists` does."""
    return [match[0].lower() for match in _SWEEPING.finditer(text.replace(" at all", ""))]


def only_supports(text: str) -> bool:
    return bool(_SUPPORT.fullmatch(text))


def parentheses(text: str) -> list[str]:
    return _PARENTHESIS.findall(text)


def without_parentheses(text: str) -> str:
    return _PARENTHESIS.sub("", text)


def hedges(text: str) -> bool:
    return bool(_HEDGE.match(text))


def may_retract(text: str) -> bool:
    """Whether what follows "but" may be an exception to the claim before it."""
    return bool(
        re.search(
            r"^(?:not|only|§\d+§ (?:does|is)\b(?! not \w))|\b(?:call|invok|use|return|skip|expos"
            r"|leak|hand|except"
            r"|reference|escap|read|import|true|wrong|false|case|bypass|yield|give)",
            text,
        )
    )


def without_lead_in(text: str) -> str:
    lead_in = _LEAD_IN.match(text)
    return text[lead_in.end() :] if lead_in else text


def without_main_clause(relative: str) -> str:
    return re.sub(r", (?!and |or |§|(?:if|when|unless|except|but|apart|other)\b)\w.*", "", relative)


def asides(text: str) -> Iterator[tuple[str, str]]:
    """What stands in parentheses, with the number of the name just before it."""
    for match in _PARENTHESIS.finditer(text):
        before = text[: match.start()]
        name = re.search(r"§(\d+)§$", before)
        if not _FRAME.search(before) and (name or not _WISH.search(before)):
            yield name[1] if name else "", match[1]


def trimmed(text: str, *, is_remark: bool) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Without what takes nothing from a claim, each with the kinds for which that is so, if not all."""

    def without_asides(limits: str) -> str:
        def kept(match: re.Match[str]) -> str:
            aside = match[1]
            is_of_subject = re.fullmatch(r"§\d+§", text[: match.start()]) and not hedges(aside)
            is_support = re.match(
                r"which |see |(?:I|we) (?:checked|grepped)|.*\b(?:cop(?:y|ies)|grep)", aside
            )
            is_limit = re.search(rf"\b(?:{_EXCEPTS if is_support else limits})\b", aside)
            is_list = aside.startswith("§") and not is_support
            return match[0] if (is_limit or is_list) and not is_of_subject else ""

        return _PARENTHESIS.sub(kept, text)

    bare = re.sub(r"(?:,? or indirectly| of any kind| in any (?:way|form))$", "", without_asides(_NARROWS))
    forms: dict[str, tuple[str, ...]] = {text: (), bare: ()}
    forms.setdefault(without_asides(_WIDENS), ("only-called-from", "only-referenced-in"))
    forms.setdefault(_PAST.sub("", bare), ("absent",))
    if not is_remark:
        forms.setdefault(_OCCASION.sub("", bare), ("always-calls", "exists", "absent"))
    del forms[text]
    yield from forms.items()
