"""What became of each old definition."""

import textwrap

import pytest

from demur.change.model import Change
from demur.change.tree import tree_of
from demur.model.counterparts import Counterparts
from demur.model.edits import Edits

FARE = """
    def fare(miles, zone):
        if miles < 0:
            raise ValueError("negative")
        return round(miles * zone.rate + zone.flat, 2)
    """
METER = """
    class Meter:
        def read(self, unit):
            return self.dial.value(unit) * self.scale + self.offset
    """
OTHER = """
    def greet(name, title):
        print("Hello", name)
    """
CASES = {
    "edited in place": (FARE, {"a.py": FARE.replace("2)", "3)")}, ("same", "fare", "certain")),
    "moved": (FARE, {"a.py": "", "b.py": FARE}, ("moved", "fare", "certain")),
    "moved and edited": (FARE, {"a.py": "", "b.py": FARE.replace("2)", "3)")}, ("moved", "fare", "likely")),
    "made private": (FARE, {"a.py": FARE.replace("fare", "_fare")}, ("renamed", "_fare", "likely")),
    "renamed": (FARE, {"a.py": FARE.replace("fare", "cost")}, ("renamed", "cost", "likely")),
    "renamed and edited": (
        FARE,
        {"a.py": FARE.replace("fare", "cost").replace("<", "<=")},
        ("renamed", "cost", "likely"),
    ),
    "renamed with its parameters": (
        FARE,
        {"a.py": FARE.replace("fare", "cost").replace("miles", "km")},
        ("renamed", "cost", "guess"),
    ),
    "a method renamed with its class": (
        METER,
        {"a.py": METER.replace("Meter", "Gauge").replace("read", "show")},
        ("renamed", "Gauge.show", "likely"),
    ),
    "deleted beside a new one": (FARE, {"a.py": OTHER}, ("gone", None, "likely")),
}


@pytest.mark.parametrize(("old", "head", "wanted"), CASES.values(), ids=CASES)
def test_the_fate_of_a_function(old, head, wanted):
    sides = ({path: textwrap.dedent(text) for path, text in side.items()} for side in ({"a.py": old}, head))
    change = Change(*map(tree_of, sides))
    edits = Edits(change, change.files)
    function = edits.base.module("a.py").nodes("function")[0]
    (fate, new), certainty = Counterparts(edits.head, edits.all).of(function)
    assert (fate, new and new.name, certainty) == wanted
