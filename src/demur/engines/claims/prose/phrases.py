"""A sentence made plain: no contractions, fillers or descriptions, and its asides in parentheses."""

from __future__ import annotations

import re

from demur.core.patterns import lazy_pattern
from demur.engines.claims import targets
from demur.engines.claims.prose.sentences import Sentence

_CONTRACTIONS = {
    "can't": "cannot",
    "can not": "cannot",
    "won't": "will not",
    "there's": "there is",
    "it's": "it is",
    "what's": "what is",
    "we're": "we are",
    "they're": "they are",
    "we've": "we have",
    "I've": "I have",
    "(?:has|have|is|are) yet to be": "has not been",
}
_FILLERS = lazy_pattern(
    r",? \b(?:currently|already|today|ever|actually|really|still"
    r"|also|yet|now|indeed|definitely|anywhere(?! else)"
    r"|at all|at present|at the moment|right now|so far|any ?more"
    r"|in fact|by design|either(?=$|[,.;])|too(?=$|[,.;])"
    r"|as well(?! as)|directly|presently|for the moment|at this point|as of (?:today|now)|deliberately"
    r"|intentionally|genuinely|truly|certainly|clearly|simply|reliably|likewise(?= \w+ )|whatsoever"
    r"|(?:though|however)(?=$|[,.;])"
    r"|(?:in|across) (?:the|this|our) (?:whole |entire |current )?(?:code ?base|repo|repository|project))\b"
    r"| \((?:see|lines?|cf\.?|L\d)[^()]*\)",
    re.IGNORECASE,
)
NOUNS = (
    "method|function|helper|attribute|field|dict|dictionary|list"
    "|set|map|mapping|cache|constant|class|module|file|package"
    "|property|variable|member|array|getter|hook|queue|registry|table|buffer|deque|routine|flag|setting"
)
_ADJECTIVES = (
    "(?:private|internal|public|existing|inner|underlying|backing|new|old|legacy|small|little|low-level"
    "|module-level|top-level|in-memory|mutable|shared|global|instance|class-level|static|async|handy|helper"
    "|dedicated|utility|convenience)"
)
_DESCRIBED = lazy_pattern(
    rf"\b(?:(?:the|an?|our|its|any) )?(?:(?<!is )(?<!never ){_ADJECTIVES} )*"
    rf"(?:(?:{NOUNS})s? (?:called |named )?)?(?=§\d)",
    re.IGNORECASE,
)
VERB = r"(?:is|are|has|have|does|do|always|never|exists?|cannot|can|calls?|only)\b"
#: "`_save`, which writes the file, is ..."
_INSERTED = lazy_pattern(
    rf"(?<=§), ((?:which|an?|the|our|defined|declared)\b(?:[^,()]|, (?=§|and §))*), (?={VERB}|\w+s §)"
)
#: "the queue (`_queue`)" and "a private dict, `_plan`,". What has a preposition in it is more than a name.
_LABEL = r"\b(?:the|an?|its|our) (?:(?!(?:of|in|by|to|from|is|are|and|only|sole|single|one)\b)[\w-]+ ){0,3}"
_APPOSED = lazy_pattern(
    rf"{_LABEL}(?:{NOUNS})(?: of [\w-]+)?(?:, (§\d+§)(?:,(?= {VERB})|(?=[.;]|$|, (?!§|and §)))| \((§\d+§)\))"
    rf"|^{_LABEL}(?!call|place)\w+ \((§\d+§)\)(?= {VERB})",
    re.IGNORECASE,
)


def plain(sentence: Sentence) -> str:
    """Without contractions, fillers, and the words that only say what kind of thing a name is."""
    text = re.sub(r"^\(([^()]*(?:\([^()]*\)[^()]*)*)\)\.?$", r"\1", sentence.masked)
    for short, full in _CONTRACTIONS.items():
        text = re.sub(rf"\b{short}\b", full, text, flags=re.IGNORECASE)
    text = re.sub(
        r"^(§\d+§)(?:;| [\u2014\u2013-]) (?=only |never |always )", r"\1: ", text
    )  # a row of a table
    text = _FILLERS.sub("", text.replace("n't", " not"))
    text = _APPOSED.sub(lambda match: match[1] or match[2] or match[3], text)
    text = re.sub(r"(?<=§) as well as ", " and ", _DESCRIBED.sub("", text))
    text = re.sub(rf"(?<=§) (?:(?:helper|instance|class) )?(?:{NOUNS})s?\b(?! §)", "", text)
    text = re.sub(r"(?<=§) ?[\u2014\u2013] ?([^\u2014\u2013()]*?) ?[\u2014\u2013] ?", r" (\1) ", text)
    text = _INSERTED.sub(r" (\1) ", text)
    text = re.sub(rf"(?<=§), an? (?:[\w-]+ ){{0,2}}(?:{NOUNS}) (?:that|which) ", ", which ", text)

    def merged(holder: str, member: str, whole: str) -> str:
        outer, inner = sentence.names[int(holder)], sentence.names[int(member)]
        if (
            targets.split(inner)[0]
            or outer.endswith("/")
            or (outer[:1].islower() and not re.search(r"[./]", outer))
        ):
            return whole
        is_file = bool(targets.split(outer)[0])
        sentence.names.append(f"{outer}:{inner}" if is_file else f"{outer}.{inner.removeprefix('self.')}")
        return f"§{len(sentence.names) - 1}§"

    text = re.sub(r"^In §(\d+)§, §(\d+)§", lambda m: merged(m[1], m[2], m[0]), text)
    text = re.sub(r"§(\d+)§'s §(\d+)§", lambda m: merged(m[1], m[2], m[0]), text)
    return re.sub(
        r"(?<!calls to )(?<!callers of )(?<!sites of )§(\d+)§ "
        r"(?:(?:of|on|in) §(\d+)§|\((?:defined )?in §(\d+)§\))",
        lambda m: merged(m[2] or m[3], m[1], m[0]),
        text,
    )
