"""A small assembler, so that tests need no compiler."""

from demur.proof.evm.semantics.opcodes import OPCODES


def assemble(text):
    """Numbers are pushed, `name:` is a JUMPDEST, `@name` pushes its position, and `#ff` is raw bytes."""
    code, labels, uses = bytearray(), {}, []
    for word in text.split():
        if word.endswith(":"):
            labels[word[:-1]] = len(code)
            code.append(OPCODES["JUMPDEST"])
        elif word.startswith("@"):
            uses.append((len(code) + 1, word[1:]))
            code += b"\x61\0\0"
        elif word.startswith("#"):
            code += bytes.fromhex(word[1:])
        elif word in OPCODES:
            code.append(OPCODES[word])
        else:
            number = int(word, 0) % 2**256
            size = max((number.bit_length() + 7) // 8, 1)
            code += bytes([0x5F + size]) + number.to_bytes(size)
    for at, label in uses:
        code[at : at + 2] = labels[label].to_bytes(2)
    return bytes(code)
