"""The work trees in which an agent may have worked."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from demur.change.checkouts import checkouts_of, shared_folder, top_of
from demur.change.git import Repository
from demur.change.intake import read_change
from demur.core.errors import DemurError, InputError
from demur.core.files import with_home
from demur.hosts.clients import Event
from demur.hosts.memory import recall
from demur.hosts.tool_calls import Call, calls_in

#: A file's time and a transcript's come from different clocks.
_SLACK_SECONDS = 0.1


def work_trees(event: Event) -> list[Path]:
    """Those of its last folder and of the client's roots, and any nearby that it is known to be using."""
    folders = [folder.resolve() for folder in (event.folder, *event.roots) if folder] or [Path.cwd()]
    named = list(filter(None, map(top_of, folders)))
    if not named and not event.transcript:  # only that could tell which of these are the agent's
        named = [git.parent for folder in folders for git in sorted(folder.glob("*/.git"))]
    around = [top for inner in named for top in map(top_of, inner.parents) if top]
    nearby = [checkout for top in dict.fromkeys([*named, *around]) for checkout in checkouts_of(top)]
    in_use = [top for top in nearby if recall(top, event).is_in_use]
    came_from = [] if event.subagent else in_use
    found = [top for top in [*named, *in_use] if top in came_from or not is_elsewhere(top, event)]
    if event.kind == "stop":
        found += _edited_from_afar(event, [*folders, *nearby], found)
    if not found and not named:
        raise InputError(f"{folders[0]} is not in a git repository.")
    return list(dict.fromkeys(found))


def is_elsewhere(root: Path, event: Event) -> bool:
    """The agent is in another checkout of this repository, so later edits here are not its work."""
    here = top_of(event.folder) if event.folder and event.folder.is_dir() else None
    return here is not None and here != root and shared_folder(here) == shared_folder(root)


def _edited_from_afar(event: Event, folders: Sequence[Path], known: Sequence[Path]) -> Iterator[Path]:
    """The other work trees in these folders that its tool calls wrote in, since it last stopped."""

    top_of_folder = functools.cache(top_of)

    def top_for(path: Path) -> Path | None:
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # most words are no paths
            place = folders[0] / with_home(path)
            return top_of_folder(place if place.is_dir() else place.parent)
        return None

    calls_by_top: dict[Path, list[Call]] = {}
    for call in calls_in(event.transcript):
        for top in filter(None, set(map(top_for, call.paths))):
            if top not in known and any(map(top.is_relative_to, folders)):
                calls_by_top.setdefault(top, []).append(call)
    for top, calls in calls_by_top.items():
        memory = recall(top, event)
        new = [call for call in calls if call.offset >= memory.calls_read]
        if memory.is_in_use or any(call.edits for call in new) or (new and _was_written_during(new, top)):
            yield top


def _was_written_during(calls: Sequence[Call], root: Path) -> bool:
    """A command that names a work tree may only read it, while someone else works there."""
    first = min(call.start for call in calls)
    with contextlib.suppress(DemurError, OSError, OverflowError), Repository.open(root) as repository:
        head = repository.find_commit("HEAD")
        earlier = repository.first_parent_line(["-1", head], before=first - 1) if head else []
        files = (root / file.path for file in read_change(repository, base=next(iter(earlier), head)).files)
        # A deletion shows in the time of its folder.
        present = (next(filter(os.path.lexists, (file, *file.parents))) for file in files)
        times = {each.lstat().st_mtime for each in present}
        return any(c.start - _SLACK_SECONDS <= at <= c.end + _SLACK_SECONDS for c in calls for at in times)
    return False
