"""`demur audit`: whether a proof means what it seems to. It trusts no stored result."""
