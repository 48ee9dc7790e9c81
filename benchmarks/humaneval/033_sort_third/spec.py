def sort_third(l: list[int]) -> list[int]:  # noqa: E741
    """
    post: __return__ == [l[k] if k % 3 else sorted(l[::3])[k // 3] for k in range(len(l))]
    post: l == __old__.l
    """
