"""Path patterns, as the settings of test runners and linters take them."""

from __future__ import annotations

import fnmatch
import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Literal

from demur.core import globs
from demur.core.patterns import lazy_pattern

Syntax = Literal["glob", "regex"]
#: A repetition inside a repetition, which can take exponential time.
_RUNAWAY = lazy_pattern(r"\((?:[^()]*[+*}]|[^()]*\|[^()]*)\)[+*{]")
_EXTGLOB = lazy_pattern(r"([?@+])\(([^()]*)\)")


def matching(paths: Sequence[str], patterns: Iterable[str], syntax: Syntax = "glob") -> set[str]:
    """The paths that the patterns name, on the most generous reading that any tool gives them."""
    found: set[str] = set()
    for pattern in patterns:
        if syntax == "regex":
            found |= _matching_regex(paths, pattern.replace("<rootDir>", ""))
        elif pattern.startswith("!"):
            found -= _matching_glob(paths, pattern[1:])
        else:
            found |= _matching_glob(paths, pattern)
    return found


def _matching_glob(paths: Sequence[str], pattern: str) -> set[str]:
    pattern = pattern.removeprefix("<rootDir>/").removeprefix("${configDir}/").partition("::")[0]
    if not pattern or pattern.count("*") > 8:
        return set()
    pattern = _EXTGLOB.sub(lambda m: "{" + m[2].replace("|", ",") + "," * (m[1] == "?") + "}", pattern)
    pattern = posixpath.normpath(re.sub(r"\{([^{},]*)\}", r"\1", pattern))
    forms = [pattern, "**/" + pattern] if "/" not in pattern and pattern != "." else [pattern]
    loose = re.compile(fnmatch.translate(pattern))
    return {
        path for path in paths if globs.matches(path, forms) or loose.match(path) or loose.match("/" + path)
    }


def _matching_regex(paths: Sequence[str], pattern: str) -> set[str]:
    import warnings

    if _RUNAWAY.search(pattern):
        return set(paths)
    try:
        with warnings.catch_warnings(action="ignore"):
            compiled = re.compile(pattern.strip())
    except (re.error, OverflowError, RecursionError):
        return set()
    return {path for path in paths if pattern and (compiled.search(path) or compiled.search("/" + path))}
