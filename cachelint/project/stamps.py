"""Cheap signs that a file, or cachelint itself, is what it was."""

import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256
from importlib.util import find_spec

from cachelint.knowledge.data import FOLDER

_PARSERS = ("libcst", "jinja2", "yaml")
_SECOND = 10**9
# Two writes within one tick of a file system's clock leave the same times.
_FINE_TICK = _SECOND // 50
_COARSE_TICK = 2 * _SECOND


def digest(text: str) -> str:
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]


def file_stamps(root: str, files: Sequence[str], overrides: Mapping[str, str]) -> dict[str, str]:
    """A file written too lately for its times to be trusted gets a stamp that no later run will repeat."""
    now = time.time_ns()
    stamps = {}
    for path in files:
        try:
            status = os.stat(f"{root}/{path}")
        except OSError as error:
            stamps[path] = f"error {error.errno}"
            continue
        changed = max(status.st_ctime_ns, status.st_mtime_ns if os.name == "nt" else 0)
        is_settled = now - changed > (_FINE_TICK if changed % _SECOND else _COARSE_TICK)
        stamps[path] = _stamp(status) if is_settled else f"{_stamp(status)}?{now}"
    return stamps | {path: digest(text) for path, text in overrides.items()}


def still_hold(root: str, stamps: Mapping[str, str], overrides: Mapping[str, str]) -> bool:
    """Whether no file has been written since it was stamped."""
    again = file_stamps(root, list(stamps), overrides)
    return all(again[path].partition("?")[0] == stamp.partition("?")[0] for path, stamp in stamps.items())


@cache
def own_stamp() -> str:
    """Changes with cachelint's code and rules, its parsers, and Python."""
    package = os.path.dirname(os.path.dirname(__file__))
    parsers = [spec.origin for spec in map(find_spec, _PARSERS) if spec and spec.origin]
    paths = sorted([*_files_under(package), *_files_under(FOLDER), *parsers])
    return digest(" ".join([sys.version, *(_stamp(os.stat(path)) for path in paths)]))


def _files_under(folder: str) -> Iterator[str]:
    for entry in list(os.scandir(folder)):
        if entry.name.endswith((".py", ".json", ".toml")):
            yield entry.path
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _files_under(entry.path)


def _stamp(status: os.stat_result) -> str:
    # No program can set ctime, so it shows an edit that put the size and mtime back.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
