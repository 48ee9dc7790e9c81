"""What bytecode does: one machine for known and unknown values, and py-evm to compare it with."""
