"""Class ancestry, against CPython's."""

import random

import pytest
from claiming import codebase

from demur.model.names import qualify
from demur.model.project import Symbol

LIBRARY = {name: type(name, (), {}) for name in ("Left", "Right")}


def hierarchy(seed):
    """A random module that Python accepts, and its classes. Some have a `pick` that calls `super()`."""
    chance, text, scope = random.Random(seed), "", dict(LIBRARY)
    names = []
    for number in range(12):
        bases = chance.sample([*names, *LIBRARY], chance.randint(0, min(3, len(names) + 2)))
        body = "def pick(self): return super().pick" if chance.random() < 0.4 else "pass"
        source = f"class C{number}({', '.join(bases)}):\n    {body}\n"
        try:
            exec(source, scope)
        except TypeError:
            continue
        names.append(f"C{number}")
        text += source
    return "from library import Left, Right\n" + text, [scope[name] for name in names]


@pytest.mark.parametrize("seed", range(40))
def test_order_members_and_super_are_those_of_cpython(seed):
    text, classes = hierarchy(seed)
    code = codebase({"shapes.py": text})
    project = code.project
    for real in classes:
        symbol = project.member(Symbol("shapes.py"), real.__name__)
        order = [each.__name__ for each in real.__mro__ if each in classes]
        assert [each.name for each in project.mro(symbol)] == order
        found = project.member(symbol, "pick")
        assert (found and found.name) == (real.pick.__qualname__ if hasattr(real, "pick") else None)
        heirs = {each.__name__ for each in classes if issubclass(each, real) and each is not real}
        assert {each.name for each in code.subclasses(symbol)} == heirs
        for attribute in symbol.node.find("attribute"):
            found, above = project.resolve(code.module("shapes.py"), attribute), super(real, real())
            assert (found and found.name) == (above.pick.__qualname__ if hasattr(above, "pick") else None)


def test_a_qualified_name_follows_the_same_order():
    code = codebase(
        {
            "a.py": """
                class Top:
                    def pick(self): pass
                class Left(Top): pass
                class Right(Top):
                    def pick(self): pass
                class Bottom(Left, Right): pass
                Bottom().pick
                """
        }
    )
    module = code.module("a.py")
    assert qualify(module, module.root.children[-1], code.project).value == "a.py:Right.pick"


def test_classes_that_python_would_refuse_still_have_an_order():
    project = codebase(
        {
            "a.py": """
                from b import Egg
                class Hen(Egg): pass
                class Top: pass
                class Middle(Top): pass
                class Muddle(Top, Middle): pass
                """,
            "b.py": """
                from a import Hen
                class Egg(Hen): pass
                """,
        }
    ).project
    hen, muddle = (project.member(Symbol("a.py"), name) for name in ("Hen", "Muddle"))
    assert [each.name for each in project.mro(hen)] == ["Hen", "Egg"]
    assert [each.name for each in project.mro(muddle)] == ["Muddle", "Top", "Middle"]
    assert project.member(hen, "lay") is None


def test_ancestors_are_named_through_aliases():
    project = codebase(
        {
            "a.py": """
                from abc import ABC as Root
                class Shape(Root): pass
                """,
            "b.py": """
                from a import Shape as Figure
                class Disc(Figure): pass
                """,
        }
    ).project
    assert project.ancestor_names(project.member(Symbol("b.py"), "Disc")) == ["Shape", "abc.ABC"]


def test_subclasses_are_found_under_any_name_and_layout():
    code = codebase(
        {
            "a.py": "class Shape: pass",
            "front.py": "from a import Shape as Figure",
            "b.py": """
                from front import Figure
                class Disc(
                    Left, Figure, Right
                ): pass
                """,
        }
    )
    assert [each.name for each in code.subclasses(code.project.member(Symbol("a.py"), "Shape"))] == ["Disc"]
