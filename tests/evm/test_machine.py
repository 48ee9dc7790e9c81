"""The machine against py-evm, on known values and on unknown ones that are filled in afterwards."""

import itertools
import os
import random

import pytest
from evm.evm_assembly import assemble

from demur.proof.evm.semantics import machine, opcodes, reference
from demur.proof.evm.semantics.words import OPERATIONS
from demur.proof.evm.semantics.world import (
    ADDRESS,
    BALANCES,
    BLOCK_HASHES,
    CODE_SIZES,
    SURROUNDINGS,
    Chain,
    Transaction,
    World,
)
from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import Data
from demur.proof.evm.symbolic.evaluation import Inputs
from demur.proof.evm.symbolic.paths import WORD, Path, SymbolicPath, explore
from demur.proof.evm.symbolic.stops import CutShort, Unsupported

MAIN, OTHER, THIRD, SENDER, PLAIN = 0xAAAA, 0xBBBB, 0xCCCC, 0x5E4DE4, 0xE0A
EDGES = [
    0,
    1,
    2,
    7,
    30,
    31,
    32,
    255,
    256,
    257,
    2**64,
    2**160 - 1,
    2**255 - 1,
    2**255,
    2**255 + 1,
    WORD - 1,
    WORD,
]
THREE_FORKS = ["byzantium", "london", "cancun"]
PROGRAMS = int(os.environ.get("EVM_PROGRAMS", "45"))


class Guided(SymbolicPath):
    """Everything is unknown to the machine, and each decision goes the way that hidden inputs take."""

    def __init__(self, inputs):
        super().__init__(oracle=None)
        self.hidden = inputs
        self.evaluate = inputs.evaluator()

    def decide(self, value, place=""):
        return self.evaluate(value) != 0

    def is_certain(self, truth):
        """Now and then, so that reading byte by byte is tested too."""
        self.counts["certain"] += 1
        return self.counts["certain"] % 3 == 0 and self.evaluate(truth) == 1

    def settle(self, value, what):
        return self.evaluate(value)

    def first_value(self, account, slot):
        name = f"slot {account} {self.evaluate(slot)}"
        self.hidden.variables[name] = self.hidden.storage.get((account, self.evaluate(slot)), 0)
        return terms.variable(name, WORD)


def inputs_of(words, tail=b"", value=0):
    variables = {f"word {index}": word for index, word in enumerate(words)}
    variables |= {name: 1000 + index for index, name in enumerate(SURROUNDINGS)}
    variables |= {"sender": SENDER, "value": value, "len(tail)": len(tail)}
    variables |= {f"#gas {index}": 2**63 for index in range(200)}
    tables = {
        BALANCES: {SENDER: 10**6, MAIN: 50, OTHER: 3},
        BLOCK_HASHES: {1003: 77, 748: 78, 747: 79, 1004: 80},
        CODE_SIZES: {0xC0DE: 5},
        "tail": dict(enumerate(tail)),
    }
    return Inputs(variables, tables, {(MAIN, 0): 11, (MAIN, 1): WORD, (OTHER, 0): 22, (OTHER, 2): 5})


def sent(run, path, chain, count):
    words = [Data.number(path.unknown(f"word {index}", WORD)) for index in range(count)]
    data = Data.joined([*words, path.unknown_bytes("tail", 2**32)])
    around = {name: path.unknown(name, most) for name, most in SURROUNDINGS.items()}
    sender, value = path.unknown("sender", ADDRESS), path.unknown("value", WORD)
    return run(path, chain, World(), Transaction(MAIN, sender, value, data, around))


def observed(run, path, chain, inputs):
    count = sum(name.startswith("word ") for name in inputs.variables)
    return described(sent(run, path, chain, count), path, inputs)


def described(outcome, path, inputs):
    evaluate = inputs.evaluator()

    def content(data):
        size = evaluate(data.size)
        return size, [evaluate(word) for word in data.words(size)]

    world = outcome.world
    storage = {(at, evaluate(slot)): evaluate(value) for (at, slot), value in world.storage.items()}
    return {
        "succeeded": outcome.succeeded,
        "data": content(outcome.data),
        "storage": {key: value for key, value in storage.items() if value != inputs.storage.get(key, 0)},
        "balances": [evaluate(world.balance(path, at)) for at in (MAIN, OTHER, THIRD, SENDER, PLAIN, 4)],
        "logs": [(log.address, list(map(evaluate, log.topics)), content(log.data)) for log in world.logs],
    }


def agreed(main, inputs=None, fork="cancun", other="", third=""):
    inputs = inputs or inputs_of([])
    chain = Chain(fork, {MAIN: assemble(main), OTHER: assemble(other), THIRD: assemble(third)})
    expected = observed(reference.transact, Path(inputs), chain, inputs)
    assert observed(machine.transact, Path(inputs), chain, inputs) == expected
    assert observed(machine.transact, Guided(inputs), chain, inputs) == expected
    return expected


@pytest.mark.parametrize("name", [*OPERATIONS, "EQ"])
def test_each_operation_on_edge_values(name):
    generator, takes = random.Random(name), opcodes.TAKES[name]
    cases = list(itertools.product([*EDGES, generator.getrandbits(256)], repeat=takes))
    cases = generator.sample(cases, min(len(cases), 324))
    for start in range(0, len(cases), 54):
        program, words = [], []
        for index, case in enumerate(cases[start : start + 54]):
            for position, word in reversed(list(enumerate(case))):
                is_known = generator.random() < 0.35
                if name == "EXP":  # what is not modelled has its own test
                    is_known = (position == 1 or case[1] > 8) if case[0].bit_count() > 1 else position == 0
                program.append(f"{word}" if is_known else f"{32 * len(words)} CALLDATALOAD")
                words.append(word)
            program.append(f"{name} {32 * index} MSTORE")
        assert agreed(" ".join(program) + " MSIZE 0 RETURN", inputs_of(words))["succeeded"]


UNMODELLED = {"CREATE", "CREATE2", "SELFDESTRUCT", "BLOBHASH", "BLOBBASEFEE"}
ARGUMENTS = {
    "EXTCODEHASH": f"{OTHER}",
    "EXTCODECOPY": f"40 1 3 {OTHER}",
    "EXTCODESIZE": f"{OTHER}",
    "BALANCE": f"{OTHER}",
    "BLOCKHASH": "1003",
    "RETURNDATACOPY": "0 0 0",
    "CALL": f"40 3 9 1 2 {OTHER} GAS",
    "CALLCODE": f"40 3 9 1 2 {OTHER} GAS",
    "DELEGATECALL": f"40 3 9 1 {OTHER} GAS",
    "STATICCALL": f"40 3 9 1 {OTHER} GAS",
}


@pytest.mark.parametrize("fork", THREE_FORKS)
def test_every_opcode_in_each_fork(fork):
    for opcode in range(256):
        name = opcodes.names(fork).get(opcode, "INVALID")
        stack = " ".join(map(str, range(20, 2, -1)))
        program = f"-2 0 MSTORE {stack} {ARGUMENTS.get(name, '')} #{opcode:02x}"
        if name.startswith("PUSH"):
            program += " #" + "c3" * int(name[4:])
        program += " POP" if name == "GAS" else ""
        program += " 64 MSTORE 96 MSTORE MSIZE 128 MSTORE 160 0 RETURN"
        other = "CALLER 0 MSTORE CALLVALUE 7 MSTORE8 ADDRESS 9 MSTORE8 33 0 RETURN"
        if name in UNMODELLED:
            chain = Chain(fork, {MAIN: assemble(program)})
            with pytest.raises(Unsupported, match=name):
                observed(machine.transact, Path(inputs_of([])), chain, inputs_of([]))
        else:
            agreed(program, inputs_of([WORD - 5], b"tail", value=9), fork, other)


@pytest.mark.parametrize("fork", opcodes.FORKS)
def test_each_fork_has_the_opcodes_and_precompiles_of_py_evm(fork):
    computation = reference._state_class(fork).computation_class
    assert set(opcodes.names(fork)) - {0xFE} == set(computation.opcodes) - {0xFE}
    assert max(map(int.from_bytes, computation.get_precompiles())) == opcodes.last_precompile(fork)


def call(kind, to, value=0):
    return f"32 64 32 0 {value if kind in ('CALL', 'CALLCODE') else ''} {to} GAS {kind}"


WRITES = "7 0 SSTORE 1 0 0 LOG1 3 0 TSTORE"
REPORT = "0 MSTORE 0 TLOAD 32 MSTORE RETURNDATASIZE 96 MSTORE 128 0 RETURN"


@pytest.mark.parametrize("kind", ["CALL", "CALLCODE", "DELEGATECALL", "STATICCALL"])
@pytest.mark.parametrize("ending", ["STOP", "5 0 REVERT", "INVALID", "POP", "3 JUMP", "1 -1 RETURN"])
def test_a_failed_call_rolls_back_its_own_effects_only(kind, ending):
    main = f"9 1 SSTORE 0 0 LOG0 {call(kind, OTHER, 2)} 2 0 0 LOG1 {REPORT}"
    result = agreed(main, other=f"{WRITES} {call('CALL', THIRD, 1)} POP {ending}", third=WRITES)
    kept = ending == "STOP" and kind != "STATICCALL"
    assert len(result["logs"]) == (4 if kept else 2)
    assert len(result["storage"]) == (3 if kept else 1)


@pytest.mark.parametrize("write", ["1 0 SSTORE", "1 0 TSTORE", "0 0 LOG0", call("CALL", PLAIN, 1)])
def test_a_static_call_stays_static_further_down(write):
    result = agreed(
        f"{call('STATICCALL', OTHER)} {REPORT}", other=f"{call('CALL', THIRD)} {REPORT}", third=write
    )
    assert result["data"][1][:3] == [1, 0, 0]


@pytest.mark.parametrize(
    "program",
    [
        "1 " * 1024,
        "1 " * 1025,
        "4 JUMP #605b",
        "0 -1 RETURN",
        "1 -1 MSTORE8",
        "1 0 0 RETURNDATACOPY",
        "0 1 0 RETURNDATACOPY",
        "0 99 JUMPI 1 0 SSTORE",
        "#7f0102",
        "40 -1 0 CALLDATACOPY 40 -1 9 CODECOPY -1 CALLDATALOAD 64 MSTORE MSIZE 0 RETURN",
        f"{call('CALL', PLAIN, 51)} {REPORT}",
        f"{call('CALL', PLAIN, 50)} {REPORT}",
        f"-3 0 MSTORE {call('STATICCALL', 4)} {REPORT}",
        "-2 0 MSTORE 40 0 5 MCOPY 40 9 1 MCOPY MSIZE 0 RETURN",
        "0xC0DE EXTCODESIZE 0 SSTORE 747 BLOCKHASH 1 SSTORE 748 BLOCKHASH 2 SSTORE 1004 BLOCKHASH 3 SSTORE",
        "0 CALLDATALOAD JUMP next: 1 0 SSTORE",
    ],
)
def test_corners(program):
    assert set(agreed(program, inputs_of([4]))) >= {"succeeded", "storage"}


@pytest.mark.parametrize(
    ("program", "stop", "words"),
    [
        (call("CALL", 0xC0DE), Unsupported, "outside the package"),
        (call("CALL", 1), Unsupported, "precompiled"),
        (f"0 0 0 0 0 {MAIN} 2300 CALL", Unsupported, "gas limit of its own"),
        ("CALLER CALLVALUE EXP", Unsupported, "EXP"),
        ("5 EXTCODEHASH", Unsupported, "outside the package"),
        ("again: @again JUMP", CutShort, "steps"),
        (call("CALL", MAIN), CutShort, "depth"),
    ],
)
def test_what_is_not_modelled_stops_the_run(program, stop, words):
    inputs = inputs_of([])
    with pytest.raises(stop, match=words):
        observed(machine.transact, Guided(inputs), Chain("cancun", {MAIN: assemble(program)}), inputs)


class Writer:
    """Random programs that mostly run to their end, with offsets, sizes and slots that depend on the input."""

    def __init__(self, generator, fork):
        self.random, self.fork, self.labels = generator, fork, itertools.count()
        self.operations = [name for name in [*OPERATIONS, "EQ"] if name in opcodes.names(fork).values()]
        self.operations.remove("EXP")

    def small(self, mask=63):
        return self.random.choice([f"{self.random.randint(0, mask)}", f"{self.word(1)} {mask} AND"])

    def slot(self):
        return self.random.choice(
            [self.small(3), f"{self.small(1)} 0 MSTORE 32 0 KECCAK256 {self.small(1)} ADD"]
        )

    def word(self, depth=3):
        pick = self.random.choice
        if depth == 0 or self.random.random() < 0.2:
            mask = (2 ** self.random.randint(1, 256) - 1) << pick([0, 0, 5, 8, 160]) & WORD
            argument = f"{32 * self.random.randrange(4)} CALLDATALOAD"
            around = pick("CALLER CALLVALUE CALLDATASIZE RETURNDATASIZE MSIZE ADDRESS ORIGIN".split())
            return pick(
                [
                    f"{pick(EDGES)}",
                    f"{mask}",
                    f"{2 ** self.random.randrange(256)}",
                    argument,
                    argument,
                    around,
                ]
            )
        if self.random.random() < 0.75:
            name = pick(self.operations)
            return " ".join([*(self.word(depth - 1) for _ in range(opcodes.TAKES[name])), name])
        return pick(
            [
                lambda: f"{self.small()} MLOAD",
                lambda: f"{self.small(255)} CALLDATALOAD",
                lambda: f"{self.slot()} SLOAD",
                lambda: f"{self.small()} {self.small()} KECCAK256",
                lambda: f"{pick([MAIN, OTHER, 'CALLER'])} BALANCE",
            ]
        )()

    def statement(self, callees):
        pick, area = self.random.choice, lambda: f"{self.small()} {self.small()}"
        kinds = [
            lambda: f"{self.word()} {self.small()} {pick(['MSTORE', 'MSTORE', 'MSTORE8'])}",
            lambda: f"{self.word()} {self.slot()} SSTORE",
            lambda: f"{area()} {self.small()} {pick(['CALLDATACOPY', 'CODECOPY'])}",
            lambda: f"{self.word()} {area()} LOG1",
            lambda: f"{self.small(1)} @l{(n := next(self.labels))} JUMPI {self.statement(callees)} l{n}:",
        ]
        if self.fork == "cancun":
            kinds.append(lambda: f"{area()} {self.small()} MCOPY")
            kinds.append(lambda: f"{self.word()} {self.slot()} TSTORE {self.slot()} TLOAD 0 MSTORE")
        if callees:
            kind = pick(["CALL", "CALL", "CALLCODE", "DELEGATECALL", "STATICCALL"])
            value = self.small(7) if kind in ("CALL", "CALLCODE") else ""
            kinds += [
                lambda: f"{area()} {area()} {value} {pick(callees)} GAS {kind} {self.slot()} SSTORE"
            ] * 2
            kinds.append(lambda: f"RETURNDATASIZE 0 {self.small()} RETURNDATACOPY")
        return pick(kinds)()

    def program(self, callees, length):
        ending = self.random.choice(["RETURN"] * 5 + ["REVERT"])
        return " ".join(self.statement(callees) for _ in range(length)) + f" {self.small(127)} 0 {ending}"


@pytest.mark.parametrize("fork", THREE_FORKS)
def test_random_programs(fork):
    successes = 0
    for seed in range(PROGRAMS // 3):
        generator = random.Random(f"{fork} {seed}")
        writer = Writer(generator, fork)
        words = [generator.choice([*EDGES, generator.getrandbits(256)]) for _ in range(4)]
        inputs = inputs_of(words, generator.randbytes(generator.randrange(70)), generator.randrange(3))
        programs = (
            writer.program([OTHER, THIRD, PLAIN, 4], 5),
            writer.program([THIRD], 2),
            writer.program([], 2),
        )
        successes += agreed(programs[0], inputs, fork, *programs[1:])["succeeded"]
    assert successes > PROGRAMS // 6


def test_the_paths_that_a_solver_leaves_open_include_the_real_one(oracle):
    """Whole searches of random programs: each input takes a path that was explored, and ends as on py-evm."""
    compared = 0
    for seed in range(PROGRAMS // 5):
        generator = random.Random(f"search {seed}")
        writer = Writer(generator, "cancun")
        writer.operations = "ADD SUB LT GT EQ ISZERO NOT SLT".split()
        writer.small = lambda mask=63, w=writer: w.random.choice(
            [f"{w.word(0)} {mask & 1} AND", "0", f"{mask}"]
        )
        chain = Chain(
            "cancun", {MAIN: assemble(writer.program([OTHER], 3)), OTHER: assemble(writer.program([], 1))}
        )
        paths = list(explore(oracle, lambda path, chain=chain: sent(machine.transact, path, chain, 4), 60))
        if any(isinstance(result, CutShort) for _, result in paths):
            continue
        for _ in range(8):
            inputs = inputs_of([generator.choice(EDGES) for _ in range(4)], generator.randbytes(3))
            inputs.storage = {}
            expected = observed(reference.transact, Path(inputs), chain, inputs)
            evaluate = inputs.evaluator()
            [(path, outcome)] = [each for each in paths if all(map(evaluate, each[0].conditions))]
            assert described(outcome, path, inputs) == expected, seed
            compared += 1
    assert compared >= PROGRAMS
