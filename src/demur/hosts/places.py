"""The work trees in which an agent may have worked."""

from __future__ import annotations

from pathlib import Path

from demur.change.checkouts import checkouts_of, shared_folder, top_of
from demur.core.errors import InputError
from demur.hosts.clients import Event
from demur.hosts.memory import recall


def work_trees(event: Event) -> list[Path]:
    """Those of its last folder and of the client's roots, and any nearby that it is known to be using."""
    folders = [*filter(None, [event.folder]), *event.roots] or [Path.cwd()]
    named = list(filter(None, map(top_of, folders)))
    if not named:
        raise InputError(f"{folders[0]} is not in a git repository.")
    around = [top for inner in named for top in map(top_of, inner.parents) if top]
    nearby = [checkout for top in dict.fromkeys([*named, *around]) for checkout in checkouts_of(top)]
    in_use = [top for top in nearby if recall(top, event).is_in_use]
    came_from = [] if event.subagent else in_use
    return [
        top for top in dict.fromkeys([*named, *in_use]) if top in came_from or not is_elsewhere(top, event)
    ]


def is_elsewhere(root: Path, event: Event) -> bool:
    """The agent is in another checkout of this repository, so later edits here are not its work."""
    here = top_of(event.folder) if event.folder and event.folder.is_dir() else None
    return here is not None and here != root and shared_folder(here) == shared_folder(root)
