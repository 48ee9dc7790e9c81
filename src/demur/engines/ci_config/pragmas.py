"""Comments that tell a linter, type checker or coverage tool to look away."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from demur.model.names import defined_as
from demur.syntax.module import Module

Reach = Literal["line", "block", "file"]


class Pragma(NamedTuple):
    #: What it silences: "lint", "type", "coverage" or "security".
    purpose: str
    reach: Reach
    #: Empty for all of them.
    codes: frozenset[str]
    line: int
    text: str
    #: The tool whose codes these are. Another tool spells the same problem differently.
    dialect: str
    #: The words of its comment that are no pragma.
    remark: str = ""


_CODES = r"(?P<codes>[\w@/.-]+(?:\s*,\s*[\w@/.-]+)*)"
_RULE_CODES = r"(?P<codes>[A-Z]+\d+(?:[,\s]+[A-Z]+\d+)*)"
_BRACKETED = r"(?:\s*\[(?P<codes>[^\]]*)\])?"
_Form = tuple[str, str, Reach, str]
#: Dialect, purpose, reach, and what follows a `#`.
_PYTHON: tuple[_Form, ...] = (
    ("noqa", "lint", "file", rf"(?:ruff|flake8)\s*:\s*(?i:noqa)\b(?::\s*{_RULE_CODES})?"),
    ("noqa", "lint", "line", rf"(?i:noqa)\b(?::\s*{_RULE_CODES})?"),
    ("noqa", "lint", "block", rf"ruff\s*:\s*disable\b{_BRACKETED}"),
    ("noqa", "lint", "line", rf"ruff\s*:\s*ignore\b{_BRACKETED}"),
    ("pylint", "lint", "file", r"pylint\s*:\s*(?:skip-file|disable-all)"),
    ("pylint", "lint", "line", rf"pylint\s*:\s*disable-next\s*=\s*{_CODES}"),
    ("pylint", "lint", "block", rf"pylint\s*:\s*disable\s*=\s*{_CODES}"),
    ("mypy", "type", "line", rf"type:\s*ignore\b{_BRACKETED}"),
    ("mypy", "type", "file", r"mypy:.*\bignore[-_]errors(?!\s*=\s*[Ff]alse)"),
    ("mypy", "type", "file", rf"mypy:.*\bdisable[-_]error[-_]code\s*=\s*[\"']?{_CODES}"),
    ("mypy", "type", "file", r"mypy:\s*(?P<codes>(?:allow|no-(?:check|warn|strict|disallow))[\w-]+)"),
    ("pyright", "type", "line", rf"pyright:\s*ignore\b{_BRACKETED}"),
    ("pyright", "type", "file", r"pyright:.*?(?P<codes>basic|report\w+(?=\s*=\s*(?:false|none|warning)))"),
    ("ty", "type", "line", rf"(?:ty|pyrefly):\s*ignore\b{_BRACKETED}"),
    ("pyre", "type", "line", rf"pyre-(?:ignore|fixme)\b{_BRACKETED}"),
    ("pytype", "type", "line", rf"pytype:\s*disable\s*=\s*{_CODES}"),
    ("coverage", "coverage", "line", r"(?i:pragma[:\s]?\s*no\s*(?:cover|branch))\b"),
    ("bandit", "security", "line", rf"nosec\b:?\s*{_RULE_CODES}?"),
    ("semgrep", "security", "line", rf"nosemgrep\b(?::\s*{_CODES})?"),
    ("sonar", "lint", "line", r"NOSONAR\b"),
)
#: And what begins a comment.
_TYPESCRIPT: tuple[_Form, ...] = (
    ("tsc", "type", "file", r"@ts-nocheck\b"),
    ("tsc", "type", "line", r"@ts-(?:ignore|expect-error)\b"),
    ("eslint", "lint", "line", rf"(?:es|ox)lint-disable-(?:next-)?line\b(?:\s+(?!--){_CODES})?"),
    ("eslint", "lint", "block", rf"(?:es|ox)lint-disable(?![\w-])(?:\s+(?!--){_CODES})?"),
    ("eslint", "lint", "file", r"eslint\s.*?(?P<codes>[\w@/-]+)[\"']?\s*:\s*\[?\s*[\"']?(?:off|0)\b"),
    ("biome", "lint", "file", rf"biome-ignore-all\s+(?=lint){_CODES}"),
    ("biome", "lint", "block", rf"biome-ignore-start\s+(?=lint){_CODES}"),
    ("biome", "lint", "line", rf"biome-ignore\s+(?=lint){_CODES}"),
    ("deno", "lint", "file", r"deno-lint-ignore-file\b"),
    ("deno", "lint", "line", rf"deno-lint-ignore\b\s*{_CODES}?"),
    ("tslint", "lint", "line", rf"tslint:disable-(?:next-)?line\b(?::\s*{_CODES})?"),
    ("tslint", "lint", "block", rf"tslint:disable\b(?::\s*{_CODES})?"),
    ("coverage", "coverage", "file", r"(?:istanbul|[cv]8)\s+ignore\s+file\b"),
    ("coverage", "coverage", "block", r"(?:istanbul|[cv]8)\s+ignore\s+start\b|node:coverage\s+disable"),
    ("coverage", "coverage", "line", r"(?:istanbul|[cv]8|node:coverage)\s+ignore\s+(?:next|if|else)\b"),
    ("flow", "type", "line", r"\$Flow(?:FixMe|Ignore)\b"),
    ("semgrep", "security", "line", rf"nosemgrep\b(?::\s*{_CODES})?"),
    ("sonar", "lint", "line", r"NOSONAR\b"),
)
_HINTS = (
    "noqa ignore disable pragma nosec nosem nosonar mypy: pyright: pylint pyre- @ts- eslint $flow".split()
)


def _has_hint(text: str) -> bool:
    lowered = text.lower()
    return any(hint in lowered for hint in _HINTS)


def pragmas_in(module: Module) -> Iterator[Pragma]:
    for name in ("function", "class") if "no_type_check" in module.text else ():
        for decorator in (each for node in module.nodes(name) for each in node.decorators):
            if defined_as(decorator) == "no_type_check":
                yield Pragma("type", "line", frozenset(), decorator.line, "@no_type_check", "mypy")
    if not _has_hint(module.text):  # finding the comments costs more than this
        return
    is_python = module.language == "python"
    for comment in module.comments:
        if not _has_hint(comment.text):
            continue
        parts = comment.text.split("#") if is_python else [comment.text.removesuffix("*/").lstrip("/*")]
        for part in parts:
            text = " ".join(part.split())
            for dialect, purpose, reach, pattern in _PYTHON if is_python else _TYPESCRIPT:
                if found := re.match(pattern, text):
                    codes = frozenset(re.findall(r"[^\s,]+", found.groupdict().get("codes") or "")) - {"all"}
                    codes = codes - {"unused-ignore"} or codes  # it hides only that the others are needless
                    reach = _true_reach(module, comment.line, dialect, reach)
                    remark = " ".join([text[found.end() :], *(p for p in parts if not _has_hint(p))])
                    yield Pragma(purpose, reach, codes, comment.line, found[0].strip(), dialect, remark)
                    break


def _true_reach(module: Module, line: int, dialect: str, reach: Reach) -> Reach:
    stands_alone = module.lines[line - 1].lstrip().startswith("#")
    if dialect == "pylint" and reach == "block" and not stands_alone:
        return "line"
    is_before_code = all(node.line > line for node in module.root.children[:1])
    return "file" if dialect == "mypy" and stands_alone and is_before_code else reach
