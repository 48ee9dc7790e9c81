"""Makes, changes, shrinks and writes out inputs, for the witness, the prover, the audit and claims.

All but `arguments` and `literals` runs on Python 3.8 and later.
"""
