"""What the probe is asked to watch in a run, and which tests it saw get there."""

from __future__ import annotations

import marshal
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from demur.sandbox.files import read_regular
from demur.sandbox.workspace import Workspace

#: In place of a test's id: at import, between tests, or under a runner that the probe does not enter.
NO_TEST = ""


@dataclass(frozen=True)
class Watch:
    #: What to compile in place of each Python file. `probe.marks` says how a text sets a slot.
    texts: Mapping[str, str]
    slots: int
    #: The slot to set when a file is opened other than for import.
    reads: Mapping[str, int] = field(default_factory=dict)


@dataclass
class Reach:
    #: For each slot that was set, the ids of the tests that set it.
    tests: dict[int, set[str]] = field(default_factory=dict)
    #: The slots that were set in a program that a test started.
    in_children: set[int] = field(default_factory=set)
    #: The commands that ran pytest.
    forkable: set[str] = field(default_factory=set)

    def record(self, test: str, own: Iterable[int], children: Iterable[int]) -> None:
        in_children = set(map(int, children))
        self.in_children |= in_children
        for slot in (*map(int, own), *in_children):
            self.tests.setdefault(slot, set()).add(test)

    @staticmethod
    def joined(parts: Iterable[Reach]) -> Reach:
        whole = Reach()
        for part in parts:
            whole.in_children |= part.in_children
            whole.forkable |= part.forkable
            for slot, tests in part.tests.items():
                whole.tests.setdefault(slot, set()).update(tests)
        return whole


class Watching:
    """The files through which one command is watched."""

    def __init__(self, watch: Watch, workspace: Workspace, tools: Path, name: str) -> None:
        self._size = watch.slots
        self._maps = [workspace.out / f"{name}.{owner}" for owner in ("runner", "children")]
        for path in self._maps:
            path.write_bytes(bytes(watch.slots))
        content = {
            "texts": {str(workspace.location / path): text for path, text in watch.texts.items()},
            "reads": {str(workspace.location / path): slot for path, slot in watch.reads.items()},
            "maps": list(map(str, self._maps)),
            "size": watch.slots,
            "probe": str(tools / "probe"),
        }
        self.file = tools / f"watch-{name}"
        self.file.write_bytes(marshal.dumps(content, 4))  # read without an import, by every Python 3

    def add_what_is_left(self, reach: Reach) -> None:
        contents = (read_regular(path, self._size) for path in self._maps)
        own, children = ([slot for slot, byte in enumerate(content) if byte] for content in contents)
        reach.record(NO_TEST, own, children)
