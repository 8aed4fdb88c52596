"""Reads `[tool.cachelint]` from pyproject.toml, or the same keys from cachelint.toml."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
lazy import tomllib

from cachelint.project.cache import CacheFolder
from cachelint.project.errors import UserError
lazy from cachelint.knowledge.data import FOLDER
lazy from cachelint.project.validation import settings_mistakes

OWN_FILE = "cachelint.toml"
PYPROJECT = "pyproject.toml"


class Settings(NamedTuple):
    """What the analysis depends on. Every field is plain JSON, so it can key a cache."""

    model: str | None = None
    traffic: Mapping[str, Any] = {}
    models: Mapping[str, Any] = {}
    wrappers: Sequence[Mapping[str, Any]] = ()
    sources: Sequence[Mapping[str, Any]] = ()


class Config(NamedTuple):
    """The settings, and the choices about which files to read and which findings to report."""

    settings: Settings = Settings()
    path: str | None = None
    select: Sequence[str] | None = None
    extend_select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    per_file_ignores: Mapping[str, Sequence[str]] = {}
    exclude: Sequence[str] = ()
    include_tests: bool = False
    respect_gitignore: bool = True
    fail_on: str | None = None
    max_waste: float | None = None
    baseline: str | None = None


def config_file_in(folder: str) -> str | None:
    """The file in `folder` that configures cachelint. A pyproject.toml counts only if it has the table."""
    own, pyproject = os.path.join(folder, OWN_FILE), os.path.join(folder, PYPROJECT)
    if os.path.isfile(own):
        return own
    return pyproject if os.path.isfile(pyproject) and _read_table(pyproject) is not None else None


def load_config(path: str | None, cache_dir: str | None = None) -> Config:
    table = _read_table(path) if path else None
    if not path or not table:
        return Config(path=path)
    _validate_once(path, table, cache_dir)
    values = {key.replace("-", "_"): value for key, value in table.items()}
    settings = Settings(**{name: values.pop(name) for name in Settings._fields if name in values})
    if "baseline" in values:
        values["baseline"] = os.path.join(os.path.dirname(path), values["baseline"])
    return Config(settings, path, **values)


def _read_table(path: str) -> dict[str, Any] | None:
    shown = os.path.relpath(path)
    shared_with_other_tools = os.path.basename(path) == PYPROJECT
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    except OSError as error:
        raise UserError(f"{shown}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{shown}: TOML must be saved as UTF-8, and byte {error.start} is not") from error
    if shared_with_other_tools and "cachelint" not in text:
        return None

    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{shown}: not valid TOML: {error}") from error
    tools = document.get("tool")
    table = tools.get("cachelint") if isinstance(tools, dict) else None
    if table is None:
        return None if shared_with_other_tools else document
    if not isinstance(table, dict):
        raise UserError(f"{shown}: tool.cachelint must be a table")
    return table


def _validate_once(path: str, table: dict[str, Any], cache_dir: str | None) -> None:
    """Loading jsonschema takes longer than a whole cached run, so a table that passed is remembered."""
    try:
        content = json.dumps(table, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise UserError(f"{os.path.relpath(path)}: no setting takes a date, a time, inf or nan") from error
    with os.scandir(os.path.join(FOLDER, "schemas")) as schemas:
        stamp = str(max(entry.stat().st_mtime_ns for entry in schemas))
    cache = CacheFolder(cache_dir)
    if cache.load("valid-settings", stamp) == content.encode():
        return

    if mistakes := settings_mistakes(table):
        raise UserError("\n".join(f"{os.path.relpath(path)}: {mistake}" for mistake in mistakes))
    cache.save("valid-settings", stamp, content.encode())
