"""The interpreter's settings for the length of an analysis."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

RECURSION_LIMIT = 20_000
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


@contextmanager
def tuned() -> Iterator[None]:
    """Nearly all that a unit makes lives until the unit ends, so collecting any sooner is wasted."""
    was_collecting, limit = gc.isenabled(), sys.getrecursionlimit()
    gc.disable()
    sys.setrecursionlimit(RECURSION_LIMIT)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        if was_collecting:
            gc.enable()


def collect_if_due() -> None:
    """Called between units. What survives, such as graphs, is not looked at again."""
    if gc.get_count()[0] > _OBJECTS_BETWEEN_COLLECTIONS:
        gc.collect(0)
