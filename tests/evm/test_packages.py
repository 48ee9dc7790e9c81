"""Reading contracts as users have them, and refusing what is not deployed runtime code."""

import codecs
import hashlib
import importlib.util
import json
import subprocess
import sys

import pytest
from eth_hash.auto import keccak
from evm.evm_assembly import assemble
from evm.evm_packages import ABI, LAYOUT, TOKEN, artifact, bare, entry, settled, write

from demur.core.errors import InputError
from demur.proof.evm import package
from support import demur

CODE = assemble(TOKEN)
HEX = CODE.hex()
SOLC = {"abi": ABI, "storageLayout": LAYOUT, "evm": {"deployedBytecode": {"object": HEX}}}
CREATION = (
    bare(f"{len(CODE):#x} DUP1 13 0 CODECOPY 0 RETURN INVALID".replace(" 13 ", f" {12 + (len(CODE) > 255)} "))
    + HEX
)
PLACEHOLDER = f"__${keccak(b'Math.sol:Math').hex()[:34]}$__"
IMMUTABLE = "7f" + "00" * 32 + bare("0 SSTORE")
STORES = "def claim():\n    send(c, b'')\n    assert c.storage[0] == %s\n"


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (artifact(), ""),
        ({"_format": "hh-sol-artifact-1", "abi": ABI, "bytecode": CREATION, "deployedBytecode": "0x" + HEX}, 'layout = "layout.json"'),
        ({"contracts": {"T.sol": {"T": SOLC, "Other": {"abi": []}}}, "sources": {}}, 'select = "T"'),
        ({"input": {"sources": {}}, "output": {"contracts": {"T.sol": {"T": SOLC}}}}, 'select = "T.sol:T"'),
        ({"contracts": {"T.sol:T": {"abi": json.dumps(ABI), "bin-runtime": HEX, "storage-layout": json.dumps(LAYOUT)}}}, ""),
        (f"0x{HEX[:40].upper()}\n{HEX[40:]}\n", 'abi = "abi.json"\nlayout = "layout.json"'),
        (HEX, f'abi = "abi.json"\nlayout = "layout.json"\nsha256 = "{hashlib.sha256(CODE).hexdigest()}"'),
    ],
    ids=["foundry", "hardhat", "solc", "build info", "combined", "hex", "pinned"],
)  # fmt: skip
def test_each_format_gives_the_same_contract(tmp_path, content, settings):
    (tmp_path / "abi.json").write_text(json.dumps(ABI))
    (tmp_path / "layout.json").write_text(json.dumps(LAYOUT))
    token = package.load(write(tmp_path, settings=settings, token=content)).contracts["token"]
    assert (token.code, len(token.entries), list(token.layout.variables)) == (
        CODE,
        len(ABI),
        ["owner", "paused", "balances"],
    )


@pytest.mark.parametrize(
    ("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
)
def test_files_as_windows_saves_them(tmp_path, mark, encoding):
    for path in write(tmp_path).iterdir():
        path.write_bytes(mark + path.read_text().replace("\n", "\r\n").encode(encoding))
    assert package.is_package(tmp_path)
    assert package.load(tmp_path).contracts["token"].code == CODE


def test_vyper_output_with_an_immutable(tmp_path, oracle):
    runtime = bare("32 30 0 CODECOPY 0 MLOAD 2 0 MSTORE CALLER 32 MSTORE 64 0 KECCAK256 SSTORE STOP").ljust(
        60, "0"
    )
    layout = {
        "code_layout": {"CAP": {"type": "uint256", "length": 32, "offset": 0}},
        "storage_layout": {"bank": {"held": {"type": "HashMap[address, uint256]", "slot": 2}}},
    }
    output = {"version": "0.4.3", "v.vy": {"bytecode_runtime": "0x" + runtime, "abi": [], "layout": layout}}
    spec = (
        "def claim(who: address):\n    send(c, b'', sender=who)\n    assert c.storage.bank_held[who] == 9\n"
    )
    assert settled(tmp_path, oracle, spec, "immutables = { CAP = 9 }", c=output).status == "proved"
    for unset, name in ((output, "CAP"), (runtime, "byte 30")):
        with pytest.raises(InputError, match=f'immutables = {{ "{name}" = 0 }}'):
            package.load(write(tmp_path, c=unset))


def test_immutables_and_libraries_are_filled_in(tmp_path, oracle):
    code = {"object": IMMUTABLE, "immutableReferences": {"7": [{"start": 1, "length": 32}]}}
    named = {
        "deployedBytecode": code,
        "ast": {"nodes": [{"id": 7, "name": "CAP", "mutability": "immutable"}]},
    }
    assert (
        settled(tmp_path, oracle, STORES % 255, 'immutables = { CAP = "0xff" }', c=named).status == "proved"
    )
    linking = {"math": "00", "c": f"73{PLACEHOLDER}600055"}
    assert (
        settled(
            tmp_path, oracle, STORES % "math", 'libraries = { "Math.sol:Math" = "math" }', **linking
        ).status
        == "proved"
    )


@pytest.mark.parametrize(
    ("content", "settings", "words"),
    [
        ("0x60zz", "", "is not hex: digit 3 is 'z'"),
        (HEX[:-1], "", "odd number of hex digits"),
        ("0x", "", "has no code"),
        (CREATION, "", "is creation code"),
        ("6008600a5f3960085ff3" + "60806040525f5ffd", "", "is creation code"),
        ({"abi": ABI, "bytecode": CREATION}, "", "creation code only"),
        (f"73{PLACEHOLDER}00", "", "not linked to the library"),
        ({"deployedBytecode": {"object": f"73{PLACEHOLDER}", "linkReferences": {"Math.sol": {"Math": [{"start": 1}]}}}}, "", '"Math" ='),
        (IMMUTABLE, "", "immutables that only its constructor sets"),
        (IMMUTABLE, "immutables = { cap = 1 }", "no immutable called cap"),
        (IMMUTABLE, 'immutables = { "byte 1" = "lots" }', "must be a number"),
        (artifact(abi=[*ABI, entry("mint(address)")]), "", "does not match its code, which has no selector for mint(address)"),
        (artifact(abi=[{"inputs": 3}]), "", "ABI of `token` (token.out) is malformed"),
        (artifact(layout={**LAYOUT, "types": {}}), "", "storage layout"),
        ({**artifact(), "metadata": {"settings": {"evmVersion": "prague"}}}, "", "compiled for prague"),
        ({"contracts": {"T.sol": {"T": SOLC, "U": SOLC}}}, "", "Set `select` to one of: T.sol:T, T.sol:U"),
        ('{"abi": [', "", "not valid JSON"),
        ("[]", "", "holds no contract"),
        ({"deployedBytecode": 5}, "", "not laid out"),
        (HEX, 'sha256 = "00"', "not the code that the claims were written for"),
        (HEX, 'abi = "none.json"', "none.json is missing"),
        (HEX, 'address = "0x4"', "40 hex digits"),
        (HEX, "colour = 1", "no setting `colour`"),
    ],
    ids=lambda value: "" if not isinstance(value, str) else value[:20],
)  # fmt: skip
def test_bad_contracts_get_one_clear_message(tmp_path, content, settings, words):
    with pytest.raises(InputError) as raised:
        package.load(write(tmp_path, settings=settings, token=content))
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("import os", "never run"),
        ("def claim(:", "not valid Python"),
        ("def _helper(): pass", "holds no claim"),
        ("def claim(x): pass", "needs an ABI type"),
        ("def claim(x: int): pass", "needs an ABI type"),
        ("def claim(x: list[bytes]): pass", "needs a bound"),
        ("def claim(): pass\ndef claim(): pass", "defined twice"),
        ("@skip\ndef claim(): pass", "no decorator"),
    ],
)
def test_bad_specifications(tmp_path, spec, words):
    with pytest.raises(InputError, match=words):
        package.load(write(tmp_path, spec))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("version = 1", "version = 2", "Upgrade demur"), ("cancun", "atlantis", "`fork` must be one of")],
)
def test_bad_manifests(tmp_path, old, new, words):
    manifest = write(tmp_path) / "package.toml"
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(InputError, match=words):
        package.load(tmp_path)


def test_only_an_evm_manifest_makes_an_evm_package(tmp_path):
    assert not package.is_package(tmp_path)
    assert package.is_package(write(tmp_path) / "package.toml")
    assert not package.is_package(tmp_path / "spec.py")
    (tmp_path / "package.toml").write_text("version = 1")
    assert not package.is_package(tmp_path)


@pytest.mark.parametrize("line", ["", 'language = "python"'])
def test_a_manifest_of_contracts_is_told_its_language(tmp_path, line):
    manifest = write(tmp_path) / "package.toml"
    manifest.write_text(manifest.read_text().replace('language = "evm"', line))
    assert package.is_package(tmp_path)
    with pytest.raises(InputError, match=r"`language` .*must be one of evm"):
        package.load(tmp_path)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    real = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "eth" else real(name))
    with pytest.raises(InputError, match=r'pip install "demur\[evm\]"'):
        package.prove(write(tmp_path))


def test_the_entry_points_import_nothing_of_the_extra():
    script = "import sys, demur.proof.evm.package; print({'eth', 'eth_hash', 'z3'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_command_line_proves_bytecode(tmp_path):
    outcome = demur("prove", write(tmp_path), "--format", "json")
    assert (outcome.status, [claim["status"] for claim in outcome.report["claims"]]) == (0, ["proved"])
    assert demur("prove", tmp_path, "--program", tmp_path / "spec.py").status == 2
