"""Which files hold a piece of text, and how often."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

# Indexing costs about as much as this many searches of every file.
SEARCHES_BEFORE_INDEXING = 30
_SHORTEST_KEY = 3
_NAME = re.compile(r"\w+", re.ASCII)
_NAMES_ONLY = bytes(byte if bytes([byte]).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))


class Words:
    def __init__(self, paths: Sequence[str], text_of: Callable[[str], str]) -> None:
        self._paths = paths
        self._text_of = text_of
        self._searches = 0

    def holders(self, word: str) -> dict[str, int]:
        self._searches += 1
        key = max(_NAME.findall(word), key=len, default="")
        is_indexed = self._searches > SEARCHES_BEFORE_INDEXING and len(key) >= _SHORTEST_KEY
        numbers = self._candidates(key.encode()) if is_indexed else range(len(self._paths))
        texts = self._texts
        return {self._paths[number]: count for number in numbers if (count := texts[number].count(word))}

    def _candidates(self, key: bytes) -> Iterable[int]:
        """The files with a name of which `key` is a part."""
        files_by_name, names = self._index
        numbers: set[int] = set()
        end = 0
        while (at := names.find(key, end)) >= 0:
            end = names.index(b" ", at)
            numbers.update(files_by_name[names[names.rfind(b" ", 0, at) + 1 : end]])
        return sorted(numbers)

    @cached_property
    def _texts(self) -> list[str]:
        return list(map(self._text_of, self._paths))

    @cached_property
    def _index(self) -> tuple[dict[bytes, list[int]], bytes]:
        files_by_name: dict[bytes, list[int]] = defaultdict(list)
        for number, text in enumerate(self._texts):
            for name in set(text.encode("ascii", "replace").translate(_NAMES_ONLY).split()):
                files_by_name[name].append(number)
        return files_by_name, b" ".join(files_by_name) + b" "
