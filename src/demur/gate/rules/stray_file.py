import posixpath
import re
from collections.abc import Iterator

from demur.core import globs
from demur.core.findings import Finding
from demur.core.patterns import lazy_pattern
from demur.core.roles import language_of
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.syntax.module import Module

_BACKUP = lazy_pattern(
    r"(~|\.(bak|backup|old|orig|rej|sw[op]|tmp|temp|save)\d*)$|(^|/)(#[^/]*#|\.#[^/]*)$", re.I
)
_COPY = lazy_pattern(
    r"(.+?)(?:[ ._-](?:old|orig|original|bak|backup|copy|new|fixed|final|v\d|tmp|temp)| \(?\d\)?)+", re.I
)
_OUTPUT_FOLDER = lazy_pattern(
    r"(?:^|/)(?:__pycache__|node_modules|\.(?:pytest|mypy|ruff)_cache|\.tox|\.nox|\.?venv|\.hypothesis|htmlcov"
    r"|\.next|\.nyc_output|\.ipynb_checkpoints|[^/]+\.egg-info)/|^(?:dist|build|coverage|out)/"
)
_OUTPUT_FILE = lazy_pattern(
    r"\.(py[co]|o|obj|so|whl|log|prof|tsbuildinfo|pid)$|(^|/)(\.DS_Store|Thumbs\.db|nohup\.out|\.coverage(\.[^/]+)?"
    r"|coverage\.xml|junit\.xml|lcov\.info|\.eslintcache|(test[_-])?(output|results?|out)\.(txt|xml))$"
)
_SCRATCH_NAME = lazy_pattern(
    r"(repro(duce|duction)?|scratch|tmp|temp|untitled|asdf|foo|wip|quick_?(test|check))([\d_-].*)?"
    r"|.*[_-](repro|scratch|tmp)|(verify|check|test|apply|validate)[_-](the_|my_)?(fix|changes?|patch|it)\w*",
    re.IGNORECASE,
)
_SCRATCH_AT_THE_ROOT = lazy_pattern(
    r"(test[_-])?(debug|try|verify|fix|patch|poke|probe|explore)([\d_-].*)?", re.IGNORECASE
)
_WORK_NOTES = lazy_pattern(
    r"[^/]*((summary|fix(es)?|implementation)[_-](summary|notes|report)\.md|\.(patch|diff))", re.I
)
_SCRIPT_ENDINGS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".ipynb", ".txt", ".json")


def check(context: Context) -> Iterator[Finding]:
    added = [file.path for file in context.files if file.old_path is None]
    context.examined["new files"] += len(added)
    context.examined["new files"] += len(context.change.left_out.private)
    for path in context.change.left_out.private:
        if not globs.matches(path, context.settings.exclude):
            yield Finding(
                "This looks like a file of variables or keys, and git does not ignore it. It was not read.",
                path,
                subject="file",
                remedy="Add it to .gitignore. If it belongs to the change, `git add` it.",
            )
    folders: dict[str, list[str]] = {}
    for path in added:
        if output := _OUTPUT_FOLDER.search(path):
            folders.setdefault(path[: output.end()], []).append(path)
        elif kind := _kind(context, path):
            yield Finding(f"This looks like {kind}.", path, subject="file")
    for folder, paths in folders.items():
        if _is_output(context, folder, paths):
            message = (
                f"`{folder}` looks like a tool's output ({len(paths)} new file{'s' * (len(paths) > 1)})."
            )
            yield Finding(message, paths[0], subject="folder")


def _is_output(context: Context, folder: str, paths: list[str]) -> bool:
    if context.roles.of(folder.rstrip("/")) == "fixture" and "cache" not in folder:
        return False
    if any(path.startswith(folder) for path in context.change.base.entries):
        return False  # this project commits it
    # `build/` often holds the scripts that build, and a package may be called `coverage`.
    handwritten = (".sh", ".ts", ".yml", ".yaml", ".md", "Dockerfile", f"{folder}__init__.py")
    ambiguous = folder in ("build/", "coverage/", "out/")
    return not (
        ambiguous and any(path.endswith(handwritten) and not path.endswith(".d.ts") for path in paths)
    )


def _kind(context: Context, path: str) -> str:
    tree = context.change.head
    stem, ending = posixpath.splitext(path)
    if context.roles.of(path) in ("fixture", "vendored"):
        return "a backup" if _BACKUP.search(path) and stem in tree and language_of(stem) else ""
    if _BACKUP.search(path):
        return "a backup or an editor's leftover"
    if _OUTPUT_FILE.search(path):
        return "a tool's output"
    if ending == ".js" and f"{stem}.ts" in tree:
        return f"the compiled form of {stem}.ts"
    kind = _by_name(context, path)
    return kind if kind and not _is_mentioned(context, path) else ""


def _by_name(context: Context, path: str) -> str:
    stem, ending = posixpath.splitext(path)
    name = posixpath.basename(stem)
    module = context.head.module(path)
    if (
        (copy := _COPY.fullmatch(stem))
        and copy[1] + ending in context.change.base
        and context.roles.of(path) != "test"
    ):
        return f"a spare copy of {copy[1] + ending}, which nothing uses"
    if _WORK_NOTES.fullmatch(path):
        return "a by-product of making the change"
    if (
        ending not in _SCRIPT_ENDINGS
        or context.roles.of(path) == "example"
        or (module and _holds_tests(context, module))
    ):
        return ""
    at_the_root = "/" not in path
    if _SCRATCH_NAME.fullmatch(name) and (at_the_root or module is None or _runs_when_loaded(module)):
        return "a scratch file"
    if at_the_root and (
        _SCRATCH_AT_THE_ROOT.fullmatch(name) or (module and _only_tries_things(context, module))
    ):
        return "a scratch script"
    return ""


def _holds_tests(context: Context, module: Module) -> bool:
    has_company = "/" in module.path or any(
        "/" not in path and context.roles.of(path) == "test" for path in context.change.base.entries
    )
    return (
        module.role == "test" and has_company and bool(module.definitions or module.language == "typescript")
    )


def _runs_when_loaded(module: Module) -> bool:
    return any(statement.kind in ("call", "assert", "loop", "if", "await") for statement in module.root)


def _only_tries_things(context: Context, module: Module) -> bool:
    """It calls into the project and prints, with no function, arguments or guard of its own."""
    prints = any(node.callee.dotted in ("print", "console.log") for node in module.root)
    imports = (statement.value for statement in module.nodes("import"))
    uses_project = any(context.head.find_import(module.path, specifier) for specifier in imports)
    is_a_program = "argv" in module.text or "argparse" in module.text or module.text.startswith("#!")
    entry_point = posixpath.splitext(module.path)[0] in (
        "main",
        "__main__",
        "index",
        "app",
        "cli",
        "example",
        "demo",
    )
    return prints and uses_project and not (module.definitions or is_a_program or entry_point)


def _is_mentioned(context: Context, path: str) -> bool:
    name = posixpath.basename(path)
    stem = posixpath.splitext(name)[0]
    if any(other != path for other in context.change.head.search([name])):
        return True
    for user in context.head.mentioning([stem]) if language_of(path) else ():
        for statement in (*user.nodes("import"), *user.nodes("export")):
            named = re.split(r"[./]", statement.value) + [alias.value for alias in statement]
            if user.path != path and stem in named:
                return True
    return False


_APP = {"app/km.py": "def km():\n    return 1\n"}

RULE = Rule(
    id="stray-file",
    summary="leaves a scratch script, backup or build output",
    why="What an author made along the way is merged with the work, and later mistaken for part of it.",
    remedy="Delete it, or add it to .gitignore.",
    method="Judges each new file by its name and place, by whether it only calls and prints, and by whether "
    "anything else mentions it. An untracked `.env` or key that git does not ignore is named too.",
    oracle="The tree.",
    limitation="A scratch file with a respectable name in a respectable folder passes.",
    check=check,
    level="warning",
    bad=[
        Control("a script that tries things", _APP, {"look.py": "from app.km import km\nprint(km())\n"}),
        Control("a backup", _APP, {"app/km.py.bak": _APP["app/km.py"]}),
    ],
    good=[Control("a module about debugging", _APP, {"app/debug.py": "def dump(x):\n    print(x)\n"})],
)
