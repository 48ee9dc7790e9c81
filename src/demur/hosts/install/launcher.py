"""How a hook or a client can start this demur, when no environment is activated."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from demur.change.checkouts import main_checkout

#: A linked work tree seldom has an environment, so the main checkout's comes next, and then `PATH`.
_SEARCH = (
    'for top in "$({git} --show-toplevel)" "$({git} --path-format=absolute --git-common-dir)/.."; '
    'do test -x "$top"/{path} && exec "$top"/{path} "$@"; done; exec demur "$@"'
)


@dataclass(frozen=True)
class Launcher:
    words: tuple[str, ...]
    #: The checkout that holds the first word, which is then a path from its top.
    checkout: Path | None = None

    def argv(self, project: str = "") -> list[str]:
        """`project` is shell text for a folder of the project, where it may not be the current one."""
        if self.checkout is None:
            return list(self.words)
        git = f'git -C "{project}" rev-parse' if project else "git rev-parse"
        return ["sh", "-c", _SEARCH.format(git=git, path=shlex.quote(self.words[0])), "demur"]

    def command(self, project: str = "") -> str:
        return shlex.join(self.argv(project))

    def anchored(self) -> Launcher:
        return Launcher((str(self.checkout / self.words[0]),)) if self.checkout else self


def find_launcher(root: Path) -> Launcher:
    script = Path(sys.executable).with_name("demur")
    if not script.is_file():
        # -P keeps the project's own modules from standing in for demur's.
        return Launcher((sys.executable, "-P", "-m", "demur"))
    for checkout in (root, main_checkout(root)):
        if checkout and script.is_relative_to(checkout):
            return Launcher((str(script.relative_to(checkout)),), checkout)
    on_path = shutil.which("demur")
    is_activated = sys.prefix in (os.environ.get("VIRTUAL_ENV"), os.environ.get("CONDA_PREFIX"))
    return Launcher(
        ("demur",) if on_path and script.samefile(on_path) and not is_activated else (str(script),)
    )


def launcher_for(program: str, root: Path) -> Launcher:
    """For the path that an earlier `init` wrote. One from the top of the work tree needs the search."""
    is_in_project = (
        Path(program).name == "demur" and "/" in program and not program.startswith(("/", "~", "$"))
    )
    return Launcher((program,), root if is_in_project else None)
