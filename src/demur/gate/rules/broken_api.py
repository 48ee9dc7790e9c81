from collections.abc import Iterator
from dataclasses import replace

from demur.core.findings import Finding, Related
from demur.gate.context import Context
from demur.gate.rule import Control, Rule


def check(context: Context) -> Iterator[Finding]:
    context.examined["public names"] = 0
    is_listed = any(file.path.endswith("package.json") for file in context.files)
    if not (is_listed or any(edit.old for edit in context.edits.of("source"))):
        return
    from demur.engines.packages.announcements import Announcements  # a change to no old code never pays
    from demur.engines.packages.public_api import PublicApi

    api = PublicApi(context.edits)
    breaks = list(api.breaks())
    context.examined["public names"] = api.examined
    if not breaks:
        return
    said = Announcements(context.edits, (*context.asked.told, *(task.text for task in context.asked.tasks)))
    groups: dict[tuple[str, bool, bool], list[Finding]] = {}
    for found in breaks:
        name, what, path, line, is_gone, was_deprecated, is_remote = found
        is_said = was_deprecated or is_remote or said.cover(found.last_name, found.changed_word)
        # Much new code is a redesign, in which only docs that still offer the name show an oversight.
        is_said = is_said or (context.edits.is_large and not api.is_still_documented(found))
        finding = Finding(
            f"The public `{name}` {what}, so code that uses it breaks.",
            path,
            line,
            "base" if is_gone else "head",
            severity="note" if is_said else None,
            subject=name,
        )
        groups.setdefault((path, is_gone, is_said), []).append(finding)
    for first, *others in groups.values():
        related = tuple(Related(each.message, each.path or "", each.line, each.side) for each in others)
        yield replace(first, related=related, cause="unannounced break")


_BASE = {
    "pyproject.toml": '[build-system]\nrequires = []\n[project]\nname = "knots"\n',
    "knots.py": "def speed(miles, hours):\n    return miles / hours\n",
}

RULE = Rule(
    id="broken-api",
    summary="removes, renames or reorders something public in a published library, and does not say so",
    why="The project's own callers were mended with it, so its tests pass. Its users' callers were not.",
    remedy="Keep the old form working, or announce the break in the changelog.",
    method="Follows a package's entry points to each changed name, and compares exports, members and "
    "parameters on both sides.",
    oracle="The manifest, the resolved exports, and the release notes, the summary and the task for what is "
    "announced.",
    limitation="It does not compare the types of values. A name in an inner Python module counts only if "
    "`__all__` or the docs list it, or the package itself exports nothing. In a change of over 100 lines of "
    "source, a break is a note unless the docs still name what has gone. "
    "So is a name that is now marked `@internal`, and a "
    "Python option that shifts others after the fourth place. Scripts beside the package do not count.",
    check=check,
    level="warning",
    bad=[
        Control(
            "parameters swap", _BASE, {"knots.py": _BASE["knots.py"].replace("miles, hours", "hours, miles")}
        )
    ],
    good=[
        Control("an optional one", _BASE, {"knots.py": _BASE["knots.py"].replace("hours)", "hours, tide=0)")})
    ],
)
