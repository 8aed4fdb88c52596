"""A name for each finding that stays the same when lines move, code is reformatted or prices change."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
lazy from hashlib import sha256

from cachelint.model.findings import Finding
from cachelint.project.workspace import Texts

# Baseline files hold fingerprints. Any change to how they are made needs a new baseline version.
_SIGNIFICANT_CHARACTERS = 80
_LINES_READ = 40
_CHARACTERS_READ = 2_000


def fingerprints(findings: Sequence[Finding], texts: Texts, renamed: Mapping[str, str] = {}) -> dict[Finding, str]:
    if not findings:
        return {}

    seen: Counter[str] = Counter()
    result = {}
    for finding in sorted(findings, key=lambda finding: (finding.place, finding.code, finding.send)):
        path = renamed.get(finding.place.path, finding.place.path)
        identity = "\0".join((finding.code, path, finding.scope, _expression(finding, texts)))
        seen[identity] += 1
        result[finding] = sha256(f"{identity}\0{seen[identity]}".encode(errors="replace")).hexdigest()[:20]
    return result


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
