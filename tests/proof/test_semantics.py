"""The evaluator against CPython: on concrete values, and on symbolic ones that are given values afterwards."""

import ast
import copy
import itertools
import random
import sys

import pytest

from demur.proof import api, goals
from demur.proof.axioms import chains
from demur.proof.contracts import contract_of
from demur.proof.logic import terms as t
from demur.proof.logic.evaluation import NoValue, State
from demur.proof.logic.smt import Script
from demur.proof.obligations import Method, explore
from demur.proof.semantics import (
    interpreter,
    prelude,
    prelude_coding,
    prelude_facts,
    prelude_text,
    shapes,
    type_hints,
    values,
)
from demur.proof.solvers import QUICK, SECOND_OPINION
from demur.proof.subject import for_running
from demur.sandbox.guest.inputs.arguments import ArgumentGenerator

TYPES = {
    "a": "int",
    "b": "int",
    "c": "int",
    "p": "bool",
    "q": "bool",
    "s": "str",
    "u": "str",
    "w": "str",
    "o": "int | None",
}
TYPES |= {
    "xs": "list[int]",
    "ys": "list[int]",
    "ws": "list[str]",
    "rows": "list[list[int]]",
    "ts": "tuple[int, ...]",
}
TYPES |= {
    "d": "dict[int, int]",
    "e": "dict[str, int]",
    "m": "set[int]",
    "n": "set[int]",
    "ps": "list[tuple[int, int]]",
}
EXPRESSIONS = """
a + b; a - b; a * b; a // b; a % b; a // -3; a % -3; (2 * a + 1) // 2; -a; +p; ~a; a ** 3; a ** abs(b); 2 ** abs(a); a << b; a >> b
a & b; a | b; a ^ b; a & 10; 5 | a; a ^ 6; p & q; p | q; p ^ q; p + q; p * a; p == a; a < b <= c; a != b == c; a > p
a and b; a or s; not xs; p and (a or b); a if p else None; o or 0; o is None; o == a; p is True; xs is ys; a < 2.5; a == 2.0; -1.5 >= a
abs(a); min(a, b); max(a, b, c); max(p, a); divmod(a, b); pow(a, 2); pow(a, abs(b), c); round(a); int(p); bool(s); bin(a); str(a); str(p)
math.gcd(a, b); math.isqrt(a); math.factorial(a); math.prod(xs); min(a, math.inf); isinstance(o, int); isinstance(p, (str, int)); type(p) is int
xs[a]; xs[-1]; xs[a:]; xs[:a]; xs[a:b]; xs[::-1]; xs[a:b:c]; xs[a::-2]; xs[1::2]; xs[o:]; xs + ys; xs * a; 2 * xs; [a, b][c]; [*xs, a]; ts + (a,)
len(xs); a in xs; xs == ys; xs < ys; xs >= ys; (a, b) < (b, c); xs == ts; xs.index(a); xs.count(a); list(ts); tuple(xs); rows[a][b]; xs in rows
sum(xs); sum(xs, a); min(xs); max(xs); max(xs, default=None); max(xs, key=abs); min(ps); max(ws, key=len); min(ws); any(xs); all(xs)
sorted(xs); sorted(xs, reverse=True); sorted(xs, key=abs); sorted(xs, key=lambda x: x % 2, reverse=p); sorted(ps); sorted(ws); sorted(s); sorted(m)
sorted(list(set(xs))); sum(list(m)); max(list(d)); sorted(list(s)); set(s); set(s) == set(u); u in set(s); set(s) - set(ws); set(ws)
list(range(a)); list(range(a, b, c)); len(range(a, b, -2)); a in range(b, c); a in range(0, b, 2); range(a, b)[c]; list(reversed(xs))
list(enumerate(xs, a)); list(zip(xs, s)); list(map(abs, xs)); list(filter(None, xs)); sum(map(len, rows)); list(filter(lambda x: x > a, xs))
[x * x for x in xs]; [x for x in xs if x > a]; [6 // x for x in xs]; [x + y for x, y in ps]; [x for row in rows for x in row]; [xs[i] for i in range(a)]
[x if x else None for x in xs]; [(x, y) for x in xs for y in ys if x < y]; sum(x > 0 for x in xs); {x % 3 for x in xs}; {k: a for k in (1, b)}
all(x > a for x in xs); any(6 // x > 1 for x in xs); all(xs[i] for i in range(a) if i != b); any(x == y for x in xs for y in ys); all(x > 0 for x in m)
"%d:%s" % (a, o); "<%s>" % s; "{}{}-{}".format(s, p, xs[a]); "%d %d" % (10 ** 4300 * a, 1 // b); "" % (); "%s" % (w,); "{}".format(o)
sum(x for x in xs if x > a); sum([6 // x for x in xs if x != a]); sum(x * y for x in xs for y in ys if y); math.prod(x for x in xs if x); sum(x for x in m if x > a)
sum(x > 0 for row in rows if row for x in row); next((x for x in xs if x > a), None); next((i for i, x in enumerate(s) if x == u), -1); math.floor(a); math.ceil(p)
sorted([a, b, c]); sorted((a, 1, b, c), reverse=p); next(x for x in (o, a) if x is not None)
sum(xs, p); sum(6 // x for x in xs); min(6 // x for x in xs); {6 // x for x in xs}; dict((x, 6 // x) for x in xs); m.union(6 // x for x in xs)
min(xs, key=lambda x: 6 // x); max(a, b, c, key=lambda x: 6 // x); "a".maketrans("b", "c"); dict({a: b}); m.isdisjoint(xs); max(x + 1 for x in m)
s.zfill(a); ("-" + s).zfill(a); s.partition(u); s.rpartition(u); s.split(sep=u); a.bit_length(); dict(ps); {x: y for x, y in ps if x}; dict(zip(ws, xs))
s[a]; s[a:b]; s[::-1]; s + u; s * a; s == u; s < u; u in s; len(s); ord(s[0]); chr(a); list(s); f"{s}:{a}"; int(s); int(str(a))
s.isspace(); s.isalpha(); s.isdigit(); s.isdecimal(); s.isnumeric(); s.isalnum(); s.isupper(); s.islower(); s.isascii(); s.upper(); s.lower(); s.swapcase()
s.strip(); s.lstrip(u); s.rstrip(); s.startswith(u); s.endswith((u, w)); s.removeprefix(u); s.removesuffix(u); s.find(u); s.rfind(u); s.index(u)
s.count(u); s.split(); s.split(u); s.replace(u, w); s.replace("a", ""); s.join(ws); "".join(reversed(s)); "-".join([s, u]); s.rjust(a); s.ljust(a, "0")
s.capitalize(); s.title(); s.casefold(); s.center(a, "*"); s.splitlines(); s.isidentifier(); s.isprintable(); repr(s); hex(a); f"{s!r}{a:02x}{b:X}{c:b}"
"%3d|%-3s|%02x%%" % (a, s, b); "%(k)s" % {"k": a}; "%r %s" % (s, a); "{1}{0:>3}{k!r}".format(a, s, k=u); format(a, "03d"); round(a, 1); isinstance(o, str | int)
{**d, a: 1}; d | dict(ps); dict.fromkeys(xs, a); next(iter(d), None); list(itertools.pairwise(xs)); list(zip(xs, xs, strict=True)); a in frozenset(xs)
d[a]; a in d; d.get(a); d.get(a, b); len(d); list(d); list(d.values()); list(d.items()); a in d.values(); e[s]; dict(d); d == {a: b}; {a: 1, b: 2}; sum(d.values())
set(xs); len(set(s)); {a, b}; a in m; m | n; m & n; m - n; m ^ n; m <= n; m < n; m == n; m.union(xs); m.issubset(xs); m.isdisjoint(n); sum(m); max(m)
"""
STATEMENTS = """
xs[::3] = sorted(xs[::3]) ;; xs[a:b:2] = ys ;; xs[1::2] = [a] ;; xs[::2] = xs
xs[a] = b ;; xs[a] += b ;; xs[a:b] = ys ;; del xs[a] ;; del xs[a:b] ;; xs.append(a) ;; xs.extend(ys) ;; xs += ts ;; xs *= 2 ;; xs.insert(a, b) ;; r = xs.pop()
r = xs.pop(a) ;; xs.remove(a) ;; xs.reverse() ;; xs.sort() ;; xs.sort(key=abs, reverse=True) ;; xs.clear() ;; r = xs.copy(); r.append(1) ;; r = xs; r.append(1)
xs[a], xs[b] = xs[b], xs[a] ;; r, a = xs ;; a, *r, b = xs ;; r = [[0]] * 2; r[0].append(a) ;; r = [[0], [1]]; r[1][a] = 5 ;; xs.extend(y + 1 for y in ys)
d[a] = b ;; d[a] += 1 ;; del d[a] ;; r = d.pop(a, None) ;; r = d.setdefault(a, b) ;; m.add(a) ;; m.discard(a) ;; m.remove(a) ;; m |= n ;; m -= n ;; m.update(xs) ;; d.update(dict(ps))
assert a, "no" ;; r = (b := a + 1) * b ;; del a; r = a ;; r = [x for x in (1, 2)]; a = a if p else r ;; raise KeyError(f"{a}") from None
raise KeyError("%d of %s" % (10 ** 4300 * a, ws[b])) ;; assert p, "{}".format(xs[a])
"""
PROGRAMS = [
    "try:\n r = 1 // a\nexcept ArithmeticError:\n r = -1\nelse:\n r = xs[r]\nfinally:\n xs.append(0)",
    "try:\n return xs[a]\nfinally:\n if p:\n  return 7",
    "try:\n try:\n  d[a]\n except KeyError as error:\n  if p:\n   raise\n  r = 1\nexcept LookupError:\n r = 2",
    "for x in xs:\n if x < 0:\n  continue\n if x == a:\n  break\nelse:\n x = 9\nr = x",
    "for x in xs:\n if x == a:\n  xs.remove(x)",
    "for i, x in enumerate(xs):\n xs[-1 - i] = x + 1",
    "while a > 0:\n a -= 2\n try:\n  if a == b:\n   break\n finally:\n  r = a\nelse:\n r = 'out'",
    "match o:\n case None:\n  r = 1\n case 0 | -1:\n  r = 2\n case b if b > a:\n  r = 3\nr = r, b",
    "match p or s:\n case True:\n  r = 1\n case '' | 1:\n  r = 2\n case _:\n  r = 3",
    "g = (x + a for x in xs if x)\nr = sum(g)",
    "def rest(x, *others):\n return x, others\nr = rest(a), rest(*(a, b), c)",
    "def add(x, y):\n return x + y + a\na += 1\nr = add(y=b, x=c)",
]
OPERATIONS = [
    f"return {each.strip()}" for line in EXPRESSIONS.strip().splitlines() for each in line.split(";")
]
OPERATIONS += [
    each.strip() for line in STATEMENTS.strip().splitlines() for each in line.split(";;")
] + PROGRAMS


def subject_of(body):
    names = [
        name
        for name in TYPES
        if any(isinstance(n, ast.Name) and n.id == name for n in ast.walk(ast.parse(body)))
    ]
    signature = ", ".join(f"{name}: {TYPES[name]}" for name in names)
    lines = "".join(f"    {line}\n" for line in ["r = None", *body.splitlines(), "return r"])
    return api.from_text(f'import itertools, math\ndef f({signature}):\n    """post: True"""\n{lines}')


def exactly(value):
    """A form in which True differs from 1, and a dict's order counts."""
    if isinstance(value, set):
        return "set", sorted(map(repr, value))
    if isinstance(value, list | tuple | dict):
        return type(value).__name__, [
            exactly(x) for x in (value.items() if isinstance(value, dict) else value)
        ]
    return repr(value)


def on_cpython(subject, arguments):
    scope, arguments = {}, copy.deepcopy(arguments)
    exec(subject.files[subject.path], scope)
    try:
        return exactly([scope["f"](*arguments), arguments])
    except Exception as error:
        return type(error).__name__


def concretely(claim, arguments):
    passed = []
    try:
        result = interpreter.run(
            claim.function, lambda m: passed.extend(values.lift(x, m.new) for x in arguments) or passed
        )
    except values.Raised as raised:
        return raised.kind.__name__
    return exactly([values.lower(result), tuple(map(values.lower, passed))])


def state_of(goal, arguments):
    bindings = {}
    for shape, unknown, value in zip(goal.shapes, goals.generic_arguments(goal), arguments, strict=True):
        bindings |= shapes.bind(shape, unknown, values.lift(value))
    return State().after(bindings)


def symbolically(exploration, state):
    """The end of the one path that this input takes. Loops are crossed by their entry and step obligations."""
    apart = [o for o in exploration.obligations if len(set(map(id, o.arguments))) == len(o.arguments)]
    passed = ()
    while True:
        (end,) = [
            o
            for o in apart
            if o.passed == passed
            and all(state.value(x) for x in o.facts[passed[-1].facts if passed else 0 :])
        ]
        if not end.loop:
            break
        passed = (*(passed[: passed.index(end.loop)] if end.kind == "step" else passed), end.loop)
        state = state.after(end.bindings)
    if end.kind != "post":
        return end.what if end.kind == "raise" else f"{end.kind}: {end.what}"
    final = [
        values.lower(end.names[name], state.value)
        for name in ("__return__", *exploration.goal.function.parameters)
    ]
    return exactly([final[0], tuple(final[1:])])


def compare(session, body, count):
    subject = subject_of(body)
    (claim,), prover, maker = (
        subject.claims,
        session.prover(subject),
        ArgumentGenerator(["\u00df", "\u00b2", "\u2003", " "], 1),
    )
    goal = prover.goal_of(claim)
    exploration = explore(goal, prover.theory, Method())
    for number in range(count):
        arguments = maker.arguments(goal.shapes, 1 + number % 4)
        expected = on_cpython(subject, arguments)
        assert concretely(claim, arguments) == expected, (body, arguments)
        assert symbolically(exploration, state_of(goal, arguments)) == expected, (body, arguments)


@pytest.mark.parametrize("body", OPERATIONS)
def test_an_operation_agrees_with_cpython_in_both_modes(session, body):
    compare(session, body, 25)


@pytest.mark.parametrize("body", ["xs.insert(a, 0)", "xs.pop(a)", "len(range(a))"])
def test_a_number_that_overflows_a_machine_word_is_outside_the_subset(session, body):
    subject, arguments = subject_of(body), (2**63, [1])[: 1 + ("xs" in body)]
    prover = session.prover(subject)
    goal = prover.goal_of(subject.claims[0])
    assert on_cpython(subject, arguments) == "OverflowError"
    assert "beyond sys.maxsize" in symbolically(
        explore(goal, prover.theory, Method()), state_of(goal, arguments)
    )


@pytest.mark.parametrize(
    "test", ["xs == sorted(xs)", "sorted(xs) == xs", "xs == sorted(ys)", "ws == sorted(ws)"]
)
def test_a_precondition_that_says_sorted_admits_what_cpython_admits(session, test):
    subject = api.from_text(
        f'def f(xs: list[int], ys: list[int], ws: list[str]):\n """\n pre: {test}\n post: True\n """'
    )
    prover, maker = session.prover(subject), ArgumentGenerator([], 4)
    goal = prover.goal_of(subject.claims[0])
    (end,) = explore(goal, prover.theory, Method()).obligations
    for arguments in (maker.arguments(goal.shapes, 3) for _ in range(60)):
        expected = eval(test, dict(zip(goal.function.parameters, arguments, strict=True)))
        assert state_of(goal, arguments).value(t.conjoin(*end.facts)) == expected, arguments


@pytest.mark.parametrize(
    ("test", "count"),
    [
        ("all(xs[i] <= xs[i + 1] for i in range(len(xs) - 1))", 1),
        ("all(xs[i - 1] > xs[i] + 1 for i in range(2, len(xs)))", 1),
        ("all(x < y for x, y in zip(xs, xs[1:]))", 1),
        ("all(xs[i] <= xs[i + 1] + 1 for i in range(len(xs) - 1))", 0),
        ("all(xs[i] <= xs[i + 2] for i in range(len(xs) - 2))", 0),
    ],
)
def test_an_order_of_neighbours_gives_a_true_order_of_all_pairs(session, test, count):
    subject = subject_of(f"return {test}")
    prover = session.prover(subject)
    goal = prover.goal_of(subject.claims[0])
    (end,) = [o for o in explore(goal, prover.theory, Method()).obligations if o.kind == "post"]
    facts = list(chains([end.names["__return__"]]))
    assert len(facts) == count
    for xs in itertools.product((0, 1, 2, 4), repeat=4):
        assert state_of(goal, [list(xs)]).value(t.conjoin(*facts)), xs


def random_program(chance):
    pick = chance.choice
    start = pick(["[]", "[1, 2]", "xs"])
    # Changing a list that has two names, one of which a loop rebinds, is outside the subset.
    rebinding = ["zs = zs + [r]", "zs = xs[:]"] * (start != "xs")

    def number(depth=2):
        if not depth or chance.random() < 0.3:
            return pick(["a", "b", "r", "1", "-2", "3", "len(xs)", "len(zs)"])
        forms = [
            "({} + {})",
            "({} - {})",
            "({} // {})",
            "({} % {})",
            "min({}, {})",
            "({} or {})",
            "xs[{}]",
            "zs[{}]",
        ]
        return pick(forms).format(number(depth - 1), number(depth - 1))

    def test():
        return pick(["{} < {}", "{} == {}", "{} in xs", "{} and not {}", "0 <= {} <= {}"]).format(
            number(1), number(1)
        )

    def block(depth, in_loop):
        lines = []
        for _ in range(chance.randint(1, 2)):
            simple = [
                f"{pick('abr')} = {number()}",
                f"r += {number(1)}",
                f"zs.append({number(1)})",
                f"xs[{number(0)}] = {number(1)}",
            ]
            simple += [*rebinding, "zs.pop()", *["break", "continue"] * in_loop]
            heads = [f"if {test()}:", f"for a in range(min({number(0)}, 3)):", "for b in xs[:3]:", "try:"]
            if not depth or chance.random() < 0.45:
                lines.append(pick(simple))
                continue
            head = pick(heads)
            lines += [head, *[f" {line}" for line in block(depth - 1, in_loop or head.startswith("for"))]]
            tail = pick(["except IndexError:", "finally:"]) if head == "try:" else pick(["else:", None])
            lines += [tail, *[f" {line}" for line in block(0, in_loop)]] if tail else []
        return lines

    return "\n".join([f"r = 0\nzs = {start}", *block(2, False), "r = r, a, b, zs"])


@pytest.mark.parametrize("seed", range(60))
def test_a_random_program_agrees_with_cpython_in_both_modes(session, seed):
    compare(session, random_program(random.Random(seed)), 12)


@pytest.mark.parametrize("effort", [QUICK[0], SECOND_OPINION], ids=["z3", "cvc5"])
def test_solvers_give_terms_the_values_that_python_does(session, effort):
    a, b = (t.apply(t.Symbol(name, t.INT)) for name in "ab")
    terms = [
        t.divide(a, b),
        t.modulo(a, b),
        t.divide(a, t.number(-3)),
        t.modulo(a, t.number(3)),
        t.positive_part(a - b),
        a * b,
    ]
    for x, y in [(7, 2), (-7, 2), (7, -2), (-7, -2), (0, 5), (-6, -3)]:
        given = [t.equal(a, t.number(x)), t.equal(b, t.number(y))]
        wanted = [x // y, x % y, x // -3, x % 3, max(x - y, 0), x * y]
        agree = t.conjoin(
            *[t.equal(term, t.number(value)) for term, value in zip(terms, wanted, strict=True)]
        )
        assert session.solvers.status(Script([*given, t.negate(agree)]), effort) == "unsat"
        assert session.solvers.status(Script([*given, agree]), effort) == "sat"


PRELUDE = vars(prelude) | vars(prelude_coding) | vars(prelude_facts)


def contract_holds(name):
    """A function's contract as CPython evaluates it, on the result that CPython gives."""
    function = interpreter.prelude_module().functions[name]
    contract, parameters = contract_of(function.node, name), ", ".join(function.parameters)
    pre, post = (
        " and ".join(f"({c.text})" for c in clauses) or "True" for clauses in (contract.pre, contract.post)
    )
    text = f"lambda {parameters}: not ({pre}) or (lambda __return__: {post})(NATIVE['{name}']({parameters}))"
    return eval(text, PRELUDE)


#: They need a pattern, and are compared with CPython among the everyday forms.
OF_PATTERNS = ("match_spans", "substituted", "pieces")
CHOICES = {"unicode_case": 6, "about_unicode_case": 6, "has_form": 3, "float_power": 9}
ANY = {
    "keys": ["list[int]", "list[str]", "list[tuple[int, int]]"],
    "xs": ["list[int]", "list[str]"],
    "rows": ["list[list[int]]"],
}


@pytest.mark.parametrize("name", sorted(set(prelude.NATIVE) - {"unicode_class", *OF_PATTERNS}))
def test_the_prelude_agrees_with_cpython(name):
    parameters, maker = (
        interpreter.prelude_module().functions[name].node.args.args,
        ArgumentGenerator(["\u00df", "-", "_", " ", "\u00b2", 2, 10], 2),
    )
    holds, pre = (
        contract_holds(name),
        contract_of(interpreter.prelude_module().functions[name].node, name).pre,
    )
    admitted = 0
    for number in range(600):
        texts = [
            maker.rng.choice(ANY[p.arg]) if ast.unparse(p.annotation) == "Any" else p.annotation
            for p in parameters
        ]
        types = [type_hints.shape_of(ast.Constant(x) if isinstance(x, str) else x) for x in texts]
        maker.is_wild = number % 2 and "float" in str(types)
        arguments = maker.arguments(list(map(for_running, types)), 1 + number % 5)
        arguments = (arguments[0], number % CHOICES[name]) if name in CHOICES else arguments
        assert holds(*arguments), arguments
        if all(
            eval(c.text, PRELUDE | {p.arg: x for p, x in zip(parameters, arguments, strict=True)})
            for c in pre
        ):
            admitted += 1
            assert repr(PRELUDE[name](*arguments)) == repr(prelude.NATIVE[name](*arguments)), arguments
    assert admitted > 10


def test_character_classes_agree_with_cpython_on_every_code_point():
    holds = contract_holds("unicode_class")
    kinds = {}
    for code in range(sys.maxunicode + 1):
        c = chr(code)
        assert prelude.is_space(code) == c.isspace()
        kind = (
            c.isalpha(),
            c.isupper(),
            c.islower(),
            c.istitle(),
            c.isdecimal(),
            c.isdigit(),
            c.isnumeric(),
            c.isalnum(),
            c.isspace(),
        )
        kinds.setdefault((kind, min(code, 128)), c)
    cased = "".join(map(chr, range(sys.maxunicode + 1)))
    changing = [c for c in cased if c.upper() != c or c.lower() != c or c.casefold() != c]
    for mapping_holds in map(contract_holds, ("unicode_case", "about_unicode_case")):
        assert all(mapping_holds(c, method) for c in changing for method in range(6))
    # The model sees a character beyond ASCII only through these classes, so one of each kind stands for all.
    for c in kinds.values():
        assert holds(ord(c))
        for name in (
            "isspace",
            "isalpha",
            "isdigit",
            "isdecimal",
            "isnumeric",
            "isalnum",
            "isupper",
            "islower",
            "upper",
            "lower",
            "swapcase",
            "capitalize",
            "title",
            "casefold",
        ):
            for text in (c, c + "a", "A" + c):
                assert getattr(prelude_text, f"str_{name}")(text) == getattr(text, name)(), (name, text)


def test_what_a_solver_is_told_of_the_prelude_is_true(session):
    checked = 0
    for body in (
        "sum(xs[a:])",
        "[x for x in xs if x > a]",
        "sorted(xs)",
        "s.split()",
        "s.join(ws)",
        "max(xs)",
        "set(xs)",
        "str(a)",
        "a ** abs(b)",
    ):
        subject = subject_of(f"return {body}")
        prover, maker = session.prover(subject), ArgumentGenerator([" "], 3)
        goal = prover.goal_of(subject.claims[0])
        for end in (o for o in explore(goal, prover.theory, Method()).obligations if o.kind == "post"):
            result = end.names["__return__"]
            facts, _ = prover.checker.axioms.about(shapes.encode(shapes.shape_of(result), result), 2, False)
            for state in (state_of(goal, maker.arguments(goal.shapes, 3)) for _ in range(8)):
                for fact in facts:
                    try:
                        assert state.value(fact), body
                        checked += 1
                    except (NoValue, KeyError):
                        continue
    assert checked > 500
