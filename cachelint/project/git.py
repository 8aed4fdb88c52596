"""Runs git, for reading only."""

import os
lazy import subprocess

from cachelint.project.errors import UserError

# Inside a commit hook these describe the hook's own folder and index, which need not be ours.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def checkout_of(folder: str) -> str | None:
    """The top folder of the git checkout that holds `folder`."""
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def run_git(folder: str, *arguments: str, stdin: bytes = b"") -> bytes:
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    # A checkout's own configuration could name a program as its file monitor.
    command = ["git", "-c", "core.fsmonitor=", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=environment, input=stdin, capture_output=True, check=False)
    except OSError as error:
        raise UserError(f"cannot run git: {error.strerror}") from error
    if done.returncode:
        raise UserError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
