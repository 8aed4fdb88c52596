"""The text of a project's files, and a record of which of them an analysis asked about."""

import os
import stat
from collections.abc import Iterable, Mapping
from importlib.util import decode_source

from cachelint.model.places import BadFile, Problem

MAX_PYTHON_BYTES = 5_000_000
MAX_DATA_BYTES = 50_000_000
PYTHON_SUFFIXES = (".py", ".ipynb")


def read_text(path: str) -> str:
    """A file's text, with plain newlines and no byte-order mark."""
    is_python = path.endswith(".py")
    limit = MAX_PYTHON_BYTES if is_python else MAX_DATA_BYTES
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise BadFile("not a regular file")
        if status.st_size > limit:
            raise BadFile(f"larger than the limit of {limit // 1_000_000} MB")
        if is_python:
            with open(path, "rb") as binary:
                text = decode_source(binary.read())
        else:
            with open(path, encoding="utf-8-sig") as file:
                text = file.read()
    except OSError as error:
        raise BadFile(error.strerror or "cannot be read") from error
    except UnicodeDecodeError as error:
        raise BadFile(f"not valid {error.encoding} text: {error.reason} at byte {error.start}") from error
    except (SyntaxError, LookupError) as error:
        raise BadFile(f"not readable as Python source: {error}") from error
    if "\0" in text:
        raise BadFile("holds NUL bytes: binary data, or text saved as UTF-16")
    return text


class Questions:
    """What one unit of work asked of the project. Its result holds until an answer changes."""

    def __init__(self) -> None:
        self.files: set[str] = set()
        self.words: set[str] = set()


class Sources:
    """Only files in the given list are ever opened, whatever paths the analysed code names."""

    def __init__(self, root: str, files: Iterable[str], overrides: Mapping[str, str]) -> None:
        self.root = root
        self.files = sorted({*files, *overrides})
        self.python = [path for path in self.files if path.lower().endswith(PYTHON_SUFFIXES)]
        self.problems: dict[str, Problem] = {}
        self.questions = Questions()
        self._overrides = overrides
        self._known = frozenset(self.files)
        self._texts: dict[str, str] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._known

    def text(self, path: str) -> str:
        """The text of a file, or the code of a notebook. Empty if it cannot be read, which `problems` then says."""
        self.questions.files.add(path)
        return self.peek(path)

    def peek(self, path: str) -> str:
        """Like `text`, for a caller that records its question in another way."""
        text = self._texts.get(path)
        if text is None:
            try:
                text = self._read(path)
            except BadFile as error:
                self.problems[path] = Problem(path, str(error), error.line)
                text = ""
            self._texts[path] = text
        return text

    def _read(self, path: str) -> str:
        text = self._overrides.get(path)
        if text is None:
            text = read_text(os.path.join(self.root, path))
        if path.lower().endswith(".ipynb"):
            from cachelint.documents.notebooks import read_notebook

            return read_notebook(text).source
        return text
