"""Small packages for tests, built from assembly."""

import json
import textwrap

from eth_hash.auto import keccak
from evm.evm_assembly import assemble

from demur.proof.evm import package


def selector(signature):
    return int.from_bytes(keccak(signature.encode())[:4])


def error(signature):
    return f"{selector(signature)} 0 MSTORE 4 28 REVERT"


def entry(signature, outputs="", kind="function", mutability="nonpayable", indexed=0):
    name, _, inputs = signature[:-1].partition("(")
    listed = [each.split() for each in inputs.split(",") if each]
    return {
        "type": kind,
        "name": name,
        "inputs": [
            {"type": e[0], "name": "".join(e[1:]), "indexed": i < indexed} for i, e in enumerate(listed)
        ],
        "outputs": [{"type": each} for each in outputs.split()],
        "stateMutability": mutability,
    }


def balance_slot(holder):
    return f"{holder} 0 MSTORE 1 32 MSTORE 64 0 KECCAK256"


TO, AMOUNT = f"4 CALLDATALOAD {2**160 - 1} AND", "36 CALLDATALOAD"
PAUSE_CHECK = "0 SLOAD 160 SHR 255 AND @paused JUMPI"
DEBIT = f"{AMOUNT} {balance_slot('CALLER')} SLOAD SUB {balance_slot('CALLER')} SSTORE"
CREDIT = f"{AMOUNT} {balance_slot(TO)} SLOAD ADD DUP1 {AMOUNT} GT @full JUMPI {balance_slot(TO)} SSTORE"
TOKEN = f"""
    CALLVALUE @refuse JUMPI
    0 CALLDATALOAD 224 SHR
    DUP1 {selector("transfer(address,uint256)")} EQ @transfer JUMPI
    {selector("balanceOf(address)")} EQ @balance JUMPI
    refuse: 0 0 REVERT
    balance: {balance_slot(TO)} SLOAD 0 MSTORE 32 0 RETURN
    transfer: {PAUSE_CHECK}
    {AMOUNT} {balance_slot("CALLER")} SLOAD LT @short JUMPI
    {DEBIT} {CREDIT}
    {AMOUNT} 0 MSTORE {TO} CALLER {int.from_bytes(keccak(b"Transfer(address,address,uint256)"))} 32 0 LOG3
    1 0 MSTORE 32 0 RETURN
    paused: {error("Paused()")}
    short: {error("Short()")}
    full: {error("Full()")}
"""
ABI = [
    entry("transfer(address to,uint256 amount)", "bool"),
    entry("balanceOf(address holder)", "uint256", mutability="view"),
    entry("Transfer(address from,address to,uint256 amount)", kind="event", indexed=2),
    *(entry(f"{name}()", kind="error") for name in ("Paused", "Short", "Full")),
]


def value_type(label, size):
    return {"encoding": "inplace", "label": label, "numberOfBytes": str(size)}


def variables(*listed):
    return [
        {"label": name, "slot": str(slot), "offset": offset, "type": of} for name, slot, offset, of in listed
    ]


LAYOUT = {
    "storage": variables(("owner", 0, 0, "address"), ("paused", 0, 20, "bool"), ("balances", 1, 0, "map")),
    "types": {
        "address": value_type("address", 20),
        "bool": value_type("bool", 1),
        "uint256": value_type("uint256", 32),
        "map": {
            **value_type("mapping(address => uint256)", 32),
            "encoding": "mapping",
            "key": "address",
            "value": "uint256",
        },
    },
}
TRANSFER = """
def transfer(sender: address, to: address, amount: uint256):
    before = token.storage
    call = token.transfer(to, amount, sender=sender)
    after = token.storage
    if before.paused:
        assert call.reverted_with(token.Paused())
    elif before.balances[sender] < amount:
        assert call.reverted_with(token.Short())
    elif sender != to and before.balances[to] + amount >= 2**256:
        assert call.reverted_with(token.Full())
    else:
        moved = 0 if sender == to else amount
        assert call.returned(True)
        assert after.balances[sender] == before.balances[sender] - moved
        assert after.balances[to] == before.balances[to] + moved
        assert call.logs == [token.Transfer(sender, to, amount)]
        assert call.changed_only(before.balances[sender], before.balances[to])
"""


def artifact(program=TOKEN, abi=ABI, layout=LAYOUT):
    return {
        "abi": abi,
        "deployedBytecode": {"object": "0x" + assemble(program).hex()},
        "storageLayout": layout,
    }


def bare(program):
    return assemble(program).hex()


def write(folder, spec=TRANSFER, settings="", fork="cancun", **contracts):
    """Each contract is an artifact or text. `settings` are further lines for the last one."""
    manifest = f'version = 1\nlanguage = "evm"\nfork = "{fork}"\n'
    for name, content in (contracts or {"token": artifact()}).items():
        (folder / f"{name}.out").write_text(content if isinstance(content, str) else json.dumps(content))
        manifest += f'[contracts.{name}]\ncode = "{name}.out"\n'
    (folder / "package.toml").write_text(manifest + settings)
    (folder / "spec.py").write_text(textwrap.dedent(spec))
    return folder


def settled(folder, oracle, *arguments, **options):
    """The verdict on the one claim of a new package."""
    from demur.proof.evm.prover import Prover

    loaded = package.load(write(folder, *arguments, **options))
    [claim] = loaded.claims.claims
    return Prover(loaded, oracle).settle(claim)
