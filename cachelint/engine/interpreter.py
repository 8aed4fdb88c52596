"""The interpreter's settings for the length of an analysis."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

RECURSION_LIMIT = 20_000
STACK_BYTES = 128 << 20  # reserved, not used: enough for that many frames, and for LibCST's parser on top
OBJECTS_BETWEEN_COLLECTIONS = 3_000_000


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


def on_deep_stack[Result](work: Callable[[], Result]) -> Result:
    """Only a new thread can be given its stack. It also starts from the same depth, whoever calls."""
    results: list[Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    usual = threading.stack_size(STACK_BYTES)
    try:
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    if errors:
        raise errors[0]
    return results[0]


def collect_if_due() -> None:
    """Called between units. What survives, such as graphs, is not looked at again."""
    if gc.get_count()[0] > OBJECTS_BETWEEN_COLLECTIONS:
        gc.collect(0)
