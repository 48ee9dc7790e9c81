import json
import shutil
import sys
import textwrap
import venv
from pathlib import Path

import pytest

from demur.change.model import Change
from demur.change.tree import tree_of
from demur.core.settings import Settings
from demur.engines.references.broken_references import broken_references
from demur.engines.types import shipped
from demur.engines.types.mypy_cache import MypyCache
from demur.engines.types.survey import Survey
from demur.model.edits import Edits
from support import plain_python

pytestmark = pytest.mark.with_ty
NODE_MODULES = Path(__file__).parents[1] / "node/node_modules"


def edits_of(base, head):
    base, head = (
        {path: textwrap.dedent(text).lstrip() for path, text in side.items()} for side in (base, head)
    )
    change = Change(tree_of(base), tree_of(base | head))
    return change, Edits(change, change.files)


def said(base, head):
    """The level of the fault on each line that has one, by the line's text."""
    change, edits = edits_of(base, head)
    survey = Survey(change, Settings(no_cache=True), edits, None)
    assert survey.gaps == []
    return {edits.head.module(f.at.path).lines[f.at.line - 1].strip(): f.level for f in survey.faults}


def marked(*sides):
    """The lines that end in a comment with a level."""
    lines = (line.strip() for side in sides for text in side.values() for line in text.splitlines())
    return {line: line.split()[-1] for line in lines if line.endswith((" absent", " error", " warning"))}


LIBRARY = """
    from dataclasses import dataclass
    @dataclass
    class Crate:
        label: str
    class Depot:
        def find(self, label, default=None) -> Crate: ...
        async def count(self) -> int: ...
    class Bag:
        def __init__(self, **fields): self.__dict__.update(fields)
    class Shape: ...
    class Disc(Shape):
        radius = 1
    def with_session(f): return lambda *a: f(1, *a)
    @with_session
    def save(session, row): ...
    """


def test_what_ty_is_believed_about():
    head = {
        "use.py": """
            import asyncio, logging, os, sys
            import json.pointer  # absent
            from itertools import batched, chain
            from itertools import flatten  # absent
            from pathlib import Path
            from lib import *
            def a(depot: Depot): return depot.find("x").weight  # absent
            def b(depot: Depot): return depot.find("x", fallback=1)  # absent
            def c(): return Depot().find()  # absent
            def d(): return Crate("x", 2)  # absent
            def e(name: str): return name.trim()  # absent
            def f(): return Path("x").read_text(charset="utf-8")  # absent
            def g(): return os.getenviron("X")  # absent
            def h(size: int): return "size " + size  # warning
            async def i(depot: Depot): return depot.count() + 1  # error
            async def j(depot: Depot):
                if not depot.count():  # error
                    return None
                depot.count()  # error
                return await asyncio.gather(depot.count(), depot.count())
            def k(): return Bag(size=1).size, save(1), os.startfile, sys._MEIPASS
            def l(shape: Shape): return shape.radius
            def m(crate: Crate): return crate.note if hasattr(crate, "note") else ""
            def n(crate: Crate | None): return crate.label
            def o(record: logging.Handler): return record.baseFilename
            def p(): return Depot().find()  # type: ignore[call-arg]
            def q(crate: Crate):
                crate.seen = True
                return crate.seen
            class Quiet:
                def __enter__(self): ...
                def __exit__(self, kind: type, error: BaseException, trace: object): ...
            with Quiet(): ...
            with Crate("x"): ...  # warning
            class Greets:
                def hello(self): return self.name()
            if os.environ.get("OLD"):
                from itertools import izip
            """,
        "tests/test_use.py": """
            from unittest.mock import Mock
            from lib import Crate
            class FakeCrate(Crate):
                weight = 1
            Crate("x").weight = Mock(weight=1)
            """,
    }
    assert said({"lib.py": LIBRARY}, head) == marked(head)


def test_callers_that_a_change_leaves_behind():
    base = {
        "src/p/__init__.py": "from .core import *",
        "src/p/core.py": """
            def rate(grams): ...
            def pad(text): ...
            def ready() -> bool: ...
            class Job:
                def __init__(self): ...
            class Nightly(Job): ...
            """,
        "src/p/a.py": """
            import p
            def f(): return p.rate(1)  # absent
            def g(): return p.pad("x")
            def h(): return p.pad()
            def i(): return 1 if p.ready() else 0  # error
            """,
        "src/p/b.py": """
            from p import Nightly
            job = Nightly()  # absent
            """,
        "tests/test_core.py": """
            from p.core import rate
            def test_rate(): assert rate(1)  # absent
            """,
    }
    core = base["src/p/core.py"].replace("(grams)", "(grams, zone)").replace("(text)", "(text, width=2)")
    core = core.replace("def ready", "async def ready").replace("(self)", "(self, clock)")
    assert said(base, {"src/p/core.py": core}) == marked(base)


def test_an_old_error_may_move_and_a_second_one_is_new():
    old = "def f(name: str):\n    return name.trim()\n"
    assert said({"a.py": old}, {"a.py": "x = 1\n", "b.py": old.replace("name", "title")}) == {}
    again = {"a.py": "def g(word: str): return word.trim()  # absent\n" + old}
    assert said({"a.py": old}, again) == marked(again)


@pytest.mark.parametrize("ending", ["js", "ts"])
def test_calls_in_scripts_without_tsc(ending):
    typed = " // absent" if ending == "ts" else ""
    base = {
        f"money.{ending}": """
            export function show(cents) { return cents }
            export function round(cents) { return cents }
            export function pad(text) { return text }
            export function drop(a, b) { return a }
            export function isOpen() { return true }
            export class Till { constructor() {} }
            """,
        f"use.{ending}": f"""
            import {{ show as format, round, pad, drop, isOpen, Till }} from "./money"
            format(1) // absent
            format(...[1, 2])
            round(1){typed}
            pad("x")
            drop(1, 2){typed}
            if (!isOpen()) stop() // error
            isOpen().then(stop)
            new Till() // absent
            """,
    }
    head = """
        export function show(cents, unit) { return cents + unit.toUpperCase() }
        export function round(cents, mode) { return mode ? mode.apply(cents) : cents }
        export function pad(text, width = 2) { return text.padEnd(width) }
        export function drop(a) { return a }
        export async function isOpen() { return true }
        export class Till { constructor({ float }) {} }
        """
    assert said(base, {f"money.{ending}": head}) == marked(base)


@pytest.mark.parametrize(
    ("argument", "found"), [("Depot()", ["locate", "locate"]), ("make()", []), ("Other()", [])]
)
def test_a_member_is_followed_to_what_callers_hand_in(argument, found):
    base = {"lib.py": "class Depot: ...\nclass Other:\n    def __getattr__(self, name): ...\n"}
    head = {
        "use.py": f"""
            from lib import Depot, Other
            def where(label, depot): return depot.locate(label)
            class Clerk:
                def __init__(self, depot): self.depot = depot
                def ask(self): return self.depot.locate("x")
            def main(make): return where("x", {argument}), Clerk(depot={argument})
            """,
        "test_use.py": "from unittest.mock import Mock\ndepot = Mock(locate=str)\n",
    }
    assert [use.name for use in broken_references(edits_of(base, head)[1]).found] == found


def test_an_installed_package_is_read_and_never_run(repo, tmp_path):
    site = ".venv/lib/python3.11/site-packages"
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    client = """
        class Client:
            def get(self, url): ...
        def attach(client): client.session = 1
        """
    repo.write(
        {
            f"{site}/web/__init__.py": client,
            f"{site}/web/fast.cpython-311.so": "",
            f"{site}/a.pth": "import os;" + trap,
        }
    )
    repo.write({".venv/bin/python": f"#!{sys.executable}\n{trap}", "plugin.py": trap})
    (repo.path / ".venv/bin/python").chmod(0o755)
    use = """
        import web; from web.fast import go
        from web.retries import again
        web.Client().fetch_json("u")
        web.Client().get("u", attempts=3)
        web.connect_all()
        web.Client().session
        """
    repo.commit({".gitignore": ".venv\n", "mypy.ini": "[mypy]\nplugins = plugin.py\n"})
    repo.write({"use.py": use})
    assert sorted(f["line"] for f in repo.check("--static").findings("broken-reference")) == [2, 3, 4, 5]
    assert not (tmp_path / "ran").exists()


def test_an_answer_is_remembered_and_a_crash_is_not_checked(repo, monkeypatch, tmp_path):
    head = {"a.py": "from itertools import flatten\n"}
    [first] = repo.findings("broken-reference", {}, head)
    with monkeypatch.context() as patch:
        patch.delattr(shipped.Ty, "_run")
        assert repo.check("--static", "--python", plain_python()).findings("broken-reference") == [first]
    (program := tmp_path / "ty").write_text("#!/bin/sh\nexit 101\n")
    program.chmod(0o755)
    monkeypatch.setattr("ty.find_ty_bin", lambda: program)
    outcome = repo.check("--static", "--strict")
    assert (outcome.verdict, outcome.check("type-error")["status"]) == ("accept", "skipped")
    assert "ty exited with status 101" in outcome.check("type-error")["reason"]


def test_the_projects_own_mypy_runs_as_its_makefile_says(repo):
    old = "def old() -> int:\n    return ''\n"
    base = {
        "Makefile": "types:\n\tuv run mypy --disallow-untyped-defs shop\n",
        "shop/__init__.py": "",
        "shop/price.py": "def price() -> int:\n    return 1\n",
        "shop/bill.py": old + "from shop.price import price\ntotal: int = price()\n",
    }
    head = {"shop/price.py": "def price() -> float:\n    return 1\n", "loose.py": "def f(x): return x\n"}
    [finding] = repo.run(base, head, "--python", sys.executable).findings("type-error")
    assert (finding["severity"], finding["path"], finding["line"]) == ("error", "shop/bill.py", 4)
    assert finding["message"].startswith("mypy: Incompatible types")


def test_a_chosen_checker_that_is_missing_is_not_checked(repo):
    outcome = repo.run({"pyrightconfig.json": "{}", "a.py": "x = 1\n"}, {"a.py": "x = 2\n"})
    assert outcome.check("type-error")["status"] == "inconclusive"
    assert "pyright is not installed" in outcome.check("type-error")["reason"]


@pytest.mark.parametrize("script", ["echo Traceback; exit 1", "exit 2", "sleep 60"])
def test_a_chosen_checker_that_crashes_or_hangs_is_not_checked(repo, tmp_path, script):
    venv.create(tmp_path / "env", symlinks=True)
    (program := tmp_path / "env/bin/basedpyright").write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    base = {"pyproject.toml": "[tool.basedpyright]\n[tool.demur]\ntimeout = 2\n", "a.py": "x = 1\n"}
    check = repo.run(base, {"a.py": "x = 2\n"}, "--python", tmp_path / "env/bin/python").check("type-error")
    assert check["status"] == "inconclusive"
    assert "basedpyright" in check["reason"] and "not installed" not in check["reason"]


@pytest.mark.skipif(not (NODE_MODULES / "typescript").exists(), reason="TypeScript is not installed")
@pytest.mark.parametrize("is_a_step", [False, True])
def test_tsc_runs_in_the_package_and_is_reported_once(repo, is_a_step):
    scripts = {"test": "tsc --noEmit && node --test" if is_a_step else "node --test"}
    options = {"strict": True, "types": [], "lib": ["es5"], "skipLibCheck": True}
    (repo.path / "node_modules/.bin").mkdir(parents=True)
    shutil.copytree(NODE_MODULES / "typescript", repo.path / "node_modules/typescript")
    (repo.path / "node_modules/.bin/tsc").symlink_to("../typescript/bin/tsc")
    base = {
        ".gitignore": "node_modules\n",
        "package.json": json.dumps({"workspaces": ["web"]}),
        "web/package.json": json.dumps({"name": "web", "scripts": scripts}),
        "web/tsconfig.json": json.dumps({"compilerOptions": options}),
        "web/a.test.js": "require('node:test')('runs', () => require('assert').ok(process.pid))\n",
        "web/user.ts": "export interface User { name: string }\n",
    }
    use = "import type { User } from './user'\nexport const f = (u: User) => u.title\nexport const n: number = ''\n"
    found = repo.run(base, {"web/use.ts": use}).findings()
    errors = sorted((f["rule"], f["line"]) for f in found if f["severity"] == "error")
    assert errors == (
        [("failing-tests", None)] if is_a_step else [("broken-reference", 2), ("type-error", 3)]
    )


def test_a_warm_mypy_finds_an_edit_of_the_same_size(repo, monkeypatch):
    warm, save = [], MypyCache.save
    monkeypatch.setattr(MypyCache, "save", lambda cache: (warm.append(cache.is_warm), save(cache)))
    base = {
        "mypy.ini": "[mypy]\n",
        "price.py": "price = 100\n",
        "bill.py": "from price import price\ntotal: int = price\n",
    }
    first = repo.run(base, {"price.py": "price = 200\n"}, "--python", sys.executable)
    assert first.findings("type-error") == []
    repo.write({"price.py": "price = '2'\n"})
    [finding] = repo.check("--python", sys.executable).findings("type-error")
    assert (finding["path"], finding["line"], finding["message"][:5]) == ("bill.py", 2, "mypy:")
    assert warm == [False, True, True]


def test_a_field_that_is_read_on_a_class_which_a_library_remakes():
    head = {
        "rows.py": """
            from dataclasses import dataclass
            from typing import ClassVar
            from some_orm import Choices, Table, mapped
            class Meta(type): ...
            class Base(Table): ...
            class Hero(Base):
                age: int = 0
                name: str = ""
                KIND: ClassVar[str] = "hero"
                @classmethod
                def young(cls): return cls.age.between(1, 2)
            @mapped
            class Team:
                name: str = ""
            class Town(metaclass=Meta):
                name: str = ""
            KINDS = {}
            def listed(kind):
                KINDS[kind.__name__] = kind
                return kind
            @listed
            class Port:
                name: str = ""
            def port(): return Port.name.ilike("a")  # absent
            class Suit(Choices):
                CLUB = "c"
            @dataclass
            class Plain:
                name: str = ""
            """,
        "use.py": """
            from rows import Hero, Plain, Suit, Team, Town
            def a(): return Hero.age.between(1, 2), Team.name.ilike("a"), Town.name.desc(), Suit.CLUB.label
            def b(): return Hero.name.startswith("a", autoescape=True), Hero.age["k"], "1" < Hero.age, ~Team.name
            def c(model: type[Hero]):
                column = Hero.name
                return model.age.in_([1]), column.contains("a")
            def d(hero: Hero): return hero.age.between(1, 2)  # absent
            def e(): return Plain.name.ilike("a")  # absent
            def f(): return Hero.KIND.trim()  # absent
            """,
    }
    assert said({}, head) == marked(head)


def test_a_constructor_that_an_unseen_decorator_writes():
    head = {
        "use.py": """
            import attrs, dataclasses
            from pydantic.dataclasses import dataclass
            @dataclass
            class Usage:
                tokens: int
            @dataclasses.dataclass
            class Priced(Usage):
                cents: int
            class Root:
                def __init__(self): ...
            @attrs.define(frozen=True)
            class Leaf(Root):
                size: int
            @dataclasses.dataclass(frozen=True)
            class Plain:
                size: int
                @classmethod
                def make(cls): return cls(1, 2)  # absent
            class Bare(Root): ...
            def a(): return Usage(tokens=1), Priced(tokens=1, cents=2), Leaf(size=1)
            def b(): return Plain(size=1, weight=2)  # absent
            def c(): return Bare(size=1)  # absent
            """
    }
    assert said({}, head) == marked(head)


def test_a_callee_that_is_one_of_several_or_only_hinted():
    head = {
        "use.py": """
            from collections.abc import Callable
            class Disk:
                def load(self, name): ...
            class Cloud:
                def load(self, name, region=""): ...
            class Store:
                hooks: dict[str, Callable[[int], int]]
                def __init__(self, is_far, make: Callable[[int], int]):
                    self.is_far, self.make = is_far, make
                    self.backend = Cloud() if is_far else Disk()
                def a(self):
                    if self.is_far:
                        return self.backend.load("a", region="eu")
                def b(self):
                    if not self.is_far:
                        return None
                    return self.backend.load("b", "eu")
                def c(self):
                    if self.is_far:
                        return self.backend.load("c", zone="eu")  # absent
                def d(self): return self.backend.load("d", region="eu")  # absent
                def e(self): return self.make(size=1), self.hooks["a"](size=1)
                def f(self): return self.make(1, 2)  # warning
            def g(store: Store): return store.make(size=1)
            def h(is_text):
                total = "" if is_text else 0
                if not is_text:
                    total = 1
                if is_text:
                    total += "a"
            def i(size: int, is_shown):
                if is_shown:
                    return "size " + size  # warning
            def j(is_shown):
                count = 1
                count = count * 2
                if is_shown:
                    return "count " + count  # warning
            """
    }
    assert said({}, head) == marked(head)


def test_a_method_under_a_decorator_with_a_fallback():
    head = {
        "compat.py": """
            try:
                from contextlib import contextmanager
            except ImportError:
                from backport import contextmanager
            """,
        "use.py": """
            import contextlib
            from compat import contextmanager
            class Line:
                def __enter__(self) -> "Line": ...
                def __exit__(self, *error): ...
                @contextmanager
                def call(self, number): yield
                @contextlib.contextmanager
                def hold(self, seconds): yield
            def a(line: Line): return line.call(1)
            def b():
                with Line() as line: return line.call(1)
            def c(line: Line): return line.hold()  # absent
            """,
    }
    assert said({}, head) == marked(head)
