"""How far two texts agree."""


def common_prefix(one: str, other: str) -> int:
    """A binary search on slices, which compares at the speed of C."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one[low:middle] == other[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low
