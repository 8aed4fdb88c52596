"""The project as it was at a git revision. Nothing is checked out: changed files are read from git."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cachelint.model.places import BadFile
from cachelint.project.discovery import SUFFIXES, is_excluded
from cachelint.project.errors import UserError
from cachelint.project.git import checkout_of, run_git
from cachelint.project.sources import decode
from cachelint.project.workspace import Workspace

_REGULAR_FILE = "100"  # how the mode of one starts; links and submodules have others


class Past(NamedTuple):
    workspace: Workspace
    renamed: dict[str, str]  # from the path then to the path now


class _Change(NamedTuple):
    old_mode: str
    old_blob: str
    old_path: str
    new_path: str


def workspace_at(ref: str, workspace: Workspace) -> Past:
    root = workspace.root
    changes = list(_changes(root, _commit(root, ref)))
    untracked = os.fsdecode(run_git(root, "ls-files", "-z", "--others", "--exclude-standard")).split("\0")
    present = set(workspace.files)
    earlier = [
        change
        for change in changes
        if change.old_mode.startswith(_REGULAR_FILE)
        and (change.old_path in present or change.new_path in present or _would_be_read(change.old_path, workspace))
    ]
    overrides = dict(_old_texts(root, earlier))
    files = present.difference(untracked, (change.new_path for change in changes)).union(overrides)
    # Standard input may stand in for a file that is not there.
    files -= {path for path in workspace.overrides if path not in overrides and not os.path.isfile(f"{root}/{path}")}
    renamed = {change.old_path: change.new_path for change in changes if change.old_path != change.new_path}
    past = workspace._replace(
        files=sorted(files),
        named=[*workspace.named, *(old for old, new in renamed.items() if workspace.is_named(new))],
        overrides=overrides,
    )
    return Past(past, renamed)


def _commit(root: str, ref: str) -> str:
    if not checkout_of(root):
        raise UserError(f"--since needs a git repository, and {root} is not in one")
    try:
        if ref == "HEAD" and not run_git(root, "rev-list", "-1", "--ignore-missing", "HEAD", "--"):
            return run_git(root, "hash-object", "-t", "tree", "--stdin").decode().strip()  # before the first commit
        return run_git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
    except UserError as error:
        raise UserError(f"--since: cannot find the commit '{ref}'; a shallow clone must fetch it ({error})") from error


def _would_be_read(path: str, workspace: Workspace) -> bool:
    return path.lower().endswith(SUFFIXES) and not is_excluded(workspace.root, path, workspace.config)


def _changes(root: str, commit: str) -> Iterator[_Change]:
    listing = run_git(root, "diff", "--raw", "-z", "--no-abbrev", "--find-renames", "--relative", commit, "--")
    fields = iter(os.fsdecode(listing).split("\0")[:-1])
    for header in fields:
        old_mode, _, old_blob, _, status = header.removeprefix(":").split()
        old_path = next(fields)
        yield _Change(old_mode, old_blob, old_path, next(fields) if status[0] in "RC" else old_path)


def _old_texts(root: str, changes: Sequence[_Change]) -> Iterator[tuple[str, str]]:
    blobs = run_git(root, "cat-file", "--batch", stdin="".join(f"{c.old_blob}\n" for c in changes).encode())
    offset = 0
    for change in changes:
        start = blobs.index(b"\n", offset) + 1
        size = blobs[offset:start].split()[-1]
        if not size.isdigit():
            raise UserError(f"--since: git does not have the earlier content of {change.old_path}")
        offset = start + int(size) + 1
        try:
            yield change.old_path, decode(change.old_path, blobs[start : offset - 1])
        except BadFile:
            continue  # what could not be read then had no findings then
