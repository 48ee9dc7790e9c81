"""Calls that do not spell what they call: operators, protocols, libraries, tables and aliases of modules."""

import re
import textwrap

import pytest
from claiming import decide, files_of

IMPORTS = "import enum, functools, json, operator, threading\nimport somelib\n"
METHODS = "    def _put(self, coin): ...\n    def pay(self, coin): self._put(coin)\n"
FUNCTIONS = "def put(coin): ...\ndef pay(coin): put(coin)\n"


def of_method(text):
    """Whether only `pay` calls the first method of `Drawer`, which is `_put` unless the text has both."""
    files = files_of(text, "till.py")
    source = files["till.py"] if "class Drawer" in files["till.py"] else "class Drawer:\n" + files["till.py"]
    own = re.search(r"def (\w+)\(self, coin\): \.\.\.", source)
    files["till.py"] = IMPORTS + (
        source if own else source.replace("class Drawer:\n", f"class Drawer:\n{METHODS}")
    )
    return decide(
        files, "only-called-from", f"till.Drawer.{own[1] if own else '_put'}", callers=["pay"]
    ).status


def of_function(text, kind, **details):
    files = files_of(text, "till.py")
    files["till.py"] = FUNCTIONS + files["till.py"]
    return decide(files, kind, "till.put", **details).status


METHOD_ROUTES = {
    "an operator": """
        class Drawer:
            __iadd__ = _put
        def tip(d):
            d += 1
        """,
    "two operators": """
        class Drawer:
            __add__ = __radd__ = _put
        """,
    "a call": """
        class Drawer:
            __call__ = _put
        """,
    "truth": """
        class Drawer:
            __bool__ = _put
        """,
    "an annotated alias": """
        class Drawer:
            __len__: object = _put
        """,
    "an unpacked alias": """
        class Drawer:
            __enter__, __exit__ = _put, _put
        """,
    "an alias of an alias": """
        class Drawer:
            _also = _put
            __iter__ = _also
        """,
    "an alias in a subclass": """
        class Big(Drawer):
            __iadd__ = Drawer._put
        """,
    "an alias afterwards": """
        Drawer.__iadd__ = Drawer._put
        """,
    "setattr": """
        setattr(Drawer, "__iadd__", Drawer._put)
        """,
    "a partial method": """
        class Drawer:
            __neg__ = functools.partialmethod(_put, 1)
        """,
    "a property": """
        class Drawer:
            last = property(_put)
        """,
    "a static method": """
        class Drawer:
            __hash__ = staticmethod(_put)
        """,
    "a lambda": """
        class Drawer:
            __str__ = lambda self: self._put(1)
        """,
    "a public alias that a library's base may call": """
        class Big(Drawer, threading.Thread):
            run = Drawer._put
        """,
    "an alias on the object that a library may call": """
        class Big(Drawer, threading.Thread):
            def __init__(self):
                self.run = self._put
        """,
    "a library's callback": """
        class Drawer:
            def later(self):
                threading.Timer(1, self._put).start()
        """,
    "a lazy map that is returned": """
        class Drawer:
            def later(self, coins):
                return map(self._put, coins)
        """,
    "a lazy map that a listed caller returns": """
        class Drawer:
            def pay(self, coins):
                return map(self._put, coins)
        """,
    "a partial that a listed caller returns": """
        class Drawer:
            def pay(self, coin):
                self._put(1)
                return functools.partial(self._put, coin)
        """,
    "an iterator with a sentinel": """
        class Drawer:
            def later(self):
                return iter(self._put, None)
        """,
    "a table in the class": """
        class Drawer:
            _TABLE = {"put": _put}
            def run(self, name):
                return self._TABLE[name](self, 1)
        """,
    "a table of names": """
        class Drawer:
            _TABLE = {"put": "_put"}
            def run(self, name):
                return getattr(self, self._TABLE[name])(1)
        """,
    "a table of names elsewhere": """
        # other.py
        TABLE = {"put": "_put"}
        def run(thing, name):
            handler = getattr(thing, TABLE[name], None)
            return [handler][0](1)
        """,
    "a computed name": """
        class Drawer:
            def run(self, name):
                return getattr(self, f"_{name}")(1)
        """,
    "a computed name that is returned": """
        class Drawer:
            def find(self, name):
                return getattr(self, name)
        """,
    "a computed name in a helper that returns it": """
        # other.py
        def find(thing, name):
            return getattr(thing, name)
        def run(thing):
            find(thing, "_put")(1)
        """,
    "a computed name elsewhere, kept in a table": """
        # other.py
        def run(thing, names):
            table = {name: getattr(thing, "_" + name) for name in names}
            table["put"](1)
        """,
    "getattr under another name": """
        look = getattr
        def run(d: Drawer, name):
            look(d, name)(1)
        """,
    "builtins.getattr": """
        import builtins
        def run(d: Drawer, name):
            builtins.getattr(d, name)(1)
        """,
    "methodcaller": """
        def run(d, name):
            operator.methodcaller(name, 1)(d)
        """,
    "methodcaller under another name": """
        from operator import methodcaller as send
        def run(d):
            send("_put", 1)(d)
        """,
    "the class's dict": """
        class Drawer:
            def run(self, name):
                type(self).__dict__[name](self, 1)
        """,
    "a loop over the class's dict": """
        class Drawer:
            def run(self):
                for name, f in vars(type(self)).items():
                    f(self, 1)
        """,
    "a loop over dir": """
        class Drawer:
            def run(self):
                for name in dir(self):
                    getattr(self, name)(1)
        """,
    "locals in the class": """
        class Drawer:
            _TABLE = dict(locals())
            def run(self, name):
                self._TABLE[name](self, 1)
        """,
    "a name that is rebuilt": """
        class Drawer:
            def run(self, name="x"):
                word = "_take"
                if name:
                    word = "_" + name
                getattr(self, word)(1)
        """,
    "a name that grows": """
        class Drawer:
            def run(self, name):
                word = "_"
                word += name
                getattr(self, word)(1)
        """,
    "a proxy": """
        class Proxy:
            def __init__(self, inner):
                self._inner = inner
            def __getattr__(self, name):
                return getattr(self._inner, name)
        def tip(p: Proxy):
            p._put(1)
        """,
    "__call__ on the method": """
        class Drawer:
            def run(self):
                self._put.__call__(1)
        """,
    "__func__ on the method": """
        class Drawer:
            def run(self):
                self._put.__func__(self, 1)
        """,
    "__get__ on the function": """
        def run(d):
            Drawer._put.__get__(d)(1)
        """,
    "a default": """
        class Drawer:
            def run(self, put=_put):
                put(self, 1)
        """,
    "a conditional": """
        class Drawer:
            def run(self, flag):
                (self._put if flag else print)(1)
        """,
    "a walrus": """
        class Drawer:
            def run(self):
                (put := self._put)(1)
        """,
    "the class's alias": """
        Till = Drawer
        def run(d):
            Till._put(d, 1)
        """,
    "the module's alias": """
        # other.py
        import till as t
        def run(d):
            t.Drawer._put(d, 1)
        """,
    "an alias that is a hook of a library's base": """
        import cmd
        class Shell(Drawer, cmd.Cmd):
            do_put = Drawer._put
        """,
    "a borrowed method in another class": """
        class Other:
            __call__ = Drawer._put
        """,
    "a class decorator": """
        def traced(kind):
            for name, f in list(vars(kind).items()):
                HOOKS.append(f)
            return kind
        @traced
        class Big(Drawer):
            pass
        """,
    "a name with a library's class decorator": """
        @somelib.expose
        class Drawer:
            def put(self, coin): ...
            def pay(self, coin): self.put(coin)
        """,
    "a private hook of a library's base": """
        class Drawer(enum.Enum):
            def _missing_(self, coin): ...
            def pay(self, coin): self._missing_(coin)
        """,
    "a subclass with a library's base": """
        class Drawer:
            def run(self, coin): ...
            def pay(self, coin): self.run(coin)
        class Job(Drawer, threading.Thread):
            pass
        """,
    "a file-like object": """
        class Drawer:
            def write(self, coin): ...
            def pay(self, coin): self.write(coin)
        def show(d: Drawer):
            print("x", file=d)
        """,
    "a mapping that is spread": """
        class Drawer:
            def keys(self, coin): ...
            def pay(self, coin): self.keys(coin)
        def show(d: Drawer):
            return {**d}
        """,
    "an object that is given to a library": """
        class Drawer:
            def read(self, coin): ...
            def pay(self, coin): self.read(coin)
        def show():
            return json.load(Drawer())
        """,
    "a base of the project's that dispatches": """
        class Base:
            def run(self, name): getattr(self, "_" + name)(1)
        class Drawer(Base):
            def _put(self, coin): ...
            def pay(self, coin): self._put(coin)
        """,
    "a subclass hook that registers": """
        class Base:
            def __init_subclass__(cls):
                HOOKS.extend(cls.__dict__.values())
        class Drawer(Base):
            def _put(self, coin): ...
            def pay(self, coin): self._put(coin)
        """,
}
NO_METHOD_ROUTES = {
    "nothing else": """
        class Drawer:
            def size(self):
                return 1
        """,
    "a private alias that nobody calls": """
        class Drawer:
            _also = _put
        """,
    "a public method with no library about": """
        class Drawer:
            def put(self, coin): ...
            def pay(self, coin): self.put(coin)
        def show(d: Drawer):
            print(d, len([d]))
        """,
    "another name that is computed": """
        class Drawer:
            def run(self, name):
                return getattr(self, "on_" + name)(1)
        """,
}
FUNCTION_ROUTES = {
    "an import alias": """
        # other.py
        import till as t
        def run():
            t.put(1)
        """,
    "an alias by assignment": """
        # other.py
        import till
        t = till
        def run():
            t.put(1)
        """,
    "a local alias": """
        # other.py
        import till
        def run():
            t = till
            t.put(1)
        """,
    "an alias that a third module imports": """
        # other.py
        import till as backend
        # third.py
        from other import backend
        def run():
            backend.put(1)
        """,
    "an assigned alias that a third module imports": """
        # other.py
        import till
        backend = till
        # third.py
        import other
        def run():
            other.backend.put(1)
        """,
    "an alias under a condition": """
        # other.py
        try:
            import fast as backend
        except ImportError:
            import till as backend
        def run():
            backend.put(1)
        """,
    "an alias under a condition, the other way round": """
        # other.py
        try:
            import till as backend
        except ImportError:
            import fast as backend
        def run():
            backend.put(1)
        """,
    "an alias of one of two of the project's modules": """
        # other.py
        import sys
        if sys.platform:
            import till as backend
        else:
            import third as backend
        def run():
            backend.put(1)
        # third.py
        def put(x): ...
        """,
    "a module that is passed on": """
        # other.py
        import till, third
        def main():
            third.run(till)
        # third.py
        def run(backend):
            backend.put(1)
        """,
    "a module in a field": """
        # other.py
        import till
        class A:
            def __init__(self):
                self.backend = till
            def run(self):
                self.backend.put(1)
        """,
    "a module in a table": """
        # other.py
        import till
        BACKENDS = {"a": till}
        # third.py
        from other import BACKENDS
        def run():
            BACKENDS["a"].put(1)
        """,
    "a module that is loaded by name": """
        # other.py
        import importlib
        def run():
            importlib.import_module("till").put(1)
        """,
    "getattr on an alias": """
        # other.py
        import till as t
        def run(name):
            getattr(t, name)(1)
        """,
    "getattr on an alias in a third module": """
        # other.py
        import till as backend
        # third.py
        from other import backend
        def run(name):
            getattr(backend, name)(1)
        """,
    "getattr on a module that is passed on": """
        # other.py
        import till, third
        def main():
            third.run(till, "pu" "t"[:])
        # third.py
        def run(backend, name):
            getattr(backend, name)(1)
        """,
    "a function's alias in another module": """
        # other.py
        import till as t
        place = t.put
        # third.py
        from other import place
        def run():
            place(1)
        """,
    "a star": """
        # other.py
        from till import *
        def run():
            put(1)
        """,
    "a function as an operator": """
        class Box:
            __call__ = put
        """,
    "a function as the module's __getattr__": """
        __getattr__ = put
        """,
    "globals": """
        def run(name):
            globals()[name](1)
        """,
    "sys.modules": """
        import sys
        def run(name):
            getattr(sys.modules[__name__], name)(1)
        """,
    "a table": """
        TABLE = {"put": put}
        """,
}
NO_FUNCTION_ROUTES = {
    "a namesake behind an alias": """
        # other.py
        import third as t
        def run():
            t.put(1)
        # third.py
        def put(x): ...
        """,
    "a queue": """
        # other.py
        def run(queue):
            queue.put(1)
        """,
}
REPLACED = {
    "the helper, on the object": """
        def off(self):
            self._step = self._skip
        """,
    "the helper, by setattr": """
        def off(self):
            setattr(self, "_step", self._skip)
        """,
    "the helper, in the class": """
        _step = _skip
        """,
    "the target": """
        def off(self):
            self.go = self._skip
        """,
    "the call itself": """
        def off(self):
            self._save = self._skip
        """,
}
STORE = """
class Store:
    def _save(self): ...
    def _skip(self): ...
    def _step(self): self._save()
    def go(self): self._step()
"""


@pytest.mark.parametrize("text", METHOD_ROUTES.values(), ids=METHOD_ROUTES)
def test_a_method_with_another_route_to_it_never_holds(text):
    assert of_method(text) in ("refuted", "unknown")


@pytest.mark.parametrize("text", NO_METHOD_ROUTES.values(), ids=NO_METHOD_ROUTES)
def test_a_method_with_no_other_route_holds(text):
    assert of_method(text) == "holds"


@pytest.mark.parametrize("text", FUNCTION_ROUTES.values(), ids=FUNCTION_ROUTES)
def test_a_function_with_another_route_to_it_never_holds(text):
    assert of_function(text, "only-called-from", callers=["pay"]) in ("refuted", "unknown")
    is_confined = of_function(text, "only-referenced-in", paths=["till.py"]) == "holds"
    assert is_confined == ("# other.py" not in text)


@pytest.mark.parametrize("text", NO_FUNCTION_ROUTES.values(), ids=NO_FUNCTION_ROUTES)
def test_a_function_with_no_other_route_holds(text):
    assert of_function(text, "only-called-from", callers=["pay"]) == "holds"


@pytest.mark.parametrize("text", REPLACED.values(), ids=REPLACED)
def test_a_method_that_may_be_replaced_does_not_always_call(text):
    def status(source):
        return decide({"store.py": source}, "always-calls", "Store.go", calls="_save").status

    more = textwrap.indent(textwrap.dedent(text), "    ")
    assert (status(STORE), status(STORE + more)) == ("holds", "unknown")


@pytest.mark.parametrize(
    ("hook", "use"), [("__setitem__", "self[1] = 2"), ("__iadd__", "self += 1"), ("__len__", "len(self)")]
)
def test_a_call_that_an_operator_may_make_is_not_denied(hook, use):
    source = STORE.replace("self._step()", use) + f"    def {hook}(self, *values): self._save()\n"
    assert decide({"store.py": source}, "always-calls", "Store.go", calls="_save").status == "unknown"


@pytest.mark.parametrize(
    ("reader", "status"),
    [
        ("return drawer", "holds"),
        ("return '{0.total}'.format(drawer)", "unknown"),
        ("match drawer:\n        case Drawer(total=0): pass", "unknown"),
    ],
)
def test_a_property_may_be_read_by_a_format_or_a_pattern(reader, status):
    text = """
        class Drawer:
            @property
            def total(self): ...
            def pay(self): return self.total
        def show(drawer):
        """
    source = f"{textwrap.dedent(text)}    {reader}\n"
    assert decide({"till.py": source}, "only-called-from", "Drawer.total", callers=["pay"]).status == status


def test_a_modules_alias_that_is_bound_again_leaves_the_call_open():
    text = """
        import disk, null
        def off():
            global disk
            disk = null
        def go():
            disk.save()
        # disk.py
        def save(): ...
        # null.py
        def save(): ...
        """
    assert decide(files_of(text, "app.py"), "always-calls", "app.go", calls="disk.save").status == "unknown"


@pytest.mark.parametrize(
    ("kind", "name", "status"),
    [("exists", "save", "holds"), ("absent", "save", "refuted"), ("absent", "load", "holds")],
)
def test_a_target_may_be_named_through_a_modules_alias(kind, name, status):
    files = {"app.py": "import disk\nstorage = disk\n", "disk.py": "def save(): ...\n"}
    assert decide(files, kind, f"app.storage.{name}").status == status
