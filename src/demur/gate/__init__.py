"""From a request to a verdict: the rules, their controls, and receipts."""
