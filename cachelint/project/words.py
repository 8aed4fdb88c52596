"""Questions about what the project's Python files spell, and an index that says which files hold a word."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

# Indexing costs about as much as this many searches of every file.
SEARCHES_BEFORE_INDEXING = 30
_SHORTEST_KEY = 3
_NAME = re.compile(r"\w+", re.ASCII)
_NAMES_ONLY = bytes(byte if bytes([byte]).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))
_SEPARATOR = "\0"  # which no readable file holds


def search_question(word: str, pattern: re.Pattern[str]) -> str:
    """A question is a word, whose answer for a file is a count, or this: whether a pattern with the word matches."""
    return _SEPARATOR.join([word, str(pattern.flags), pattern.pattern])


def answer(question: str, text: str) -> int:
    word, *search = question.split(_SEPARATOR, 2)
    if not search:
        return text.count(word)
    return int(word in text and re.search(search[1], text, int(search[0])) is not None)


class Words:
    def __init__(self, paths: Sequence[str], text_of: Callable[[str], str]) -> None:
        self._paths = paths
        self._text_of = text_of
        self._searches = 0

    def index_now(self) -> None:
        """For a run that is sure to search often."""
        self._searches = SEARCHES_BEFORE_INDEXING
        _ = self._index

    def holders(self, word: str) -> list[str]:
        self._searches += 1
        key = max(_NAME.findall(word), key=len, default="")
        is_indexed = self._searches > SEARCHES_BEFORE_INDEXING and len(key) >= _SHORTEST_KEY
        numbers = self._candidates(key.encode()) if is_indexed else range(len(self._paths))
        if is_indexed and key == word:
            return [self._paths[number] for number in numbers]
        texts = self._texts
        return [self._paths[number] for number in numbers if word in texts[number]]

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
