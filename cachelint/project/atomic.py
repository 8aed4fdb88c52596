"""Replaces a file so that a reader, or an interrupted run, never leaves or sees half of it."""

import os
from contextlib import suppress


def replace_file(path: str, content: bytes) -> None:
    """Keeps the file's permissions and, where it may, its owner, and writes through a link rather than over it."""
    path = os.path.realpath(path)
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                _copy_rights(os.stat(path), draft)
            file.write(content)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def _copy_rights(original: os.stat_result, draft: str) -> None:
    if os.name == "posix":
        with suppress(OSError):
            os.chown(draft, original.st_uid, original.st_gid)
    os.chmod(draft, original.st_mode)
