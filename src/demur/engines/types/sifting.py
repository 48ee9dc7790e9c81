"""Which of ty's errors are nearly always real, in a project that was not written to satisfy it."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

from demur.core.patterns import lazy_pattern
from demur.engines.references.absent_members import AbsentMembers
from demur.engines.references.dangling import is_guarded, is_probed
from demur.engines.references.missing_modules import MissingModules
from demur.engines.types import blind_spots
from demur.engines.types.affected import imported_words, with_imports
from demur.engines.types.diagnostics import Diagnostic, Fault, UnionCall
from demur.engines.types.shipped import CALLS, CRASHES, MEMBERS, MISMATCHES
from demur.model.bodies import inputs
from demur.model.codebase import Codebase, class_symbol
from demur.model.edits import Edits
from demur.model.members import is_stored
from demur.model.monorepo import ecosystem_of
from demur.model.project import Symbol
from demur.syntax.module import Module
from demur.syntax.node import EMPTY, Node

_SILENCED = lazy_pattern(r"#\s*(type: ?ignore|(pyright|pyrefly|ty): ?ignore|pylint: ?disable)")
_COROUTINE = lazy_pattern(r"(type|found|and) `CoroutineType\[[^`]*\]`")
_WANTS_A_COROUTINE = lazy_pattern(r"(?i)expected `[^`]*(Coroutine|Awaitable|Future|Task|Generator)")
_LACKS = lazy_pattern(r"(Object of type|Class|Module) `(.+)` has no (?:attribute|member) `(\w+)`")
_CLASS = lazy_pattern(r"(?:<class ')?(?:\w+\.)*(\w+)(?:\[.*\])?(?:'>)?(?: \| None| & ~\w+)*")
_LITERAL = lazy_pattern(r"Literal\[(b?\"|-?\d)[^`]*\]|LiteralString")
_PLAIN = r"`(str|bytes|int|float|None|(list|dict|set|tuple|Literal)\[[^`|]*\])`"
_IS_UNSURE = lazy_pattern(r"[|&@~]|`(object|Unknown|None)`")
#: Classes of the standard library that are seldom extended or given attributes.
_CLOSED = frozenset(
    """str bytes int float bool list dict set frozenset tuple range deque defaultdict Counter OrderedDict Path
    date datetime time timedelta timezone Decimal Fraction UUID Pattern Match CompletedProcess""".split()
)
_EXPECTED = ("AttributeError", "TypeError", "ImportError", "ModuleNotFoundError", "raises", "assertRaises")
_MOST_LIBRARY_BYTES = 50_000_000


class Sieve:
    """`is_standard` says whether an error remains with no package installed, on the oldest Python."""

    def __init__(
        self,
        edits: Edits,
        packages: Path | None,
        is_standard: Callable[[Diagnostic], bool],
        unions: Callable[[], list[UnionCall]],
    ) -> None:
        self._edits, self._head, self._code = edits, edits.head, Codebase(edits.head)
        self._modules = MissingModules(edits.head)
        self._added = {edit.path: edit.added_lines for edit in edits.all}
        self._is_standard, self._unions = is_standard, unions
        # What is installed may not be what the change asks for.
        is_stale = any(ecosystem_of(f.path) == "python" and f.path[-3:] != ".py" for f in edits.files)
        self._packages = None if is_stale or any("requirements" in f.path for f in edits.files) else packages
        self._library = cache(_text_of)

    def fault(self, error: Diagnostic) -> Fault | None:
        module = self._code.module(error.path)
        nodes = _nodes_at(module, error)
        if not nodes or is_guarded(nodes[-1], _EXPECTED):
            return None
        if any(map(_SILENCED.search, module.lines[error.line - 1 : nodes[0].end_line])):
            return None
        if _COROUTINE.search(error.message):
            return _coroutine(error, nodes[-1])
        operands = [*nodes, *(part for node in nodes for part in node if error.code in CRASHES)]
        if any(blind_spots.may_be_a_descriptor(self._code, module, each) for each in operands):
            return None
        is_mixed = error.code == "unsupported-operator" and blind_spots.is_chosen(nodes[-1])
        if is_mixed and any(blind_spots.has_several_types(module, each) for each in operands):
            return None
        if error.code in CALLS:
            return self._call(error, module, nodes)
        if error.code in MEMBERS:
            return self._member(error, module, nodes)
        if error.code == "import-not-found":
            return self._submodule(error, nodes[-1])
        return Fault(error, "ty", "warning") if self._is_mismatch(error, module) else None

    def _is_mismatch(self, error: Diagnostic, module: Module) -> bool:
        if module.role != "source":
            return False
        if error.code in CRASHES:
            # The method is there, and ty only disputes its annotations.
            return not (_IS_UNSURE.search(error.message) or "not correctly implement" in error.message)
        if error.code not in MISMATCHES or re.search(r"Unknown(`| \|)", error.message):
            return False
        if re.search(rf"Expected {_PLAIN}, found (?!`None){_PLAIN}", error.message):
            return True
        if error.message.startswith("Invalid argument to key"):
            return False  # a literal that is declared a TypedDict does as it did, whatever that now says
        around = {each.node.line for each in module.definitions if _holds(each.node, error.line)}
        edited = self._added.get(error.path, set())
        # An edit nearby, such as a new annotation, only shows ty what was there before.
        return error.line not in edited and not any(
            _holds(each.node, line)
            for each in module.definitions
            if each.node.kind == "function" and each.node.line in around
            for line in edited
        )

    def _call(self, error: Diagnostic, module: Module, nodes: list[Node]) -> Fault | None:
        calls = [node for node in nodes if node.kind == "call" and error.code == "missing-argument"]
        call = calls[0] if calls else nodes[0].enclosing("call")
        if call.enclosing("try").handlers.children and module.role != "source":
            return None
        if any(
            call.callee.dotted in inputs(around) for around in call.ancestors() if around.kind == "function"
        ):
            return None  # ty holds it to a `Callable` hint, and what is handed in may take more
        made = self._head.resolve(module, call.callee)
        if blind_spots.may_be_a_descriptor(self._code, module, call.callee.source):
            return None
        if blind_spots.is_held_to_a_hint(error, module, call, made):  # a hint names no parameters
            is_by_name = any(argument.kind == "keyword" for argument in call.arguments)
            return None if is_by_name or not made else Fault(error, "ty", "warning")
        if made and blind_spots.may_be_left_unbound(self._code, error, made):
            return None
        if "`object.__init__`" in error.message and not (made and made.node.kind == "class"):
            return None  # a value of `type[Base]` may be any subclass
        if made and made.node.kind == "class" and self._library_writes_init(made):
            is_seen = self._packages and "`object.__init__`" not in error.message
            return Fault(error, "ty", "warning") if is_seen else None
        if not (made or self._packages or self._is_standard(error)):
            return None
        if blind_spots.is_chosen(call) and blind_spots.fits_another_callee(error, call, self._unions()):
            # An old call fitted them all, so the one that it no longer fits may have been left behind.
            return None if error.line in self._added.get(error.path, ()) else Fault(error, "ty", "warning")
        return Fault(error, "ty", "absent")

    def _library_writes_init(self, made: Symbol) -> bool:
        lineage = self._head.mro(made)
        below = list(takewhile(lambda each: "__init__" not in self._head.own_members(each), lineage))
        if len(below) < len(lineage) and not any(each.node.decorators.children for each in below):
            return False
        return blind_spots.is_remade(self._code, made, below)

    def _member(self, error: Diagnostic, module: Module, nodes: list[Node]) -> Fault | None:
        match = _LACKS.match(error.message)
        if match is None:
            return None
        sort, owner, name = match.groups()
        node = next(
            (each for each in nodes if each.kind in ("attribute", "alias") and each.value == name), EMPTY
        )
        if not node or name.startswith("__") or is_stored(node) or is_probed(module, node):
            return None
        if sort == "Module":
            return self._export(error, node, owner, name)
        is_spelt = AbsentMembers(self._head, self._modules, with_tests=False).is_defined_anywhere
        if blind_spots.comes_from_a_callback(module, node.source) and is_spelt(name):
            return None  # the hint is behind what is handed in
        named = _CLASS.fullmatch(owner)
        if literal := _LITERAL.fullmatch(owner):
            owner = {'b"': "bytes", '"': "str", None: "str"}.get(literal[1], "int")
        elif named:
            owner = named[1]
        else:
            return None
        homes = () if owner in _CLOSED else self._code.modules_with(owner, r"^\s*class @", "python")
        classes = [class_symbol(m.path, n) for m in homes for n in m.nodes("class") if n.value == owner]
        with_tests = self._edits.roles.belongs_to_tests(error.path)
        absent = AbsentMembers(self._head, self._modules, with_tests=with_tests)
        is_absent = (
            self._own_lacks(absent, classes, name)
            if classes
            else self._library_lacks(absent, error, owner, name)
        )
        if is_absent is None:
            return None
        return Fault(error, "ty", "absent" if is_absent else "warning", "member", name, owner)

    def _own_lacks(self, absent: AbsentMembers, classes: list[Symbol], name: str) -> bool | None:
        """True if it surely lacks the member, False if it probably does, and None if ty is likely wrong."""
        owner = classes[0]
        if any(absent.is_set_from_outside(each, name) for each in classes):
            return None
        heirs = [heir for each in classes for heir in absent.heirs(each)]
        if any(self._code.member(heir, name) for heir in heirs):
            return None
        is_new = not absent.is_defined_anywhere(name)
        if all(absent.class_lacks(each, name, None) for each in (*classes, *heirs)):
            return is_new or not heirs
        bases = {home.expand(base) for home, base in self._code.foreign_bases(owner)}
        if bases == {"pydantic.BaseModel"}:
            texts = (self._code.module(each.path).text for each in self._head.mro(owner))
            return None if any(re.search(r"extra\b.{1,12}allow", text) for text in texts) else is_new
        return None

    def _library_lacks(self, absent: AbsentMembers, error: Diagnostic, owner: str, name: str) -> bool | None:
        if name.startswith("_") or owner in ("object", "None", "type"):
            return None
        is_defined = absent.is_defined_anywhere(name)
        if self._is_standard(error):
            if owner in _CLOSED:
                return not is_defined
            # An object of a subclass may have it, and then the standard library or the old code spells it.
            return None if is_defined or self._is_known(name, Path(re.__file__).parents[1]) else False
        if is_defined or not self._packages:
            return None
        sources = with_imports(self._head.tree, [error.path]).values()
        tops = (self._packages / word.decode() for source in sources for word in imported_words(source))
        return None if self._is_known(name, *filter(Path.is_dir, set(tops))) else True

    def _is_known(self, name: str, *libraries: Path) -> bool:
        """Whether the old code already reads a member of this name, or one of these folders spells it."""
        if Codebase(self._edits.base).paths_with(name, r"\.@", "python"):
            return True
        word = re.compile(rf"{re.escape(name)}\b".encode())
        return any((text := self._library(top)) is None or word.search(text) for top in libraries)

    def _export(self, error: Diagnostic, node: Node, owner: str, name: str) -> Fault | None:
        """The model speaks for the project's own modules."""
        top = owner.partition(".")[0]
        is_chosen = node.kind == "alias" and node.enclosing("if", "try")
        if is_chosen or name.startswith("_") or top in ("sys", "builtins"):
            return None
        if self._head.find_import(error.path, top) or self._is_assigned(name):
            return None
        if top in sys.stdlib_module_names:
            return Fault(error, "ty", "absent", "export", name, owner) if self._is_standard(error) else None
        if not self._packages or Codebase(self._edits.base).paths_with(name, rf"{top}\b.*\b@", "python"):
            return None
        text = self._library(self._packages / top)
        if text is None:
            return None
        is_spelt = re.search(rf"\b{re.escape(name)}\b".encode(), text)
        return Fault(error, "ty", "warning" if is_spelt else "absent", "export", name, owner)

    def _is_assigned(self, name: str) -> bool:
        paths = self._code.paths_with(name, r"\.@\s*=(?!=)", "python")
        return not all(map(self._edits.roles.belongs_to_tests, paths))

    def _submodule(self, error: Diagnostic, node: Node) -> Fault | None:
        """A module that the standard library or an installed package does not hold."""
        name = error.message.split("`")[1]
        top, *inner = name.split(".")
        if not (top and inner) or node.enclosing("if", "try") or self._head.find_import(error.path, top):
            return None
        if top in sys.stdlib_module_names:
            is_absent = self._is_standard(error) and not _has_file(
                Path(re.__file__).parents[1], [top, *inner]
            )
            is_absent = is_absent and top not in ("test", "idlelib", "turtledemo") and "._" not in name
        elif self._packages and (self._packages / top / "__init__.py").is_file():
            text = self._library(self._packages / top)
            is_plain = text is not None and not re.search(
                rb"sys\.modules\[.*\] =|meta_path|extend_path", text
            )
            is_absent = is_plain and not _has_file(self._packages, [top, *inner])
        else:
            return None
        return Fault(error, "ty", "absent", "module", name, top) if is_absent else None


def _coroutine(error: Diagnostic, node: Node) -> Fault | None:
    if _WANTS_A_COROUTINE.search(error.message) or re.search(r"attribute `(_|cr_)", error.message):
        return None
    # Outside a coroutine, the fault is more likely in the annotation.
    is_doubtful = error.code.startswith("invalid-") and "async" not in node.enclosing("function").flags
    return Fault(error, "ty", "warning" if is_doubtful else "error")


def _holds(node: Node, line: int) -> bool:
    return node.line <= line <= node.end_line


def _nodes_at(module: Module, error: Diagnostic) -> list[Node]:
    """Return those that start where the error does, outermost first, or else the statement's."""
    line = "".join(module.lines[error.line - 1 : error.line])
    start = error.line, len(line[: error.column - 1].encode(errors="replace"))
    around, inner = list[Node](), [module.root]
    while inner:
        around += (node for node in inner if node.kind not in ("block", "module"))
        below = (child for node in inner for child in node if child)
        inner = [
            n for n in below if n.kind == "block" or (n.line, n.column) <= start < (n.end_line, n.end_column)
        ]
    return [node for node in around if (node.line, node.column) == start] or around[-1:]


def _has_file(top: Path, parts: list[str]) -> bool:
    """A module that is no package may put anything below itself."""
    for part in parts:
        if not (top / part).is_dir():
            return any(top.glob(f"{part}.*"))
        top /= part
    return True


def _text_of(library: Path) -> bytes | None:
    """Return all the code of a package, compiled or not. None if there is none, or too much to search."""
    files = list(_files_of(library)) if library.is_dir() else list(library.parent.glob(f"{library.name}.*"))
    if not files or sum(file.stat().st_size for file in files) > _MOST_LIBRARY_BYTES:
        return None
    return b"\n".join(file.read_bytes() for file in files)


def _files_of(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if entry.suffix in (".py", ".pyi", ".so") and entry.is_file():
            yield entry
        elif entry.name.isidentifier() and entry.name not in ("test", "tests", "__pycache__"):
            yield from _files_of(entry) if entry.is_dir() and not entry.is_symlink() else ()
