"""Works out the fixed files in memory. An edit is kept only if a new analysis shows that it helped."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from importlib.util import decode_source
from typing import NamedTuple

import libcst as cst

from cachelint.engine.interpreter import on_deep_stack, tuned
from cachelint.engine.review import Review
from cachelint.fixes.rewriting import Task, parse_module, rewrite
from cachelint.fixes.safety import is_fixable, is_safe
from cachelint.model.findings import Finding, Severity
from cachelint.project.workspace import Workspace

_MOST_ANALYSES = 200


class FileFix(NamedTuple):
    path: str
    before: bytes
    after: bytes
    findings: int


class Plan(NamedTuple):
    fixes: list[FileFix]
    review: Review  # of the project once they are all made


def plan_fixes(start: Review, review_of: Callable[[Workspace], Review], unsafe: bool) -> Plan:
    planner = _Planner(start, review_of, unsafe)
    # One fix can uncover a finding, or make a refused edit sound.
    while planner.sweep():
        pass
    fixes = [
        FileFix(path, planner.originals[path], content, planner.fixed[path])
        for path, content in sorted(planner.contents.items())
    ]
    return Plan(fixes, planner.review)


class _Planner:
    def __init__(self, start: Review, review_of: Callable[[Workspace], Review], unsafe: bool) -> None:
        self.review = start
        self.review_of = review_of
        self.unsafe = unsafe
        self.originals: dict[str, bytes] = {}
        self.contents: dict[str, bytes] = {}
        self.fixed: Counter[str] = Counter()
        self.analyses = 0

    def sweep(self) -> bool:
        """Tries every edit at once, and halves a batch that fails until the edit to blame stands alone."""
        refused: set[str] = set()
        size = None
        progressed = False
        while (batch := self._candidates(refused)[:size]) and self.analyses < _MOST_ANALYSES:
            contents, edited = self._rewritten(batch)
            if edited and self._adopt(contents, edited):
                progressed = True
            elif len(edited) > 1:
                size = len(batch) // 2
            else:
                refused.update(self.review.fingerprints[finding] for finding in edited or batch)
        return progressed

    def _candidates(self, refused: set[str]) -> list[Finding]:
        """Safe edits go first, as they may leave nothing for an unsafe one to do."""
        review = self.review
        fixable = [
            (finding, is_safe(edit))
            for finding in review.findings
            if (edit := finding.edit) and is_fixable(edit) and review.workspace.is_named(edit.place.path)
            if review.fingerprints[finding] not in refused
        ]
        return [finding for finding, safe in fixable if safe] or [finding for finding, _ in fixable if self.unsafe]

    def _rewritten(self, batch: Sequence[Finding]) -> tuple[dict[str, bytes], list[Finding]]:
        apis = {listing.place: listing.api for listing in self.review.requests}
        by_file: dict[str, dict[Task, list[Finding]]] = {}
        for finding in batch:
            assert finding.edit
            task = Task(finding.edit, apis.get(finding.send, ""))
            by_file.setdefault(finding.edit.place.path, {}).setdefault(task, []).append(finding)
        contents, edited = {}, []
        for path, tasks in by_file.items():
            rewriting = partial(rewrite, self._content(path), list(tasks), cache(partial(self._imported, path)))
            with tuned():
                content, done = on_deep_stack(rewriting)
            if done:
                contents[path] = content
                edited += [finding for task in done for finding in tasks[task]]
        return contents, edited

    def _adopt(self, contents: dict[str, bytes], edited: Sequence[Finding]) -> bool:
        workspace = self.review.workspace
        texts = {path: decode_source(content) for path, content in contents.items()}
        self.analyses += 1
        after = self.review_of(workspace._replace(overrides={**workspace.overrides, **texts}))
        if not _helped(self.review, after, edited):
            return False
        self.review = after
        self.contents.update(contents)
        self.fixed.update(finding.edit.place.path for finding in edited if finding.edit)
        return True

    def _content(self, path: str) -> bytes:
        workspace = self.review.workspace
        if path not in self.originals and path in workspace.overrides:
            self.originals[path] = workspace.piped
        elif path not in self.originals:
            try:
                with open(os.path.join(workspace.root, path), "rb") as file:
                    self.originals[path] = file.read()
            except OSError:
                return b""  # it has gone since the analysis, so no edit fits
        return self.contents.get(path, self.originals[path])

    def _imported(self, importer: str, name: str) -> cst.Module | None:
        dotted = name.lstrip(".")
        stem = dotted.replace(".", "/")
        levels = len(name) - len(dotted)
        if levels:
            stem = posixpath.normpath(posixpath.join(importer, *[".."] * levels, stem))
        endings = (f"/{stem}.py", f"/{stem}/__init__.py")
        paths = [path for path in self.review.workspace.files if f"/{path}".endswith(endings)]
        return parse_module(self._content(paths[0])) if len(paths) == 1 else None


def _helped(before: Review, after: Review, edited: Sequence[Finding]) -> bool:
    """An edit changes expressions and lines, so findings are counted by rule and definition."""
    old, new = _tally(before.fingerprints), _tally(after.fingerprints)
    gone = old - new
    if not _tally(edited, lowest_only=True) <= gone or len(after.problems) > len(before.problems):
        return False
    # A safe edit cannot cause a finding. It can only uncover one that the breaker was hiding.
    return all(finding.edit and is_safe(finding.edit) for finding in edited) or not new - old


def _tally(findings: Iterable[Finding], lowest_only: bool = False) -> Counter[tuple[str, str, str, Severity]]:
    """A finding counts at each severity up to its own, so one that only grows milder is not taken for new."""
    return Counter(
        (finding.code, finding.place.path, finding.scope, level)
        for finding in findings
        for level in Severity
        if level <= (Severity.NOTE if lowest_only else finding.severity)
    )
