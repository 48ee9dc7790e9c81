def fine(days: int, rate: int) -> int:
    """
    pre: days >= 0
    post: __return__ == days * rate
    """
