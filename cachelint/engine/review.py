"""From an analysis of the whole project to the findings that this run reports."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from cachelint.engine.fingerprints import Former, fingerprints, follow_renames
from cachelint.engine.selection import Selection
from cachelint.engine.suppressions import paths_of, suppress
from cachelint.model.findings import Analysis, Finding, Listing
from cachelint.model.places import Problem
from cachelint.project.workspace import Texts, Workspace
lazy from cachelint.engine.analysis import analyse
lazy from cachelint.engine.baseline import Entry
lazy from cachelint.engine.since import workspace_at

Progress = Callable[[int, int], None]

_SHORT_HASH = 12


class Comparison(NamedTuple):
    """How the findings differ from those at a git revision."""

    ref: str
    before: Sequence[Finding]
    after: Sequence[Finding]
    gone: Sequence[Finding]


class Review(NamedTuple):
    workspace: Workspace
    texts: Texts
    findings: Sequence[Finding]  # to be reported, costliest first
    fingerprints: Mapping[Finding, str]  # of every finding in the project, reported or not
    requests: Sequence[Listing] = ()
    problems: Sequence[Problem] = ()
    notices: Sequence[Problem] = ()  # suppressions and baseline entries that do nothing
    suppressed: Sequence[Finding] = ()
    baselined: Sequence[Finding] = ()
    comparison: Comparison | None = None


def analyse_workspace(workspace: Workspace, progress: Progress | None = None) -> Analysis:
    return analyse(
        workspace.root,
        workspace.files,
        workspace.config.settings,
        cache_dir=workspace.cache_dir,
        overrides=workspace.overrides,
        progress=progress,
    )


def review(analysis: Analysis, workspace: Workspace, selection: Selection) -> Review:
    """Applies suppressions, the choice of rules, and the paths that were named."""

    def wanted(findings: Sequence[Finding]) -> list[Finding]:
        return [f for f in findings if selection.allows(f) and any(map(workspace.is_named, paths_of(f)))]

    texts = Texts(workspace)
    kept, silenced, mistakes = suppress(analysis.findings, workspace, texts)
    findings = wanted(kept)
    sends = {finding.send for finding in findings}
    problems = [*workspace.problems, *analysis.problems]
    unreadable = {problem.path for problem in problems}
    return Review(
        workspace,
        texts,
        findings,
        fingerprints(analysis.findings, texts),
        requests=[r for r in analysis.requests if workspace.is_named(r.place.path) or r.place in sends],
        problems=[problem for problem in problems if workspace.is_named(problem.path)],
        notices=[m for m in mistakes if workspace.is_named(m.path) and m.path not in unreadable],
        suppressed=wanted(silenced),
    )


def without_baselined(current: Review, baseline: Mapping[str, Entry]) -> Review:
    formers = [Former(entry.path, entry.scope, entry.fingerprint) for entry in baseline.values()]
    renames = follow_renames(formers, current.fingerprints, current.texts)
    entries = {renames.get(name, name): entry for name, entry in baseline.items()}

    def is_accepted(finding: Finding) -> bool:
        entry = entries.get(current.fingerprints[finding])
        return entry is not None and entry.accepts(finding)

    found = set(current.fingerprints.values())
    stale = [
        Problem(e.path, f"stale baseline entry: {e.rule}{f' in {e.scope}' if e.scope else ''} is no longer found")
        for name, e in sorted(entries.items(), key=lambda pair: pair[1])
        if name not in found and current.workspace.is_named(e.path)
    ]
    return current._replace(
        findings=[finding for finding in current.findings if not is_accepted(finding)],
        baselined=[finding for finding in current.findings if is_accepted(finding)],
        notices=[*current.notices, *stale],
    )


def only_new_since(current: Review, ref: str, selection: Selection, progress: Progress | None = None) -> Review:
    """Keeps the findings that `ref` did not have, or had at a lower severity. Today's settings apply to both."""
    workspace, renamed = workspace_at(ref, current.workspace)
    past = review(analyse_workspace(workspace, progress), workspace, selection)
    names = fingerprints(past.fingerprints, past.texts, renamed)
    formers = [Former(renamed.get(f.place.path, f.place.path), f.scope, name) for f, name in names.items()]
    renames = follow_renames(formers, current.fingerprints, current.texts)
    names = {finding: renames.get(name, name) for finding, name in names.items()}
    severities = {names[finding]: finding.severity for finding in past.findings}
    remaining = set(current.fingerprints.values())
    # A finding that was only silenced still costs what it did, so it counts on both sides.
    before = [*past.findings, *past.suppressed]
    after = [*current.findings, *current.baselined, *current.suppressed]
    label = ref[:_SHORT_HASH] if re.fullmatch("[0-9a-f]{40,}", ref) else ref
    old_problems = {(renamed.get(problem.path, problem.path), problem.message) for problem in past.problems}
    return current._replace(
        findings=[f for f in current.findings if f.severity > severities.get(current.fingerprints[f], -1)],
        problems=[problem for problem in current.problems if problem[:2] not in old_problems],
        comparison=Comparison(label, before, after, [f for f in before if names[f] not in remaining]),
    )
