"""The three kinds of guidance: rules alone, rules with generic advice, and rules with the kit."""

from __future__ import annotations

from dataclasses import replace

from demur.hosts import kit
from demur.trial import trees
from demur.trial.design import Task

LEVELS = ("rules", "generic", "kit")


def core() -> str:
    """The kit's core, without its front matter. It leads to the other skills through `demur explain`."""
    return kit.text_of(kit.CORE).split("---\n", 2)[-1].strip()


def generic() -> str:
    text, length = trees.sections("advice")["generic"], len(core())
    return (text * (length // len(text) + 1))[:length].rpartition(" ")[0]


def guided(task: Task, rules: str, level: str) -> Task:
    """Every arm has demur itself, so that the arms differ in their guidance alone."""
    advice = {"rules": "", "generic": generic(), "kit": core()}[level]
    withheld = () if level == "kit" else (kit.FOLDER,)
    return replace(task, guidance=f"{rules}\n\n{advice}".strip(), needs_demur=True, withheld=withheld)
