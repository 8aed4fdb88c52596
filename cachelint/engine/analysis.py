"""Analyses a whole project."""

import gc
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from cachelint.engine.results import combined
from cachelint.model.findings import Analysis
from cachelint.project.settings import Settings
from cachelint.project.sources import Sources

if TYPE_CHECKING:
    from cachelint.model.request import Request

_ANALYSED = (".py", ".ipynb", ".json", ".jsonl", ".yaml", ".yml", ".toml")


def analyse(
    root: str,
    files: Sequence[str],
    settings: Settings,
    *,
    cache_dir: str | None,
    overrides: Mapping[str, str] = {},
    progress: Callable[[int, int], None] | None = None,
) -> Analysis:
    from cachelint.engine.worker import Worker

    gc.disable()
    sys.setrecursionlimit(20_000)
    sources = Sources(root, files, overrides)
    worker = Worker(sources, settings, None)
    paths = [path for path in sources.files if path.lower().endswith(_ANALYSED) and worker.has_work(path)]
    return combined([worker.run(path) for path in paths], sources.problems.values())


def layouts(root: str, files: Sequence[str], settings: Settings, *, cache_dir: str | None) -> "list[Request]":
    from cachelint.engine.worker import Worker

    sys.setrecursionlimit(20_000)
    sources = Sources(root, files, {})
    worker = Worker(sources, settings, None)
    paths = [path for path in sources.files if path.lower().endswith(_ANALYSED) and worker.has_work(path)]
    return [request for path in paths for found in worker.requests(path, worker.new_evaluator()) for request in found]
