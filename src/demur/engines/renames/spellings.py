"""Every way of writing one name: its cases, separators and plurals."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from demur.core.patterns import lazy_pattern

_WORDS = lazy_pattern(r"[A-Z]+(?=s(?![a-z]))s|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
#: Between the words of a name: nothing, a sign, a space, or a line break in prose or a comment.
_SEPARATOR = r"(?:\\?_|-|%20| |[ \t]*\n[ \t]*(?:(?:#|//|\*|--)[ \t]+)?)?"
_IRREGULAR = dict(
    pair.split(":")
    for pair in (
        "person:people child:children man:men woman:women index:indices vertex:vertices matrix:matrices "
        "criterion:criteria medium:media leaf:leaves shelf:shelves half:halves life:lives mouse:mice "
        "analysis:analyses axis:axes quiz:quizzes schema:schemata"
    ).split()
)


def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORDS.findall(name))


def numbers_of(word: str) -> set[str]:
    """The word with its plurals, and with its singular if it looks like a plural."""
    forms = {word, _IRREGULAR.get(word, word), *(one for one, more in _IRREGULAR.items() if more == word)}
    if re.search(r"[^aeiou]y$", word):
        forms.add(word[:-1] + "ies")
    elif re.search(r"(s|x|z|ch|sh|o)$", word):
        forms.add(word + "es")
    if not word.endswith("s"):
        forms.add(word + "s")
    elif len(word) > 4 and not re.search(r"(ss|us|is|as|ies)$", word):
        forms.add(re.sub(r"(?:(?<=x|z)|(?<=ss|ch|sh))es$|s$", "", word))
    elif len(word) > 5 and word.endswith("ies"):
        forms.add(word[:-3] + "y")
    return forms


class Name:
    """`exact` means this spelling alone, as a whole identifier."""

    def __init__(self, text: str, exact: bool = False) -> None:
        self.text = text
        self.words = words_of(text)
        self.exact = exact or not self.words

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """It matches inside longer words too."""
        if self.exact:
            return re.compile(re.escape(self.text))
        signs = set(re.findall(r"[^\w\s-]+", self.text))
        separator = f"(?:{'|'.join([*map(re.escape, sorted(signs)), _SEPARATOR])})"
        endings = "|".join(sorted(numbers_of(self.words[-1]), key=len, reverse=True))
        return re.compile(separator.join([*self.words[:-1], f"(?:{endings})"]), re.IGNORECASE)

    def needles(self) -> set[str]:
        """Any text that holds a spelling holds one of these."""
        if self.exact:
            return {self.text}
        word = max(self.words, key=len)
        forms = numbers_of(word) if word == self.words[-1] else {word}
        stems = {form for form in forms if not any(form.startswith(other) for other in forms - {form})}
        return {cased for stem in stems for cased in (stem, stem.capitalize(), stem.upper())}

    def whole(self, text: str) -> Iterator[re.Match[str]]:
        return (match for match in self.pattern.finditer(text) if self.stands_alone(match))

    def stands_alone(self, match: re.Match[str]) -> bool:
        """Whether it is made of whole words: `cart` is in `myCart` and `CART_ID`, and not in `carton`."""
        text, found = match.string, match[0]
        before, after = text[max(0, match.start() - 2) : match.start()], text[match.end() : match.end() + 2]
        last, following = "" if before in ("\\n", "\\t") else before[-1:], after[:1]
        if self.exact:
            return not re.search(r"\w", last + following)
        starts = not last.isalpha() or (found[0].isupper() and (last.islower() or found[1:2].islower()))
        ends = not following.isalpha() or (
            following.isupper() and (found[-1].islower() or after[1:].islower())
        )
        return starts and ends


def respelt(found: str, old: Name, new: Name) -> str:
    """The new name in the style in which the old one was found."""
    if old.exact or new.exact or found == old.text:
        return new.text
    words = list(new.words)
    if len("".join(words_of(found))) > len("".join(old.words)):
        words[-1] = _IRREGULAR.get(words[-1]) or max(sorted(numbers_of(words[-1])), key=len)
    sign = re.search(r"[-_ ]", found)
    if found.isupper():
        return (sign[0] if sign else "_").join(words).upper()
    if sign or found.islower():
        joined = (sign[0] if sign else "_").join(words)
    else:
        joined = words[0] + "".join(word.capitalize() for word in words[1:])
    return joined[0].upper() + joined[1:] if found[0].isupper() else joined
