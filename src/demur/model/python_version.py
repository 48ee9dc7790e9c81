"""Which Python a project says that it needs."""

from contextlib import suppress
from pathlib import PurePosixPath

from demur.core.patterns import lazy_pattern
from demur.model.documents import Documents, Unreadable, table
from demur.model.project import Project

_LOWER_BOUND = lazy_pattern(r"(?:^|[>^~]=?|==)\s*(\d+)\.(\d+)")


def oldest_python(project: Project, path: str) -> tuple[int, int] | None:
    """Return the oldest version that the nearest `pyproject.toml` above a file allows, if one says."""
    documents = Documents(project, "head")
    for folder in PurePosixPath(path).parents:
        with suppress(Unreadable):
            data = documents.data(str(folder / "pyproject.toml"))
            poetry = table(data, "tool", "poetry", "dependencies").get("python")
            if bound := _LOWER_BOUND.search(str(table(data, "project").get("requires-python", poetry))):
                return int(bound[1]), int(bound[2])
    return None
