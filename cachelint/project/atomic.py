"""Replaces a file so that a reader, or an interrupted run, never leaves or sees half of it."""

import os
from contextlib import suppress


def replace_file(path: str, content: bytes) -> None:
    """Keeps the file's permissions, and writes through a link rather than over it."""
    path = os.path.realpath(path)
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(path).st_mode)
            file.write(content)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)
