"""Look for false proofs, in generated modules and in mutants of programs that are proved.

On a generated module, no path that the prover follows may end otherwise than on CPython.

No mutant that CPython shows to break its contract may be proved, or be proved equal to its original.
The prover is asked alone, without the runs that would refute a mutant first. By default a mutant gets as
many rounds of search as its original needed. With --full it gets them all.
"""

import argparse
import ast
import copy
import gc
import itertools
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import soundness_grammar
import soundness_objects
from soundness_modules import survey

from demur.proof.api import Session, from_text, load
from demur.proof.equality import compare
from demur.proof.semantics.values import Unsupported
from demur.proof.trials import request_for
from demur.sandbox.guest.proof import runner

HERE = Path(__file__).parent
_MODULES_A_SESSION = 10_000
OTHERS = [
    [ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod],
    [ast.Div, ast.Mult, ast.Sub],
    [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq],
    [ast.And, ast.Or],
    [ast.In, ast.NotIn],
    [ast.Is, ast.IsNot],
]


def originals(only_everyday):
    """Each claim with its function as a file of its own, which has all else that it needs."""
    texts = HERE.parent / "tests/proof/programs/contracts.txt", *sorted(HERE.glob("everyday_contracts/*"))
    corpus, *everyday = (from_text(each.read_text()) for each in texts)
    for subject in everyday if only_everyday else (load(HERE / "operator_programs"), corpus, *everyday):
        names = {claim.name for claim in subject.claims}
        scope = subject.claims[0].scope.tree
        shared = [node for node in scope.body[1:] if getattr(node, "name", "") not in names]
        for claim in subject.claims:
            if not claim.name.startswith(("false_", "vacuous_")):
                node = copy.deepcopy(claim.function.node)
                clauses = [
                    f"{k}: {c.text}" for k in ("pre", "post", "raises") for c in getattr(claim.contract, k)
                ]
                node.args, node.body = claim.signature, node.body[ast.get_docstring(node) is not None :]
                yield shared, node, ast.Expr(ast.Constant("\n".join(clauses)))


def mutate(function, chance):
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    names = sorted(
        {n.id for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store) and hasattr(n, "id")}
    )
    names += [each.arg for each in function.args.args]
    attributes = sorted({node.attr for node in nodes if isinstance(node, ast.Attribute)})

    def other(op):
        return chance.choice(next((kinds for kinds in OTHERS if type(op) in kinds), [type(op)]))()

    match node := chance.choice(nodes):
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp():
            node.op = other(node.op)
        case ast.Compare():
            node.ops[0] = other(node.ops[0])
        case ast.Constant(int(value)):
            node.value = not value if isinstance(value, bool) else value + chance.choice([-2, -1, 1, 2])
        case ast.Constant(float(value)):
            node.value = chance.choice([-value, value * 2, value + 1e-9, value - 1e-9])
        case ast.Attribute(_, name) if name in attributes:
            node.attr = chance.choice(attributes)
        case ast.Call(ast.Name("min" | "max") as called):
            called.id = "min" if called.id == "max" else "max"
        case ast.Name(name) if name in names:
            node.id = chance.choice(names)
        case ast.If() | ast.While() if chance.random() < 0.4:
            node.test = ast.UnaryOp(ast.Not(), node.test)
        case ast.If() | ast.While() | ast.For():
            extra = [ast.Pass()] if isinstance(node, ast.If) else [ast.Break(), ast.Continue()]
            node.body[chance.randrange(len(node.body))] = chance.choice(extra)
        case ast.Subscript(_, ast.Name() | ast.BinOp() as index):
            node.slice = ast.BinOp(index, chance.choice([ast.Add(), ast.Sub()]), ast.Constant(1))
        case ast.Call(ast.Name("range"), [*_, last]):
            node.args[-1] = ast.BinOp(last, chance.choice([ast.Add(), ast.Sub()]), ast.Constant(1))
        case ast.Return(ast.Name() as value) | ast.Assign(_, ast.Name() as value):
            node.value = ast.BinOp(value, other(ast.Add()), ast.Constant(chance.choice([1, 2])))


def text_of(shared, function, contract):
    function = copy.copy(function)
    function.body = [contract, *function.body]
    return ast.unparse(ast.Module([*shared, function], []))


def mutants(shared, function, contract, chance):
    """Mostly with one fault, and with two as those run out."""
    seen = {text_of(shared, function, contract)}
    for number in range(600):
        mutant = copy.deepcopy(function)
        for _ in range(1 + (number > 250)):
            mutate(mutant, chance)
        if (text := text_of(shared, mutant, contract)) not in seen:
            seen.add(text)
            yield text


def is_broken(subject, folder):
    """These programs are the repository's own, so they run in this process."""
    (path := Path(folder, "mutant.py")).write_text(subject.files[subject.path])
    found = {}
    request = request_for(subject, subject.claims[-1], tries=40) | {
        "path": str(path),
        "shrinks": False,
        "seconds": 0.03,
    }
    gc.disable()  # collecting the prover's terms would use up the mutant's time
    runner.search(request, lambda **more: found.update(more))
    gc.enable()
    return "failure" in found


def rounds_to_prove(session, subject, most):
    """None if it is not proved."""
    prover = session.prover(subject)
    session.solvers.forget()
    try:
        attempts = itertools.islice(prover.attempts(prover.goal_of(subject.claims[-1])), most)
        return next((number for number, verdict in enumerate(attempts, 1) if verdict.holds), None)
    except Unsupported:
        return None


def modules_agree(what, generate, count, seed):
    counts = Counter()
    for first in range(0, count, _MODULES_A_SESSION):
        with Session() as session:
            seeds = range(seed * count + first, seed * count + min(first + _MODULES_A_SESSION, count))
            found, differing = survey(session, map(generate, seeds))
        counts += found
        for text in differing:
            print(f"DIFFERS from CPython:\n{text}", flush=True)
        print(f"{counts.total()} modules", file=sys.stderr, flush=True)
    print(
        f"{counts['differ']} of {count} {what} differ from CPython: {counts['agree']} agree, "
        f"{counts['refused']} are refused and {counts['does not load']} do not load"
    )
    return not counts["differ"]


def mutants_fail(options):
    chance, broken, wrong = random.Random(options.seed), 0, 0
    with Session() as session, tempfile.TemporaryDirectory() as folder:
        queues = []
        for original in originals(options.everyday):
            if rounds := rounds_to_prove(session, from_text(text_of(*original)), 2):
                queues.append([0, rounds, mutants(*original, chance)])
        programs = len(queues)
        while queues and broken < options.mutants:
            # Each program gets about the same share of the solver's work.
            queue = min(queues, key=lambda each: each[0])
            if (text := next(queue[2], None)) is None:
                queues.remove(queue)
            elif is_broken(subject := from_text(text), folder):
                broken, asked = broken + 1, session.solvers.asked
                if rounds_to_prove(session, subject, None if options.full else queue[1]):
                    wrong += 1
                    print(f"PROVED, and broken:\n{text}\n", flush=True)
                queue[0] += 2 + session.solvers.asked - asked + session.solvers.wasted // 10_000
                if broken % 100 == 0:
                    print(f"{broken} mutants", file=sys.stderr, flush=True)
    print(
        f"{wrong} proved of {broken} mutants that CPython shows to be broken, from {programs} proved programs"
    )
    return not wrong and broken >= options.mutants


def mutants_differ(options):
    chance, broken, wrong = random.Random(options.seed), 0, 0
    programs = [(each, mutants(*each, chance)) for each in originals(options.everyday)]
    chance.shuffle(programs)
    with Session() as session, tempfile.TemporaryDirectory() as folder:
        for original, texts in itertools.islice(itertools.cycle(programs), 10 * options.pairs):
            if broken < options.pairs and (text := next(texts, None)) and is_broken(from_text(text), folder):
                broken += 1
                if compare(session, text_of(*original), text, original[1].name, "program.py").proved:
                    wrong += 1
                    print(f"PROVED EQUAL to its original, and broken:\n{text}\n", flush=True)
    print(f"{wrong} of {broken} broken mutants are proved equal to their originals")
    return not wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modules", type=int, default=100_000)
    parser.add_argument("--objects", type=int, default=20_000, help="modules with classes and numbers")
    parser.add_argument("--mutants", type=int, default=2000)
    parser.add_argument("--pairs", type=int, default=150, help="mutants to compare with their originals")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--everyday", action="store_true", help="only mutants of the everyday contracts")
    parser.add_argument("--full", action="store_true")
    options = parser.parse_args()
    gc.set_threshold(50_000)  # terms are many, and live long
    kinds = [
        ("generated modules", soundness_grammar.generate, options.modules),
        ("modules with classes and numbers", soundness_objects.generate, options.objects),
    ]
    agree = [modules_agree(*kind, options.seed) for kind in kinds if kind[-1]]
    fail = not options.mutants or mutants_fail(options)
    differ = not options.pairs or mutants_differ(options)
    return int(not (all(agree) and fail and differ))


if __name__ == "__main__":
    sys.exit(main())
