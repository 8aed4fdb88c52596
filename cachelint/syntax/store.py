"""Graphs as JSON, under the digest of their statement's text, to pass between processes and between runs."""


class GraphStore:
    """Saved as one line for each graph, so that only those that are asked for are decoded."""

    def __init__(self, saved: bytes = b"") -> None:
        self._entries = dict(line.split(" ", 1) for line in saved.decode().splitlines())
        self._saved_keys = set(self._entries)
        self._new: dict[str, str] = {}

    @property
    def is_empty(self) -> bool:
        return not self._entries

    def get(self, key: str) -> str | None:
        return self._entries.get(key)

    def put(self, key: str, entry: str) -> None:
        self._entries[key] = self._new[key] = entry

    def take_new(self) -> dict[str, str]:
        new, self._new = self._new, {}
        return new

    def learn(self, entries: dict[str, str]) -> None:
        self._entries.update(entries)

    def saved(self, wanted: set[str]) -> bytes | None:
        """The wanted graphs and no others, or None if those are what was loaded."""
        keys = wanted & self._entries.keys()
        return None if keys == self._saved_keys else "".join([f"{key} {self._entries[key]}\n" for key in keys]).encode()
