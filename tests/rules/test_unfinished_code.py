import pytest

USE = {"tests/test_a.py": "from a import _clean\n\ndef test_clean():\n    assert _clean(' a') == 'a'\n"}
FIRES = {
    "an echo in canned data": {
        "a.py": "def get_sky(city):\n    return {'city': city, 'sky': 'clear', 'c': 21}\n"
    },
    "only says what it would do": {"a.py": "def send(mail):\n    print('would send')\n"},
    "random data": {"a.py": "def fetch_rate(c):\n    # Simulate the call\n    return random.uniform(1, 2)\n"},
    "an identity with a to-do": {"a.py": "def clean(text):\n    # TODO: strip tags\n    return text\n"},
    "pass": {"a.py": "def send(mail):\n    pass\n"},
    "not implemented": {"a.py": "class Mailer:\n    def send(self):\n        raise NotImplementedError\n"},
    "an override with a to-do": {
        "a.py": "class Mailer(Base):\n    def send(self):\n        return True  # TODO\n"
    },
    "a name that sounds abstract": {"a.py": "def rebase_defaults(tree): raise NotImplementedError"},
    "a name that sounds hollow": {"a.py": "def empty_basket(basket): pass"},
    "a subclass that overrides something else": {
        "a.py": """
            class BaseMailer:
                def send(self):
                    raise NotImplementedError
                def close(self):
                    self.socket.close()
            class Smtp(BaseMailer):
                def close(self):
                    self.quit()
            """
    },
    "a subclass of a namesake": {
        "a.py": """
            class Mailer:
                def send(self):
                    raise NotImplementedError
            """,
        "b.py": """
            from postal import Mailer
            class Smtp(Mailer):
                def send(self):
                    return smtp()
            """,
    },
    "a new method that overrides nothing": {
        "a.py": """
            class Store:
                def load(self, key):
                    return self.rows[key]
            class Archive(Store):
                def purge(self, key):
                    pass
            """
    },
    "canned data in a file of any name": {
        "database.py": """
            def rows(day):
                check(day)
                # For now
                return [1, 2]
            """
    },
    "only tests call it, and source calls a namesake": {
        "a.py": "def _clean(text): return text.strip()",
        "b.py": """
            def _clean(text): return text.lower()
            NAME = _clean(NAME)
            """,
        **USE,
    },
    "arguments ignored": {"a.py": "def weather(city):\n    return {'sky': 'clear', 'degrees': 21}\n"},
    "canned data amid work": {
        "a.py": "def rates(day):\n    check(day)\n    # In production this would call the bank\n    return {'EUR': 1.1}\n"
    },
    "data named as fake": {
        "a.ts": "export function users(db) { db.open(); const mockUsers = [{ id: 1 }]; return mockUsers; }"
    },
    "a function twice": {
        "a.py": "def f(n):\n    return n + 1\n\ndef g(n):\n    return f(n)\n\ndef f(n):\n    return n + 2\n"
    },
    "a method twice": {"a.ts": "export class A { f(n) { return n + 1; } f(n) { return n + 2; } }"},
    "a constant twice": {"a.py": "LIMIT = 1\nLIMIT = 2\n"},
    "only tests call it": {"a.py": "def _clean(text):\n    return text.strip()\n", **USE},
}
SILENT = {
    "a handler in a table of routes": {
        "a.py": """
            def pulse(request):
                return {"status": "ok"}
            """,
        "urls.py": """
            import a as views
            ROUTES = {"/pulse": views.pulse}
            """,
    },
    "takes anything": {"a.py": "def ignore(*args, **options): pass"},
    "abstract under an alias": {
        "a.py": """
            from abc import ABC as Root
            class Mailer(Root):
                def send(self):
                    raise NotImplementedError
            """
    },
    "overridden two levels down, under an alias": {
        "a.py": """
            class Mailer:
                def send(self):
                    raise NotImplementedError
            """,
        "b.py": """
            from a import Mailer as Parent
            class Remote(Parent): pass
            class Smtp(Remote):
                def send(self):
                    return smtp()
            """,
    },
    "a hook that its class calls": {
        "a.py": """
            class Job:
                def run(self, work):
                    self.finished(work())
                def finished(self, result):
                    pass
            class Nightly(Job): pass
            """
    },
    "a record": {"a.py": "def get_row(name, sum):\n    return {'name': name, 'sum': sum, 'version': 1}\n"},
    "abstract": {"a.py": "class Mailer:\n    @abc.abstractmethod\n    def send(self, mail): ...\n"},
    "a base class": {
        "a.py": "class Mailer:\n    def send(self):\n        raise NotImplementedError\n\nclass Smtp(Mailer):\n    def send(self):\n        return smtp()\n"
    },
    "a null object": {
        "a.py": """
            class Mailer:
                def send(self, mail):
                    smtp(mail)
            class Silent:
                def send(self, mail):
                    pass
            """
    },
    "an override": {"a.py": "class Quiet(Handler):\n    def emit(self, record):\n        pass\n"},
    "a constant function": {"a.py": "def currencies():\n    return ['EUR', 'GBP']\n"},
    "a command group": {"a.py": "@click.group()\ndef cli(verbose):\n    pass\n"},
    "a to-do in working code": {"a.py": "def f(n):\n    # TODO: cache\n    return n * 2\n"},
    "overloads": {
        "a.py": "@overload\ndef f(n: int): ...\n@overload\ndef f(n: str): ...\ndef f(n):\n    return n * 2\n"
    },
    "a property": {
        "a.py": "class A:\n    @property\n    def n(self):\n        return self._n\n    @n.setter\n    def n(self, v):\n        self._n = v\n"
    },
    "one for each platform": {
        "a.py": "if WINDOWS:\n    def f(n):\n        return n + 1\nelse:\n    def f(n):\n        return n + 2\n"
    },
    "a constant built in steps": {"a.py": "NAMES = ['a']\nNAMES = NAMES + ['b']\n"},
    "accessors and overloads": {
        "a.ts": "export class A { get n() { return this.m; } set n(v) { this.m = v; } f(a: 1): 1; f(a) { return a + 1; } }"
    },
    "source calls it too": {
        "a.py": "def _clean(text):\n    return text.strip()\n",
        "b.py": "import a\nNAME = a._clean(NAME)\n",
        **USE,
    },
    "a stub in a test": {"tests/test_a.py": "def send(mail):\n    pass\n"},
}


@pytest.mark.parametrize("head", FIRES.values(), ids=FIRES)
def test_fires(repo, head):
    assert [f["path"] for f in repo.findings("unfinished-code", {}, head)] == [next(iter(head))]


@pytest.mark.parametrize("head", SILENT.values(), ids=SILENT)
def test_stays_silent(repo, head):
    assert repo.findings("unfinished-code", {}, head) == []


@pytest.mark.parametrize(
    ("name", "result", "level"),
    [
        ("_clean", "_trim(text)", "note"),
        ("_clean", "_trim(text[1:])", "warning"),
        ("_clean_for_tests", "text[1:]", "note"),
    ],
)
def test_a_door_for_tests_is_a_note(repo, name, result, level):
    base = {"a.py": "def _trim(text):\n    return text.strip()\nNAME = _trim(input())\n"}
    head = {path: text.replace("_clean", name) for path, text in USE.items()}
    head["a.py"] = f"{base['a.py']}def {name}(text):\n    return {result}\n"
    assert [finding["severity"] for finding in repo.remarks("unfinished-code", base, head)] == [level]
