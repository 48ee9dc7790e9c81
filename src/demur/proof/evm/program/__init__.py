"""A contract as compilers deliver it: its code, its ABI and its storage layout."""
