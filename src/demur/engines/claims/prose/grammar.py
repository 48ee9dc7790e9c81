"""The wordings of each kind of claim. A clause must fit one from its first word to its last."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import NamedTuple

from demur.engines.claims.model import Kind

NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()
)
NUMBERS += "sixteen seventeen eighteen nineteen twenty".split()
COUNT = rf"\d+|{'|'.join(NUMBERS)}|a single|single|both|a dozen"
_NAME = r"§\d+§"
_ITEM = rf"(?:{_NAME}|\w+)"
_PIECES = {
    # The subject, the names that it is related to, and one such name.
    "S": rf"(?:both |each of |all of |either )?(?P<subject>{_NAME}(?:(?:,? and |,? or |,? nor |, ){_NAME})*)",
    "L": rf"(?:both |either )?(?P<list>{_ITEM}(?:(?:,? and |,? or |, | & |/)(?:from |by |in )?{_ITEM})*)",
    "M": rf"(?P<list>{_NAME}(?:(?:,? and |, ){_NAME})*)",
    "PURPOSE": r"(?: (?:for (?:exactly )?(?:this|that)\b|(?=(?:that|and) (?!is )\w+s\b))(?P<skipped>[^§]*))?",
    "CALLING": r"(?:(?:that|which) calls?|calling)",
    "NOWHERE": r"(?:nothing|nobody|no one|no (?:other )?(?:code|file|module))",
    "HOME": r"(?P<home>(?:its own|its defining) (?:module|file)|this (?:module|file)|the (?:module"
    r"|file) that defines it)",
    "K": rf"(?P<holder>{_NAME})",
    "N": rf"(?:only |exactly |just )?(?:the (?=\w+ call))?(?P<count>{COUNT})",
    "IS": r"(?:is|are|gets?|can be)",
    "ONLY": r"(?:only|solely|exclusively|just)",
    "CALLED": r"(?:called|invoked)",
    "FROM": r"(?:from within|from inside|from|by|in|inside|within)",
    "IN": r"(?:from within|from inside|in|from|by|inside|within)",
    "USED": r"(?:referenced|used|read|accessed|mentioned|touched"
    r"|referred to|imported|read or written|read and written)",
    "USES": r"(?:references?|uses?|reads?|access(?:es)?|mentions?|touch(?:es)?|refers? to|imports?)",
    "BUT": r"(?:other than|except(?: for)?|besides|apart from|aside from|but)",
    "NONE": r"(?:nothing|nobody|no one|no (?:other )?(?:code|method|function))(?: else)?",
    "SITES": r"(?P<unit>call[ -]?sites?|callers?|places?|calls?|methods?|functions?|locations?)",
    "NAMELY": r"(?:[:,]| -| \(|, namely|:? are|:? is) ?(?:in |from )?",
    "CALLS": r"(?:calls?|invokes?|go(?:es)? through|runs?"
    r"|(?:ends?|finish(?:es)?|starts?|begins?) (?:up calling|by calling|with a call to)"
    r"|(?!not |never )\w+(?: it| them| the \w+)? (?:via|through|by calling))",
    "LEADS": r"(?:{CALLS}|reach(?:es)?|ends? (?:up )?in|results? in(?: a call to)?|triggers?|leads? to)",
    "RUNS": r"(?:runs|is called|is invoked|returns(?: normally)?)",
    "PATH": r"(?:successful )?(?:code |return |execution )?(?:paths?|calls?|branch(?:es)?|invocations?)"
    r" (?:through|in|of|to|out of)",
    "ALWAYS": r"(?:on (?:every|each|all) (?:code |return "
    r"|successful )?paths?(?: that returns?(?: normally)?)?"
    r"|(?:every|each) time(?: it {RUNS})?|unconditionally|in (?:every|all) cases?|without (?:exception|fail)"
    r"|on (?:every|each) call|no matter what)",
    "BEFORE": r"(?: before (?:it returns|they return|returning)| as (?:its|the) (?:first|last) step"
    r"| at the end| first| afterwards| on success| when it succeeds)?",
    "OUT": rf"(?: (?:the|this|its|their) (?:class|object|instance|module|owner)| {_NAME})",
    "OUTSIDE": r"(?:the )?outside(?: world)?(?: of)?{OUT}?",
    "OTHERS": r"(?:(?:the |its |any |a )?(?:outside |external )?(?:callers?|clients?|consumers?|users?)"
    r"|(?:outside|external|client|calling|other) code|outsiders|the outside(?: world)?"
    r"|(?:code|any(?:thing|one|body)) {OUTSIDE}|any(?:one|body))",
    "NOBODY": r"(?:nothing|nobody|no one|no-one|no (?:outside |external )?"
    r"(?:code|callers?|clients?|consumers?))(?: {OUTSIDE})?",
    "OWNER": r"(?:we|(?:the|this) (?:class|object)|{K})",
    "REF": r"(?:an? |any )?(?:live |mutable |direct |shared )?"
    r"(?:references?|handles?|alias(?:es)?) (?:to|on|of|into)",
    # The attribute, with or without words for its parts.
    "E": r"(?:{REF} |(?:the|any) (?:contents?|entries|items|elements|values|dicts|lists|parts?)"
    r" (?:of|in) )?{S}"
    r"(?:,? (?:and|n?or) (?:to )?(?:(?:any(?: mutable)? parts?|anything|any) (?:of|in|inside) )?"
    r"(?:it|its (?:contents?|entries|items|elements|values|parts)))?",
    # Where it does not go. None of these narrows the claim.
    "AWAY": r"(?: (?:by reference|(?:to|with) {OTHERS}|(?:from )?{OUTSIDE}|(?:out of|of|from){OUT}|externally"
    r"|(?:by|through|via|from) (?:any {METHODS}|(?:the|its) (?:public )?(?:API|interface))))*",
    "REACH": r"(?:gets?|obtains?|receives?|holds?|keeps?|sees?|gets? or keeps?|ends? up with|gets? a?hold of"
    r"|gets? at|reach(?:es)?|mutates?|modify|change|alias|gets? (?:its|their) hands on|gets? access to)",
    "GIVEN": r"(?:exposed|leaked|handed (?:out|back|over)|given (?:out|away)|shared|aliased|passed out"
    r"|returned|yielded|handed|passed|given(?= to))",
    "GIVES": r"(?:exposes?|leaks?|hands? (?:out|back)|gives? (?:out|away)|shares?|returns?)",
    "ESCAPES": r"(?:(?:escapes?|leaves?){OUT}?|leaks?(?: out)?|gets? out)",
    "COPY": r"(?:a )?(?:deep |defensive )?cop(?:y|ies)",
    "METHODS": r"(?:public )?(?:methods?|getters?|accessors?)",
    "NOT": r"(?:never|cannot|can never|does not|do not|will never|(?:is|are) guaranteed (?:not|never) to)",
    "NOT_BE": r"(?:(?:is|are) (?:never|not)|{NOT} (?:be|gets?))",
}
_WORDINGS: dict[Kind, tuple[str, ...]] = {
    "never-escapes": (
        r"{E} {NOT} {ESCAPES}{AWAY}",
        r"{E} {NOT_BE} {GIVEN}(?:(?:,| or|, or) {GIVEN})*{AWAY}",
        r"{E} (?:{NOT_BE} (?:reached|reachable|mutated|modified|changed|accessible|visible)"
        r"|(?:is|are) (?:unreachable|inaccessible)) (?:(?:from )?{OUTSIDE}|(?:to|by|for) {OTHERS}"
        r"|externally)",
        r"{E} can only be (?:changed|modified|mutated) (?:(?:from )?(?:inside|within){OUT}"
        r"|(?:by|through)(?: its|{OUT}'s)(?: own)? methods)",
        r"{E} (?:is|are) (?:(?:fully|completely|properly|entirely) )?encapsulated(?: (?:in|by){OUT})?",
        r"{E} (?:stays?|remains?) (?:private(?: to{OUT})?|(?:inside|within){OUT})",
        r"{E} (?:is|are) (?:only|always) (?:returned|handed out|exposed) (?:as|through|via) {COPY}",
        r"{E} (?:is|are) always (?:deep[- ]?)?copied (?:before (?:(?:it is|they are|being) {GIVEN}"
        r"|(?:it leaves|leaving){OUT})|on the way (?:in and )?out)",
        r"(?:every|each|all(?: the)?) {METHODS} (?:returns?|hands? out) {COPY} of {S}",
        r"{OTHERS} (?:only|always) (?:gets?|receives?|sees?) {COPY} of {S}",
        r"(?:{NOBODY}(?: can)?|{OTHERS} {NOT}) {REACH} {E}{AWAY}",
        r"{OTHERS} {NOT_BE} (?:given|handed) {E}",
        r"(?:{OTHERS} (?:has|have) no|{NOBODY} has) (?:access to|way to {REACH}|{REF}) {S}",
        r"(?:it is (?:impossible|not possible)|there is no way) (?:for {OTHERS} )?to {REACH} {E}{AWAY}",
        r"only (?:the class|{K})(?: itself)? can (?:modify|mutate|change|reach) {S}",
        r"no (?:{REF}|(?:mutable )?part of) {S} (?:(?:can )?{ESCAPES}|(?:is|are) {GIVEN}){AWAY}",
        r"(?:{OWNER} {NOT}|(?:no|none of the) {METHODS}(?: (?:of|on|in){OUT})?|nothing) {GIVES} {E}{AWAY}",
        r"none of (?:its|{K}'s) {METHODS} {GIVES} {E}{AWAY}",
        r"{OWNER} {NOT} (?:hands?|gives?|pass(?:es)?) {E} (?:out|to {OTHERS})",
        r"{OWNER} {NOT} lets? {E} (?:escape|leak|out)",
        r"{OWNER} keeps {S} (?:to itself|private)",
        r"(?P<implied_holder>)(?:never (?:exposes|leaks|hands out|gives out|returns(?=.*reference))"
        r"|does not (?:expose|leak|hand out)) {E}{AWAY}",
    ),
    "only-called-from": (
        r"{S} {IS} (?:{ONLY} {CALLED}|{CALLED} {ONLY}) {FROM}:? {L}",
        r"{S} (?:can only be|only gets?) {CALLED} {FROM} {L}",
        r"{S} (?:is|are) only reach(?:ed|able) (?:from|through|via) {L}",
        r"we only call {S} {FROM} {L}",
        r"we call {S} only {FROM} {L}",
        r"{NONE} (?:calls|invokes) {S},? {BUT} {L}",
        r"{BUT} {L}, {NONE} (?:calls|invokes) {S}",
        r"{L} calls? {S},? and {NONE} does",
        r"(?:(?=only|exactly|just)|(?=.*: )){N} {SITES} calls? {S}(?:{NAMELY}{L}\)?)?",
        r"{L} (?:is|are) the only(?: {N})? {SITES} (?:where|from which) {S} is {CALLED}(?: from)?",
        r"the only(?: {N})? {SITES} (?:where )?{S} is {CALLED}(?: from)?{NAMELY}{L}",
        r"{S} {IS} {CALLED} {FROM} {L},? (?:only|alone|and (?:from |by )?"
        r"(?:nowhere|nothing|no one|nobody) else)",
        r"{S} (?:{NOT_BE} {CALLED}(?: from| by anything)?|{IS} {CALLED} (?:from nowhere|by nothing))"
        r" (?:{BUT}|outside(?: of)?)(?: {FROM})? {L}",
        r"{S} {IS} (?:only )?{CALLED} (?:only )?(?:from|in|by|at) {N} {SITES}(?:{NAMELY}{L}\)?)?",
        r"{S} (?:only )?(?:has|have) {N} {SITES}(?:{NAMELY}{L}\)?)?",
        r"{S} has no (?:other )?callers? (?:{BUT}|than) {L}",
        r"(?:only|just|{NONE} {BUT}) {L} (?:calls?|invokes?) {S}",
        r"{L} (?:is|are) the (?:only|sole)(?: {N})? {SITES} (?:of|to|for|{CALLING}) {S}",
        r"{L} (?:is|are) (?:its|the) (?:only|sole)(?: {N})? callers?(?P<implied>)",
        r"(?:the )?(?:only |sole )?(?:{N} )?{SITES} (?:of|to|for|{CALLING}) {S}{NAMELY}{L}\)?",
        r"the only (?:code|things?) {CALLING} {S}{NAMELY}{L}",
        r"(?:its |the )?(?:only|sole)(?: {N})? {SITES}{NAMELY}{L}(?P<implied>)",
        r"callers: {L}(?: \(and nothing else\))?(?P<listed>)",
        r"(?:I|we) (?:grepped|searched|looked) for {S} and found no (?:callers|call sites|calls)(?P<none>)",
        r"{S}'s (?:only|sole)(?: {N})? {SITES}{NAMELY}{L}",
        r"(?:there (?:is|are)|(?:I|we) (?:found|count(?:ed)?|have)) {N} {SITES} (?:of|to|for|{CALLING}) {S}"
        r"(?:{NAMELY}{L}\)?)?",
        r"all(?: of)?(?: the)?(?: {N})? {SITES} (?:of|to) {S} (?:are|live|come|sit) {FROM} {L}",
        r"(?:every|each) {SITES} (?:of|to) {S} (?:is|comes) {FROM} {L}",
        r"{S} (?:(?:is|are) (?:never|not) {CALLED}|(?:has|have) no (?:callers|call sites))(?P<none>)",
        r"(?:nothing|nobody|no one|no code) calls {S}(?P<none>)",
    ),
    "only-referenced-in": (
        r"{S} {IS} (?:{ONLY} {USED}|{USED} {ONLY}) {IN}:? (?:{HOME}|{L})",
        r"{S} {IS} {USED} {IN} {L},? (?:only|alone|and nowhere else)",
        r"{S} {IS} (?:only )?{USED} {IN} (?:only |exactly |just )?(?:one|a single) (?:file"
        r"|module){NAMELY}{L}\)?",
        r"{S} (?:only (?:appears?|occurs?)|(?:appears?|occurs?) only) in {L}",
        r"{S} (?:{NOT_BE} {USED}|{IS} {USED} nowhere|{NOT} appears?) "
        r"(?:outside(?: of)?|{BUT}(?: in)?) (?:{L}|{HOME})",
        r"{S} {NOT_BE} {USED} {IN} any other (?P<home>module|file)",
        r"no other (?P<home>module|file) {USES} {S}",
        r"{S} (?:is|are) (?:confined|local|private) to (?:{HOME}|{L})",
        r"only {L} {USES} {S}",
        r"{NOWHERE} (?:outside(?: of)?|than|{BUT}) {L} {USES} {S}",
        r"{NOWHERE} {USES} {S},? (?:outside(?: of)?|{BUT}) {L}",
        r"outside(?: of)? {L}, {NOWHERE} {USES} {S}",
        r"there are no (?:references?|uses?|usages?) (?:to|of) {S} outside(?: of)? {L}",
        r"{L} (?:is|are) the only (?:files?|modules?|places?) (?:that|which) {USES} {S}",
        r"the only (?:files?|modules?|places?) (?:that|which) {USES} {S} (?:is|are):? {L}",
        r"the only (?:files?|modules?|places?) (?:where |in which )?{S} is {USED} (?:is|are):? (?:in )?{L}",
        r"(?:all(?: the)?|the only|every) (?:references?|uses?|usages?) "
        r"(?:to|of) {S} (?:are|is|lives?) {IN} {L}",
    ),
    "always-calls": (
        r"{S} (?:both |all |each |will )?(?:always|unconditionally|invariably) {CALLS} {M}(?:"
        r" {ALWAYS})?{BEFORE}",
        r"{S} (?:both |all |each )?{CALLS} {M} {ALWAYS}{BEFORE}",
        r"{ALWAYS},? {S} {CALLS} {M}{BEFORE}",
        r"(?:every|each|all|any) (?:{PATH} |successful )?{S}(?: call)? {LEADS} {M}{BEFORE}",
        r"(?:calling|a call to) {S} always {LEADS} {M}{BEFORE}",
        r"(?:every|each|all) (?:code |return )?paths? {CALLS} {M}{BEFORE}(?P<implied>)",
        r"(?:whenever|every time|each time) {S} {RUNS},? it {CALLS} {M}{BEFORE}",
        r"{S} {NOT} returns? without (?:first )?(?:calling|invoking|going through|running) {M}",
        r"{S} never (?:skips?|bypass(?:es)?|fails? to call) {M}",
        r"{S} (?:is|are) (?:guaranteed|certain|sure) to call {M}{BEFORE}",
        r"{M} (?:is|are) always {CALLED} (?:by|from|in) {S}",
        r"{M} (?:(?:is|are) {CALLED}|runs?) (?:on|by|for) (?:every|each)(?: {PATH})? {S}",
        r"{M} (?:is|are) (?:always {CALLED} when|{CALLED} (?:whenever|every time|each time)) {S} {RUNS}",
        r"(?:there is )?no {PATH} {S} (?:that )?(?:skips|bypasses|does not call|returns without calling) {M}",
    ),
    "exists": (
        r"{S} (?:both |all )?(?:exists?|(?:is|are) (?:defined|implemented|there|available|present|in place)"
        r"|(?:has|have) been (?:added|implemented))(?: (?:in|on) {K})?{PURPOSE}",
        r"(?:there (?:is|are)|we have) (?:an? (?:helper|method|function) for (?:this"
        r"|that)[,:] )?{S}{PURPOSE}",
        r"(?:we can )?(?:re-?use|use|call|build on|extend) {S}(?P<existing>)(?: (?:for|to|instead)\b[^§]*)?",
        r"{K} (?:has|have|defines|provides|implements|exports|offers|inherits|exposes|comes with)"
        r" {S}{PURPOSE}",
    ),
    "absent": (
        r"{S} (?:(?:does|do) not exist|no longer exists?|(?:has )?never existed|(?:is|are) "
        r"(?:not|no longer) (?:defined|implemented|there|present|available(?= ?$))"
        r"|(?:is|are) (?:gone|absent|missing)|(?:was|were|has been|have been) (?:removed|deleted)"
        r"|(?:has|have) not been (?:added|implemented|written|defined))(?: (?:in|on|from) {K})?",
        r"(?:(?:there (?:is|are)|we have) no(?: such(?: thing| method| function)? as)?|there is not"
        r"|we do not have|we lack) {S}",
        r"(?:no|neither|nothing (?:called|named)) {S} exists?(?: (?:in|on) {K})?",
        r"{K} (?:(?:has|have|defines|offers|provides) no|has neither|lacks|is missing"
        r"|(?:does not|no longer) (?:have|has|defines?|provides?|implements?|exports?|offers?)) {S}",
    ),
}
#: Every wording of a kind has one of these.
_CUES: dict[Kind, str] = {
    "never-escapes": r"no|never|only|cop[yi]|encaps|stay|remain|unreach|inacc|imposs|keeps",
    "only-called-from": r"call|invok|reach|place|location|method|function",
    "only-referenced-in": r"only|sole|exclusive|just|alone|no|never"
    r"|confined|local|private|all|every|one|single",
    "always-calls": r"always|every|each|all|any|uncond|invar|without|never|no |guaranteed|certain|sure",
    "exists": r"",
    "absent": r"",
}
#: A count is stated even by a sentence that goes on to ask for something: "update all 8 call sites of `x`".
_COUNT_IN_PASSING = (
    r"\b(?:all(?: of)?(?: the)?|the|each of the|(?=both)) ?{N} (?:existing |current )?"
    r"(?P<unit>call[ -]?sites|callers|calls) (?:of|to|for) (?P<subject>§\d+§)"
    r"(?! (?:in|inside|within|from|outside|under|that|which|with|where)\b)",
    r"\b(?:all(?: of)?(?: the)?|the) {N} (?P<unit>places|methods|functions) {CALLING} (?P<subject>§\d+§)"
    r"(?! (?:in|inside|within|from|outside|under|with|without|when)\b)",
    r"\ball {N} (?P<subject>§\d+§) (?P<unit>call[ -]?sites"
    r"|callers)(?! (?:in|inside|within|from|that|which)\b)",
    r"\ball {N} (?:of its )(?P<unit>call[ -]?sites|callers)(?P<implied>)(?! "
    r"(?:in|inside|within|from|that|which)\b)",
)


class Reading(NamedTuple):
    kind: Kind
    #: What filled each named piece of the wording.
    parts: dict[str, str]


@cache
def _pattern(wording: str) -> re.Pattern[str]:
    return re.compile(_spelt_out(wording), re.IGNORECASE)


def _spelt_out(wording: str) -> str:
    return re.sub(r"\{([A-Z_]+)\}", lambda match: _spelt_out(_PIECES[match[1]]), wording)


@lru_cache(maxsize=4096)
def read(clause: str) -> Reading | None:
    for kind, wordings in _WORDINGS.items():
        # To compile every wording takes longer than to check most claims.
        for wording in wordings if re.search(_CUES[kind], clause, re.IGNORECASE) else ():
            if match := _pattern(wording).fullmatch(clause):
                return Reading(kind, _filled(match))
    return None


def read_count(clause: str) -> Reading | None:
    match = next(filter(None, (_pattern(wording).search(clause) for wording in _COUNT_IN_PASSING)), None)
    return Reading("only-called-from", _filled(match) | {"counted": match[0]}) if match else None


def _filled(match: re.Match[str]) -> dict[str, str]:
    return {name: text for name, text in match.groupdict().items() if text is not None}


def number(word: str) -> int:
    word = word.lower()
    if word in NUMBERS:
        return NUMBERS.index(word)
    return int(word) if word.isdigit() else {"both": 2, "a dozen": 12}.get(word, 1)
