"""How to start one of demur's small programs, which use the standard library alone."""

from __future__ import annotations

import os
import sys
from pathlib import Path

import demur


def own_program(module: str) -> list[str]:
    """The command line that calls the module's `main`, whatever the folder and the environment hold."""
    home = str(Path(demur.__file__).parents[1])
    return [
        sys.executable,
        "-ISB",
        "-c",
        f"import sys; sys.path.append({home!a}); from {module} import main; main()",
    ]


def own_environment() -> dict[str, str]:
    """All that demur's interpreter needs in order to start."""
    return {name: value for name, value in os.environ.items() if name.endswith("LD_LIBRARY_PATH")}
