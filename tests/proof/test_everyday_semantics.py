"""Classes, numbers and everyday forms against CPython. `make bench-soundness` combines them at random."""

import importlib
import random
from pathlib import Path

import pytest

from demur.proof.logic import rationals
from demur.proof.semantics import classes

#: Each is modelled for at least one of its inputs.
EXPRESSIONS = """
x + y; x - y; x * y; x / y; x % y; x % 1.0; big / a; big * x; -x; abs(x); x < y; x == big; x >= d; bool(x); min(x, y); max(x, a); float(big); float(d)
int(x); round(x); round(x, 2); math.floor(x); math.ceil(a / b); math.trunc(q); math.isnan(x); math.isinf(x); math.isclose(x, y); math.sqrt(x)
a % x; (x - y) + (y - x); abs(x - y) == abs(y - x); (d - e) + (e - d); [float(n) for n in numeral.split(".")]; thing in bag; shelf.get(thing)
x.is_integer(); sum(fs); sum([x, y]); sorted(fs); max(fs); x in fs
d + e; d - a; d * e; d / e; -d; abs(d); d < e; d == e; Decimal(x); int(d); round(d, 1); d.is_finite(); d.is_nan(); sum(Decimal(n) for n in xs)
d.quantize(Decimal("0.01")); d.quantize(Decimal("0.1"), rounding=decimal.ROUND_HALF_UP); d.to_integral_value(decimal.ROUND_DOWN)
q + a; q / q; q // 2; q % 2; Fraction(a, b); round(q); q < x
tier is Tier.LOW; tier.value; tier.name; tier.rate(); Tier(a); Tier[s]; list(Tier); str(tier); {Tier.LOW: 1}[tier]
span.size(); span[a]; span == (a, 7); span < Span(a); span._replace(end=a); [*span]
line == Line(a); line < Line(a, b); replace(line, count=a); line in order; {line, Line(0)}; sorted(order); max(order, key=lambda n: n.count)
sorted(order, key=operator.attrgetter("cents"), reverse=True); sum(n.cents * n.count for n in order)
cart.add(a); cart.take(a); cart.size; cart.LIMIT; Cart.fee(a); Cart.empty(); Cart(a); Big(a, xs).add(1); cart is other; cart == other; isinstance(other, Cart)
row["size"]; row["note"]; row.get("note"); "note" in row; mode == "up"; things[a]; thing in things; thing is None; sum(once); table.get(s, a); cast(list[int], xs); Cents(a)
list(evens(xs)); sum(n for n in evens(xs)); Counter(xs).most_common(a); defaultdict(int, seen); x**2; x**a; not thing; thing or a
s.encode(); s.encode("ascii"); data.decode(); data.decode("latin-1"); data[a:]; a in data; list(data); data == b"a"; frozenset(xs) == {0, 1}; a in kept; len(kept)
re.sub("[:a]+", "-", s); re.sub("(a)", r"\\1\\1", s); re.sub("(a):", r"\\1", s); re.split(":", s); re.findall("[a-z]+", s, flags=re.I | re.A); bool(re.fullmatch(r"\\d{1,2}", s))
f"{x:.2f}"; f"{x:+08.1%}"; f"{d:>9,.2f}"; f"{d:.0%}"; "%.1f" % big; held.item + 1; tally[a]; seen.total(); seen == Counter(xs); a in NEXT[b]; list(zip(*grid)); list(itertools.chain(xs, span)); list(reversed(table))
d // e; d % e; d.scaleb(-2); sum(fs, 0.0); max(table, key=table.get); {**row, "size": a}; dict(table, k=a); {"a": a} | table
f"{s:<{a}}"; f"{a:0{b}d}"
set(xs) - seen.keys(); table.keys() & {s}; seen.keys() | tally.keys(); {a} <= seen.keys(); tally.keys() ^ {a}; seen.keys() == set(xs)
Counter(xs); Counter(s)["a"]; seen[a]; dict(seen); len(seen)
f"{a:02d}"; f"{a:+5}"; f"{a:*<4}"; f"{s:^5}"; f"{s:.1}"; f"{a:,}"; s.split(":", 1); s.rsplit(":", 1)
"""
STATEMENTS = """
cart.add(1)|return other and other.total ;; cart.items.append(a)|return xs ;; cart.size = a ;; cart.total += a
for n in xs[:]:|  cart.add(n) ;; row["size"] += a ;; seen[a] += 1 ;; del seen[a] ;; log.info("%s", xs[a])
try:|  cart.take(a)|except Short as error:|  return error.by
r = defaultdict(list)|for n in xs:|  r[n % 2].append(n)|return r ;; r = defaultdict(int)|r[a] += 1|return r[b], r
r = [[0] * 2 for _ in xs]|r[a][b] = 1|return r ;; r = {}|for n in xs:|  r.setdefault(n > 1, []).append(n)|return r
match span:|  case Span(0, r):|    return r|  case Span(end=7):|    return -1
match xs:|  case [r]:|    return r|  case [_, 1, *r]:|    return r
match other or tier:|  case Cart(total=r) if r:|    return r|  case Tier.LOW:|    return -1
for n in evens(xs):|  cart.total += n
r = re.compile(r"(?P<key>\\w)(:b)?").search(s)|return r and (r.groups(), r["key"], r.span(2), r.group(a))
match table:|  case {"a": r}:|    return r ;; seen.update(xs) ;; r = [n[:] for n in grid]|r[0][a] = 5|return r ;; log.info("a", extra={"k": xs[a]})
r = 0.0|for n in fs:|  r += n|return r
"""
BODIES = [f"return {each.strip()}" for line in EXPRESSIONS.strip().splitlines() for each in line.split(";")]
BODIES += [
    each.strip().replace("|", "\n") for line in STATEMENTS.strip().splitlines() for each in line.split(";;")
]


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return map(importlib.import_module, ("soundness_objects", "soundness_modules"))


@pytest.mark.parametrize("body", BODIES)
def test_an_operation_agrees_with_cpython(session, bench, body):
    grammar, comparison = bench
    outcomes = comparison.compare(session, grammar.module_with(body, random.Random(0), 24, is_plain=True))
    assert set(outcomes) - {"refused"} == {"agree"}


@pytest.mark.parametrize("reader", ["float", "Decimal"])
def test_reading_a_number_agrees_with_cpython(session, bench, reader):
    grammar, comparison = bench
    module = grammar.module_with(f"return {reader}(numeral)", random.Random(0), is_plain=True)
    every = module._replace(inputs=[f"{each}," for each in grammar.NUMERALS])
    assert set(comparison.compare(session, every)) == {"agree"}


def test_no_generated_module_differs_from_cpython(session, bench):
    grammar, comparison = bench
    counts, differing = comparison.survey(session, map(grammar.generate, range(80)))
    assert differing == []
    assert counts["agree"] > 40


@pytest.mark.parametrize(
    ("owner", "guard", "body"),
    [
        (rationals, "rounded", "return x * y"),
        (classes.Class, "is_set_unseen", "return cart.LIMIT"),
    ],
)
def test_the_comparison_fails_once_a_guard_is_taken_out(session, bench, monkeypatch, owner, guard, body):
    grammar, comparison = bench
    monkeypatch.setattr(owner, guard, lambda *given: given[1] if owner is rationals else False)
    modules = (grammar.module_with(body, random.Random(seed)) for seed in range(100))
    assert any(comparison.survey(session, [each])[1] for each in modules)
