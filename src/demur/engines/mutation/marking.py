"""A file's text with marks, which show that a site ran, and with mutants."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from demur.engines.mutation.mutant import Mutant
from demur.engines.mutation.sites import Site
from demur.engines.mutation.source import Source
from demur.sandbox.guest.probe.marks import PLACEHOLDER

#: Appends the number of a site, and the test file where the runner names one. It needs no import.
_SCRIPT_HELPER = """
function __demur(slot) {
  const world = globalThis, node = world.process || process;
  let file = "";
  try { file = (world.__vitest_worker__ || {}).filepath || world.expect.getState().testPath; } catch (_) {}
  const line = slot + " " + (file || node.argv[1] || "") + "\\n", seen = __demur.seen || (__demur.seen = {});
  if (seen[line]) return;
  seen[line] = true;
  (node.getBuiltinModule ? node.getBuiltinModule("fs") : require("fs")).appendFileSync(LOG, line);
}
"""
SCRIPT_LOG = "log"


def wrapping(site: Site, mark: str) -> tuple[str, str]:
    """Return the text to put before and after a site to mark it. In Python, `mark` must be false."""
    if site.source.is_python:
        return (f"{mark}; ", "") if site.form == "before" else (f"({mark} or (", "))")
    return {
        "before": (f"{mark}; " if site.start < len(site.source.text) else f"\n;{mark};", ""),
        "around": (f"({mark}, ", ")"),
        "comma": (f"{mark}, ", ""),
        "braces": (f"{{ {mark}; ", " }"),
    }[site.form]


def rewritten(
    source: Source,
    marks: Mapping[Site, str],
    mutants: Iterable[Mutant] = (),
    span: tuple[int, int] | None = None,
) -> str:
    """Return the text, or a span of it, with marks and mutants. No mutant may replace another's site."""
    # (offset, turn at that offset, nesting, end, text)
    edits = [(mutant.start, 2, 0, mutant.end, mutant.replacement) for mutant in mutants]
    for site, mark in marks.items():
        before, after = wrapping(site, mark)
        edits.append((site.start, 1, site.start - site.end, site.start, before))
        if after:
            edits.append((site.end, 0, site.end - site.start, site.end, after))
    at, end = span or (0, len(source.text))
    pieces: list[str] = []
    for start, _, _, stop, text in sorted(edits):
        pieces += (source.text[at:start], text)
        at = stop
    return "".join(pieces) + source.text[at:end]


def for_the_probe(source: Source, slots: Mapping[Site, int]) -> str:
    shared = repr(PLACEHOLDER)
    marks = {
        site: f"{shared}[{slot}] = 1"
        if site.form == "before"
        else f"not {shared}[{slot}] and {shared}.__setitem__({slot}, 1)"
        for site, slot in slots.items()
    }
    return rewritten(source, marks)


def for_the_disk(
    source: Source, slots: Mapping[Site, int], folder: Path, mutants: Iterable[Mutant] = ()
) -> str:
    """A text that needs no probe: it leaves its marks in `folder`."""
    if source.is_python:
        return rewritten(source, {site: _touch(folder, slot) for site, slot in slots.items()}, mutants)
    text = rewritten(source, {site: f"__demur({slot})" for site, slot in slots.items()}, mutants)
    shebang = text[: text.find("\n") + 1] if text.startswith("#!") else ""
    # A type checker that rejects a mutant is not a test that notices it.
    helper = _SCRIPT_HELPER.replace("LOG", json.dumps(str(folder / SCRIPT_LOG)))
    return f"{shebang}// @ts-nocheck\n{text[len(shebang) :]}\n{helper}"


def _touch(folder: Path, slot: int) -> str:
    """Return a Python expression that creates a mark's file once, through a module that tests do not mock."""
    posix, name = "__import__('posix')", f"__demur_{slot}__"
    create = f"{posix}.close({posix}.open({str(folder / str(slot))!a}, {os.O_CREAT | os.O_WRONLY}, 384))"
    return f"({name!r} not in globals() and globals().update({name}={create}))"
