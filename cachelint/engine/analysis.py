"""Analyses a whole project. A run in which nothing changed ends here, so all else is imported late."""

import json
from collections.abc import Callable, Mapping, Sequence

from cachelint.engine.interpreter import tuned
from cachelint.engine.plain import revived, to_json
from cachelint.model.findings import Analysis
from cachelint.model.places import Problem
from cachelint.project.cache import CacheFolder
from cachelint.project.errors import OUT_OF_MEMORY
from cachelint.project.settings import Settings
from cachelint.project.sources import Sources
from cachelint.project.stamps import digest, file_stamps, own_stamp, still_hold
lazy from cachelint.engine.memory import Unit
lazy from cachelint.engine.results import combined, stands_alone
lazy from cachelint.engine.session import Session
lazy from cachelint.engine.worker import Worker
lazy from cachelint.model.request import Request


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

    with tuned():
        session = Session(Sources(root, paths, overrides), settings, cache, key, processes)
        touched = session.catch_up(stamps)
        memory = session.memory
        weights = {path: scan.weight for path, scan in memory.scans.items() if scan.weight and path not in memory.units}
        products = session.work(weights, _unit, progress)
        session.remember({path: unit for path, unit in products.items() if isinstance(unit, Unit)})
        losses = [problem for problem in products.values() if isinstance(problem, Problem)]
        analysis = combined(
            [memory.units[path].result for path in sorted(memory.units)],
            [*losses, *(scan.problem for scan in memory.scans.values() if scan.problem)],
        )
        is_repeatable = not losses and all(problem.message != OUT_OF_MEMORY for problem in analysis.problems)
        if cache_dir and is_repeatable and still_hold(root, stamps, overrides):
            cache.save(*report, to_json(analysis).encode())
            # A draft, such as an earlier commit or a trial fix, does not displace what is known of the real files.
            if not overrides or not overrides.keys() >= set(touched):
                session.save()
    return analysis


def layouts(
    root: str, files: Sequence[str], settings: Settings, *, cache_dir: str | None, processes: int | None = None
) -> tuple[list[Request], list[Problem]]:
    """Every request as it is laid out, and what could not be analysed. The cache is only read."""
    with tuned():
        sources = Sources(root, files, {})
        session = Session(sources, settings, CacheFolder(cache_dir), _key(root, settings), processes)
        session.catch_up(file_stamps(root, sources.listed, {}))
        weights = {path: scan.weight for path, scan in session.memory.scans.items() if scan.weight}
        by_file: dict[str, list[Request]] = {}
        loaded: set[str] = set()
        problems = {scan.problem for scan in session.memory.scans.values() if scan.problem}
        for path, found in session.work(weights, _requests).items():
            if isinstance(found, Problem):
                problems.add(found)
            else:
                by_file[path] = found[0]
                loaded |= found[1]
                problems |= found[2]
    requests = [request for path, some in by_file.items() if stands_alone(path, loaded) for request in some]
    return requests, sorted(problems, key=str)


def _key(root: str, settings: Settings) -> str:
    return digest(to_json([own_stamp(), root, settings]))


def _unit(worker: Worker, path: str) -> Unit:
    return worker.unit(path)


def _requests(worker: Worker, path: str) -> tuple[list[Request], set[str], set[Problem]]:
    """The requests that start from a file, the prompt files that they load, and what could not be read."""
    evaluator = worker.new_evaluator()
    requests = [request for found in worker.requests(path, evaluator) for request in found]
    return requests, evaluator.loaded, {*evaluator.problems, *worker.sources.problems.values()}
