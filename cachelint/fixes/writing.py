"""Turns a planned fix into a changed file, or into a patch."""

import difflib
import io
import os
from collections.abc import Iterator

from cachelint.fixes.planning import FileFix
from cachelint.model.places import BadFile
from cachelint.project.atomic import replace_file


def write_fix(root: str, fix: FileFix) -> None:
    path = os.path.join(root, fix.path)
    try:
        with open(path, "r+b") as file:  # replacing needs no permission on the file itself, so ask for it here
            if file.read() != fix.before:
                raise BadFile("it changed while cachelint was running")
        replace_file(path, fix.after)
    except OSError as error:
        raise BadFile(error.strerror or "it cannot be written") from error


def patch(fix: FileFix, name: str, context: int) -> Iterator[bytes]:
    """The lines of a unified diff in the file's own bytes, so that `git apply` takes it whatever the encoding."""
    before, after = (io.BytesIO(content).readlines() for content in (fix.before, fix.after))
    names = (os.fsencode(f"{side}/{name}" + "\t" * (" " in name)) for side in "ab")
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, next(names), next(names), n=context):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
