"""One pass over a project: scan the files that were touched, then do the units that have no result."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from importlib import import_module
from itertools import islice
from typing import NamedTuple

from cachelint.engine.interpreter import collect_if_due, on_deep_stack
from cachelint.engine.memory import Memory, Unit
from cachelint.engine.scanning import SCANNED_SUFFIXES, SEND_WEIGHT, Scan, Scanner
from cachelint.model.places import Problem
from cachelint.project.cache import CacheFolder
from cachelint.project.index import Answers
from cachelint.project.settings import Settings
from cachelint.project.sources import Sources, is_python
from cachelint.project.stamps import own_stamp
lazy from cachelint.engine.pool import Job, Pool, usable_cores
lazy from cachelint.engine.worker import Worker
lazy from cachelint.syntax.store import GraphStore

Progress = Callable[[int, int], None]

# Below these, starting processes costs more than it saves.
_FILES_FOR_A_HELPER = 20
_FILES_FOR_EVERY_CORE = 400
_WEIGHT_FOR_A_POOL = SEND_WEIGHT
_UNITS_FOR_AN_INDEX = 10


class _Outcome[Product](NamedTuple):
    path: str
    product: Product | Problem
    answers: Answers  # that were found for it


class Session:
    def __init__(
        self, sources: Sources, settings: Settings, cache: CacheFolder, key: str, processes: int | None
    ) -> None:
        self.memory = Memory(cache.load("units", key))
        self._sources = sources
        self._settings = settings
        self._cache = cache
        self._key = key
        self._remembered = set(self.memory.units)
        self._has_worked = False
        self._processes = processes
        self._scanner = Scanner(sources, settings)

    def catch_up(self, stamps: dict[str, str]) -> list[str]:
        """Brings the memory up to date, and gives the files that were touched since it was saved."""
        touched = [path for path, stamp in stamps.items() if self.memory.stamps.get(path) != stamp]
        scans = self._scan(touched, will_parse=not self.memory.stamps)
        for path in touched:
            if self.memory.scans.get(path, Scan()).digest and not path.lower().endswith(SCANNED_SUFFIXES):
                scans[path] = self._scanner.fingerprint(path)
        self.memory.update(stamps, scans, self._sources)
        return touched

    def remember(self, units: dict[str, Unit]) -> None:
        self.memory.units |= units
        for path in {path for unit in units.values() for path in unit.asked.files}:
            if path in self.memory.scans and not path.lower().endswith(SCANNED_SUFFIXES):
                self.memory.scans[path] = self._scanner.fingerprint(path)

    def save(self) -> None:
        self._cache.save("units", self._key, self.memory.saved())
        if self.memory.units.keys() != self._remembered or self._has_worked:
            wanted = {graph for unit in self.memory.units.values() for graph in unit.graphs}
            if (content := self.graphs.saved(wanted)) is not None:
                self._cache.save("graphs", own_stamp(), content)

    def _scan(self, paths: Sequence[str], will_parse: bool) -> dict[str, Scan]:
        """Once one anchor shows that they are needed, the slow imports are made while other processes scan on."""
        scans = dict.fromkeys(paths, Scan())
        waiting = [path for path in reversed(paths) if path.lower().endswith(SCANNED_SUFFIXES)]
        has_work = False
        for _ in range(min(len(waiting), _FILES_FOR_EVERY_CORE)):
            path = waiting.pop()
            scans[path] = self._scanner.scan(path)
            if has_work := will_parse and scans[path].weight > 0 and is_python(path):
                break
        if len(waiting) < _FILES_FOR_A_HELPER or self._cores == 1:
            return scans | self._scan_each(waiting)

        helpers = self._cores if len(waiting) > _FILES_FOR_EVERY_CORE or not has_work else 1
        shares = [waiting[first::helpers] for first in range(helpers)]
        with Pool(Job(self._scan_each, self._scan_each), shares, helpers) as pool:
            if has_work:
                self._load_parser()
            for share in pool.outcomes():
                scans |= share
        return scans

    def work[Product](
        self,
        weights: dict[str, int],
        do: Callable[[Worker, str], Product],
        progress: Progress | None = None,
    ) -> dict[str, Product | Problem]:
        """What `do` gives for each file, or the reason why it gave nothing."""
        if not weights:
            return {}
        self._has_worked = True
        paths = sorted(weights, key=lambda path: (-weights[path], path))
        attempt = partial(self._attempt, self._worker, do)
        if sum(weights.values()) - weights[paths[0]] < _WEIGHT_FOR_A_POOL or self._cores == 1:
            return self._gather(map(attempt, paths), len(paths), progress)

        if self.graphs.is_empty:
            self._load_parser()
        if len(paths) >= _UNITS_FOR_AN_INDEX and not self.memory.answers.words:
            self._worker.index.words.index_now()  # once, rather than in each process
        with self.graphs.shared(), Pool(Job(attempt, _lost, self._learn), paths, self._cores) as pool:
            return self._gather(pool.outcomes(), len(paths), progress)

    @cached_property
    def graphs(self) -> GraphStore:
        return GraphStore(self._cache.load("graphs", own_stamp()) or b"")

    @cached_property
    def _cores(self) -> int:
        return usable_cores(self._processes)

    @cached_property
    def _worker(self) -> Worker:
        return Worker(self._sources, self._settings, self.graphs, self.memory.answers)

    def _load_parser(self) -> None:
        for module in ("engine.worker", "syntax.statements", "syntax.lowering", "syntax.limits", "syntax.thinning"):
            import_module(f"cachelint.{module}")

    def _scan_each(self, paths: Sequence[str]) -> dict[str, Scan]:
        return {path: self._scanner.scan(path) for path in paths}

    def _attempt[Product](self, worker: Worker, do: Callable[[Worker, str], Product], path: str) -> _Outcome[Product]:
        collect_if_due()
        words, shapes = self.memory.answers
        known = len(words), len(shapes)
        product = on_deep_stack(partial(do, worker, path))
        found = Answers(dict(islice(words.items(), known[0], None)), dict(islice(shapes.items(), known[1], None)))
        return _Outcome(path, product, found)

    def _learn[Product](self, outcome: _Outcome[Product]) -> None:
        self.memory.answers.words.update(outcome.answers.words)
        self.memory.answers.shapes.update(outcome.answers.shapes)

    def _gather[Product](
        self, outcomes: Iterable[_Outcome[Product]], total: int, progress: Progress | None
    ) -> dict[str, Product | Problem]:
        products = {}
        for outcome in outcomes:
            self._learn(outcome)
            products[outcome.path] = outcome.product
            if progress:
                progress(len(products), total)
        return dict(sorted(products.items()))


def _lost[Product](path: str) -> _Outcome[Product]:
    return _Outcome(path, Problem(path, "the process that analysed this file was killed, twice"), Answers({}, {}))
