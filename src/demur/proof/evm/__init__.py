"""Proofs about EVM runtime bytecode. `package` is the way in, and is cheap to import."""
