"""A name for each finding that stays the same when lines move, code is reformatted or prices change."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple
lazy from hashlib import sha256

from cachelint.model.findings import Finding
from cachelint.project.workspace import Texts

# Baseline files hold fingerprints. Any change to how they are made needs a new baseline version.
_SIGNIFICANT_CHARACTERS = 80
_LINES_READ = 40
_CHARACTERS_READ = 2_000


class Former(NamedTuple):
    """A finding that a baseline or an earlier commit had."""

    path: str
    scope: str
    fingerprint: str


def fingerprints(findings: Iterable[Finding], texts: Texts, renamed: Mapping[str, str] = {}) -> dict[Finding, str]:
    return {
        finding: _digest(finding.code, renamed.get(finding.place.path, finding.place.path), finding.scope, occurrence)
        for finding, occurrence in _occurrences(findings, texts)
    }


def follow_renames(formers: Collection[Former], current: Mapping[Finding, str], texts: Texts) -> dict[str, str]:
    """From then to now, the fingerprints of findings whose file or definition, but not both, has another name."""
    found, known = set(current.values()), {former.fingerprint for former in formers}
    displaced = [former for former in formers if former.fingerprint not in found and not _stands(former, texts)]
    renames: dict[str, str] = {}
    for finding, occurrence in _occurrences(current, texts) if displaced else ():
        for path, scope, fingerprint in displaced if current[finding] not in known else ():
            is_related = fingerprint not in renames and (path == finding.place.path or scope == finding.scope)
            if is_related and _digest(finding.code, path, scope, occurrence) == fingerprint:
                renames[fingerprint] = current[finding]
                break
    return renames


def _stands(former: Former, texts: Texts) -> bool:
    """Whether its file and definition are still there, so that it was repaired and not moved."""
    text = "\n".join(texts.lines(former.path))
    names = filter(None, former.scope.split("."))
    return bool(text) and all(re.search(rf"(?:def|class)\s+{re.escape(name)}\b", text) for name in names)


def _occurrences(findings: Iterable[Finding], texts: Texts) -> Iterator[tuple[Finding, str]]:
    """Each finding with its expression, numbered among those of its definition that are spelled alike."""
    seen: Counter[tuple[str, ...]] = Counter()
    for finding in sorted(findings, key=lambda finding: (finding.place, finding.code, finding.send)):
        expression = _expression(finding, texts)
        identity = (finding.code, finding.place.path, finding.scope, expression)
        seen[identity] += 1
        yield finding, f"{expression}\0{seen[identity]}"


def _digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:20]


def _expression(finding: Finding, texts: Texts) -> str:
    place = finding.place
    lines = texts.lines(place.path)[place.line - 1 : min(place.end_line, place.line + _LINES_READ)]
    if not lines:
        return ""
    if len(lines) > place.end_line - place.line:
        lines[-1] = lines[-1][: place.end_column - 1]
    lines[0] = lines[0][place.column - 1 :]
    text = "".join(re.sub(r"(^|\s)# .*", "", line[:_CHARACTERS_READ]) for line in lines)
    if place == finding.send:
        text = text.partition("(")[0]  # editing an argument does not make it another send
    return re.sub(r"""[\s'",]""", "", text)[:_SIGNIFICANT_CHARACTERS]
