"""The text of a project's files, and a record of which of them an analysis asked about."""

import os
import stat
from collections.abc import Iterable, Mapping
from importlib.util import decode_source
from io import BytesIO, TextIOWrapper
from typing import NamedTuple

from cachelint.model.places import BadFile, Problem
lazy from cachelint.documents.notebooks import read_notebook

MAX_PYTHON_BYTES = 5_000_000
MAX_DATA_BYTES = 50_000_000
PYTHON_SUFFIXES = (".py", ".ipynb")
ANY_NAME = "*"
_OPENING_CHARACTERS = 1_000_000


class TooLarge(BadFile):
    pass


def is_module(path: str) -> bool:
    return path.lower().endswith(".py")


def is_python(path: str) -> bool:
    """A module or a notebook."""
    return path.lower().endswith(PYTHON_SUFFIXES)


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_text(path: str) -> str:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise BadFile("not a regular file")
        _refuse_if_large(path, status.st_size)
        with open(path, "rb", buffering=0) as file:  # a text file's layers take longer than a small read
            return decode(path, file.read())
    except OSError as error:
        raise BadFile(error.strerror or "cannot be read") from error


def decode(path: str, content: bytes) -> str:
    """The text of a file of this name, with plain newlines and no byte-order mark."""
    _refuse_if_large(path, len(content))
    try:
        text = decode_source(content) if is_module(path) else TextIOWrapper(BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        cause = f"{error.reason} at byte {error.start}"
        raise BadFile(f"not valid {error.encoding} text: {cause}; save it as UTF-8") from error
    except (SyntaxError, LookupError) as error:
        raise BadFile(f"not readable as Python source: {error}; save it as UTF-8") from error
    if "\0" in text:
        raise BadFile("holds NUL bytes: binary data, or text saved as UTF-16")
    return text


def _refuse_if_large(path: str, size: int) -> None:
    limit = MAX_PYTHON_BYTES if is_module(path) else MAX_DATA_BYTES
    if size > limit:
        raise TooLarge(f"larger than the limit of {limit // 1_000_000} MB")


def read_opening(path: str) -> str:
    """The start of a file that is too large to read."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_OPENING_CHARACTERS)
    except OSError:
        return ""


class Asked(NamedTuple):
    """What one unit of work asked of the project. Its result holds until an answer changes."""

    files: tuple[str, ...] = ()  # for their text
    outlines: tuple[str, ...] = ()  # for their code, without comments
    names: tuple[str, ...] = ()  # which files of this name exist
    words: tuple[str, ...] = ()  # of all Python files: see words.py


class Questions:
    """An `Asked` that is still being written."""

    def __init__(self) -> None:
        self.files: set[str] = set()
        self.outlines: set[str] = set()
        self.names: set[str] = set()
        self.words: set[str] = set()

    def add(self, other: Questions) -> None:
        self.files |= other.files
        self.outlines |= other.outlines
        self.names |= other.names
        self.words |= other.words

    def asked(self) -> Asked:
        return Asked._make(tuple(getattr(self, field)) for field in Asked._fields)


class Sources:
    """Only files in the given list are ever opened, whatever paths the analysed code names."""

    def __init__(self, root: str, files: Iterable[str], overrides: Mapping[str, str]) -> None:
        self.root = root
        self.listed = sorted({*files, *overrides})  # for callers that record their question in another way
        self.problems: dict[str, Problem] = {}
        self.questions = Questions()
        self._overrides = overrides
        self._known = frozenset(self.listed)
        self._texts: dict[str, str] = {}

    @property
    def files(self) -> list[str]:
        self.questions.names.add(ANY_NAME)
        return self.listed

    def __contains__(self, path: str) -> bool:
        self.questions.names.add(path.rpartition("/")[2])
        return path in self._known

    def text(self, path: str) -> str:
        """The text of a file, or the code of a notebook. Empty if it cannot be read, which `problems` then says."""
        self.questions.files.add(path)
        return self.peek(path)

    def peek(self, path: str) -> str:
        """Like `text`, for a caller that records its question in another way."""
        if path not in self._texts:
            try:
                self.read(path, keep=True)
            except BadFile as error:
                self.problems[path] = Problem(path, str(error), error.line)
                self._texts[path] = ""
        return self._texts[path]

    def read(self, path: str, keep: bool) -> str:
        text = self._overrides.get(path)
        if text is None:
            text = read_text(f"{self.root}/{path}")
        if is_notebook(path):
            text = read_notebook(text).source
        if keep:
            self._texts[path] = text
        return text
