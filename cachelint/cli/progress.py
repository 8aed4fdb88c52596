"""A progress bar, for runs that keep a person waiting."""

import time
from collections.abc import Callable
from typing import TextIO

_PATIENCE_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_BAR_CELLS = 30


class ProgressBar:
    """Draws only on a terminal, and leaves nothing behind."""

    def __init__(self, stream: TextIO, clock: Callable[[], float] = time.monotonic) -> None:
        self._stream = stream
        self._clock = clock
        self._is_terminal = stream.isatty()
        self._next_draw = clock() + _PATIENCE_SECONDS
        self._drawn = 0

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            self._write("\r" + " " * self._drawn + "\r")

    def __call__(self, done: int, total: int) -> None:
        if not self._is_terminal or self._clock() < self._next_draw:
            return
        self._next_draw = self._clock() + _REDRAW_SECONDS
        filled = _BAR_CELLS * min(done, total) // max(total, 1)
        line = f"Analysing [{'#' * filled:-<{_BAR_CELLS}}] {done:,}/{total:,}".ljust(self._drawn)
        self._drawn = len(line)
        self._write("\r" + line)

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
