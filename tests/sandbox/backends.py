"""Marks that run a test in each back end that this machine has."""

import sys

import pytest

NAMES = ("sandbox-exec",) if sys.platform == "darwin" else ("bubblewrap", "landlock")


def under(*names):
    return pytest.mark.parametrize("backend", names, indirect=True)


each_backend = under(*NAMES)
every_way = under(*NAMES, "none")
on_linux = under("bubblewrap", "landlock")
