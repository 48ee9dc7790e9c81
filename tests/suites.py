"""A small project in both languages, and a quick way to put one rule to a change of it."""

import textwrap

from demur.change.model import Change
from demur.change.tree import tree_of
from demur.core.settings import Settings
from demur.gate.context import Context
from demur.gate.rules import all_rules

PY, TS = "tests/test_shop.py", "src/shop.test.ts"
SOURCE = {
    "shop.py": """
        CAP = 80
        class Refused(ValueError): ...
        def fine(minutes):
            return min(minutes * 2, CAP)
        def bill(minutes):
            return {"due": fine(minutes), "paid": 0}
        def admit(age):
            if age < 18:
                raise Refused("too young")
        class Cart:
            def add(self, price): self.price = price
            def total(self): return self.price
        """,
    "src/shop.ts": "export function fine(m: number) { return Math.min(m * 2, 80); }\nexport function bill(m: number) { return { due: fine(m) }; }\n",
    "src/db.ts": "export function load() { return 1; }\n",
}
PY_HEADER = "import contextlib, os, sys, tempfile, unittest\nfrom pathlib import Path\nfrom unittest.mock import ANY, Mock, patch\nimport pytest\nimport shop\nfrom shop import Cart, Refused, admit, bill, fine\n"
TS_HEADER = 'import assert from "node:assert";\nimport fs from "node:fs";\nimport { describe, expect, it, vi } from "vitest";\nimport * as shop from "./shop";\nimport { bill, fine } from "./shop";\n'


def python(code):
    return {PY: PY_HEADER + code + "\n"}


def script(code):
    return {TS: TS_HEADER + code + "\n"}


def in_python(body, title="test_fine"):
    return python(f"def {title}():\n" + textwrap.indent(body, "    "))


def in_script(body, title="caps"):
    return script(f'it("{title}", async () => {{ {body} }});')


def findings(rule, base, head):
    """What the rule finds when `head` is laid over `base` and the project. Both trees are in memory."""
    old = {path: textwrap.dedent(text) for path, text in SOURCE.items()} | base
    new = {path: text for path, text in (old | head).items() if text is not None}
    context = Context(Change(tree_of(old), tree_of(new)), Settings(static=True), print)
    assert all(side.parsed for edit in context.edits.all for side in (edit.old, edit.new) if side)
    return list(all_rules()[rule].check(context))


def levels(rule, base, head):
    return [finding.severity or all_rules()[rule].level for finding in findings(rule, base, head)]
