"""The pinned applications: where they are kept, and how cachelint is run on one. They are never installed or run."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cachelint-benchmarks"
PATIENCE_SECONDS = 120

Json = dict[str, Any]


class Application(NamedTuple):
    name: str
    version: str
    round: int = 0
    stack: Sequence[str] = ()


class LintError(Exception):
    """cachelint gave no report."""


def applications() -> list[Application]:
    return [Application(**row) for row in json.loads((HERE / "applications.json").read_text(encoding="utf-8"))]


def is_chosen(name: str, filters: Sequence[str]) -> bool:
    return not filters or any(part in name for part in filters)


def fetch(application: Application) -> Path:
    """The folder that holds the unpacked wheel, which is downloaded the first time."""
    folder = CACHE / f"{application.name}-{application.version}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            download = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
            options = ["--no-deps", "--only-binary", ":all:", "--ignore-requires-python", "--dest", scratch]
            subprocess.run([*download, *options, f"{application.name}=={application.version}"], check=True)
            unpacked = Path(scratch, "unpacked")
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                wheel.extractall(unpacked)
            # An empty settings file makes this the project's root, whatever the folders above it hold.
            (unpacked / "cachelint.toml").touch()
            unpacked.rename(folder)
    return folder


def lint(folder: Path, cache_dir: Path | None = None) -> Json:
    """The JSON report of the working tree's cachelint, with paths relative to `folder`."""
    caching = ["--cache-dir", str(cache_dir)] if cache_dir else ["--no-cache"]
    # -P keeps the application's own modules off the import path.
    command = [sys.executable, "-P", "-m", "cachelint", "check", "--format", "json", "--exit-zero", *caching]
    environment = {**os.environ, "PYTHONPATH": str(HERE.parent)}
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=PATIENCE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise LintError(f"no report after {PATIENCE_SECONDS} s") from None
    if done.returncode:
        raise LintError(done.stderr.strip() or f"exit status {done.returncode}")
    report: Json = json.loads(done.stdout)
    return report


def failing(report: Json) -> list[Json]:
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def score(title: str, outcomes: list[bool]) -> None:
    if outcomes:
        print(f"{title}: {sum(outcomes)} of {len(outcomes)} found ({sum(outcomes) / len(outcomes):.0%})")
