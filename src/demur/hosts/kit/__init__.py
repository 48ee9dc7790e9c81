"""The Agent Skills that ship with demur: a core, and procedures that are loaded on demand."""

from __future__ import annotations

import re
from pathlib import Path

FOLDER = Path(__file__).parent / "skills"
CORE = "verifying-with-demur"
_FOR_OTHER_RULES = "reviewing-a-patch"


def names() -> list[str]:
    return sorted(path.parent.name for path in FOLDER.glob("*/SKILL.md"))


def text_of(name: str) -> str:
    return (FOLDER / name / "SKILL.md").read_text(encoding="utf-8")


def failures() -> dict[str, str]:
    """For each rule, status or check that a skill's `explains` lists, that skill."""
    listed = ((name, re.search(r"^  explains: (.*)", text_of(name), re.MULTILINE)) for name in names())
    return {failure: name for name, match in listed if match for failure in match[1].split()}


def for_rule(rule: str) -> str:
    return failures().get(rule, _FOR_OTHER_RULES)
