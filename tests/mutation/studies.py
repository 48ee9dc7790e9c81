"""Mutants without running them, and projects whose pytest starts quickly."""

import textwrap

from demur.change.model import Change
from demur.change.tree import tree_of
from demur.engines.mutation.changed import changed_files
from demur.engines.mutation.operators import mutants_of
from demur.model.edits import Edits


def pytest_ini(*options):
    return {"pytest.ini": f"[pytest]\naddopts = --disable-plugin-autoload {' '.join(options)}\n"}


def changed(new, old=None, path="shop.py"):
    base, head = (tree_of({} if text is None else {path: textwrap.dedent(text)}) for text in (old, new))
    change = Change(base, head)
    return changed_files(Edits(change, change.files))


def mutants(new, old=None, path="shop.py"):
    return [mutant for file in changed(new, old, path) for mutant in mutants_of(file)]


def mutated(mutant):
    text = mutant.site.source.text
    return text[: mutant.start] + mutant.replacement + text[mutant.end :]


def line_of(mutant):
    """The mutant's own line, as it is written."""
    return mutant.site.source.module.lines[mutant.line - 1].strip()
