"""Analyses a whole project. A run in which nothing changed ends here, so all else is imported late."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from cachelint.engine.interpreter import tuned
from cachelint.engine.plain import revived, to_json
from cachelint.model.findings import Analysis
from cachelint.model.places import Problem
from cachelint.project.cache import CacheFolder
from cachelint.project.settings import Settings
from cachelint.project.sources import Sources
from cachelint.project.stamps import digest, file_stamps, own_stamp, still_hold

if TYPE_CHECKING:
    from cachelint.engine.memory import Unit
    from cachelint.engine.worker import Worker
    from cachelint.model.request import Request


def analyse(
    root: str,
    files: Sequence[str],
    settings: Settings,
    *,
    cache_dir: str | None,
    overrides: Mapping[str, str] = {},
    progress: Callable[[int, int], None] | None = None,
    processes: int | None = None,
) -> Analysis:
    """`overrides` stand in for the text of files. `processes` is one for each core unless it is given."""
    paths = sorted({*files, *overrides})
    stamps = file_stamps(root, paths, overrides) if cache_dir else dict.fromkeys(paths, "")
    cache = CacheFolder(cache_dir)
    key = _key(root, settings)
    report = ("draft-report" if overrides else "report", digest(key + repr(stamps)))
    if saved := cache.load(*report):
        return revived(Analysis, json.loads(saved))

    from cachelint.engine.memory import Memory, Unit
    from cachelint.engine.results import combined
    from cachelint.engine.session import Session

    with tuned():
        sources = Sources(root, paths, overrides)
        session = Session(sources, settings, cache, processes)
        memory = Memory(cache.load("units", key))
        touched = memory.touched(stamps)
        memory.update(stamps, session.scan(touched, will_parse=not memory.scans), sources)
        session.holders = memory.holders
        weights = {path: scan.weight for path, scan in memory.scans.items() if scan.weight and path not in memory.units}
        products = session.work(weights, _unit, progress)
        memory.units |= {path: unit for path, unit in products.items() if isinstance(unit, Unit)}
        losses = [problem for problem in products.values() if isinstance(problem, Problem)]
        analysis = combined(
            [memory.units[path].result for path in sorted(memory.units)],
            [*losses, *(scan.problem for scan in memory.scans.values() if scan.problem)],
        )
        if cache_dir and not losses and still_hold(root, stamps, overrides):
            cache.save(*report, to_json(analysis).encode())
            # A draft, such as an earlier commit or a trial fix, does not displace what is known of the real files.
            if not overrides or not overrides.keys() >= set(touched):
                cache.save("units", key, memory.saved())
                session.save_graphs({graph for unit in memory.units.values() for graph in unit.graphs})
    return analysis


def layouts(
    root: str, files: Sequence[str], settings: Settings, *, cache_dir: str | None, processes: int | None = None
) -> "list[Request]":
    """Every request as it is laid out. The cache is only read."""
    from cachelint.engine.memory import Memory
    from cachelint.engine.session import Session

    with tuned():
        paths = sorted(files)
        stamps = file_stamps(root, paths, {})
        cache = CacheFolder(cache_dir)
        sources = Sources(root, paths, {})
        session = Session(sources, settings, cache, processes)
        memory = Memory(cache.load("units", _key(root, settings)))
        memory.update(stamps, session.scan(memory.touched(stamps), will_parse=not memory.scans), sources)
        session.holders = memory.holders
        products = session.work({path: scan.weight for path, scan in memory.scans.items() if scan.weight}, _requests)
    return [request for found in products.values() if not isinstance(found, Problem) for request in found]


def _key(root: str, settings: Settings) -> str:
    return digest(to_json([own_stamp(), root, settings]))


def _unit(worker: "Worker", path: str) -> "Unit":
    return worker.unit(path)


def _requests(worker: "Worker", path: str) -> "list[Request]":
    return [request for found in worker.requests(path, worker.new_evaluator()) for request in found]
