"""Graphs as JSON, under the digest of their statement's text, to pass between processes and between runs."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
lazy from tempfile import TemporaryFile

_WHOLE = "\t"  # ends a line of the journal, unless a full disk or a kill cut it short. No JSON holds one


class GraphStore:
    """Saved as one line for each graph, so that only those that are asked for are decoded."""

    def __init__(self, saved: bytes = b"") -> None:
        self._entries = dict(line.split(" ", 1) for line in saved.decode().splitlines())
        self._saved_keys = set(self._entries)
        self._journal: int | None = None
        self._bytes_read = 0

    @property
    def is_empty(self) -> bool:
        return not self._entries

    def get(self, key: str) -> str | None:
        if key not in self._entries:
            self._catch_up()
        return self._entries.get(key)

    def put(self, key: str, entry: str) -> None:
        self._entries[key] = entry
        if self._journal is not None:
            with suppress(OSError):
                os.write(self._journal, f"\n{key} {entry}{_WHOLE}".encode())

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Processes that are forked within get each other's graphs at once, since they often need the same."""
        with ExitStack() as stack:
            with suppress(OSError):  # then each parses for itself
                self._journal = stack.enter_context(TemporaryFile()).fileno()
            try:
                yield
                self._catch_up()
            finally:
                self._journal, self._bytes_read = None, 0

    def saved(self, wanted: set[str]) -> bytes | None:
        """The wanted graphs and no others, or None if those are what was loaded."""
        keys = wanted & self._entries.keys()
        return None if keys == self._saved_keys else "".join([f"{key} {self._entries[key]}\n" for key in keys]).encode()

    def _catch_up(self) -> None:
        if self._journal is None:
            return
        unread = os.fstat(self._journal).st_size - self._bytes_read
        news = os.pread(self._journal, unread, self._bytes_read).decode()
        self._bytes_read += news.rfind(_WHOLE) + 1
        self._entries |= dict(line[:-1].split(" ", 1) for line in news.split("\n") if line.endswith(_WHOLE))
