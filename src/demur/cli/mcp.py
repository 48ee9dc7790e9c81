"""`demur mcp`"""

from __future__ import annotations

import argparse
from pathlib import Path

from demur.cli import options
from demur.core.errors import require_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It speaks over standard input and output. The agent cannot change these options."
    parser.add_argument(
        "dir", nargs="?", type=Path, default=Path(), metavar="DIR", help="where the agent starts"
    )
    options.add_steering(parser)


def run(arguments: argparse.Namespace) -> int:
    require_extra("mcp", "mcp")
    from demur.hosts.mcp_server import server_for

    server_for(arguments.dir, options.request_of(arguments)).run("stdio")
    return 0
