"""Claims about projects that exist only in memory."""

import re
import textwrap

from demur.change.tree import tree_of
from demur.engines.claims.declared import from_tables
from demur.engines.claims.verify import verify, with_control
from demur.model.codebase import Codebase
from demur.model.project import Project


def codebase(files):
    return Codebase(
        Project(tree_of({path: textwrap.dedent(text).lstrip("\n") for path, text in files.items()}))
    )


def decide(files, kind, target, **details):
    code = codebase(files)
    for path in files:
        assert path.startswith("broken") or not code.module(path).problem, code.module(path).problem
    return with_control(
        code, verify(code, from_tables([{"kind": kind, "target": target, **details}], "test")[0])
    )


def files_of(text, first):
    """A line such as `# other.py` starts another file."""
    main, *rest = re.split(r"# (\w+\.py)\n", textwrap.dedent(text).lstrip("\n"))
    return {first: main, **dict(zip(rest[::2], rest[1::2], strict=True))}
