"""The file of findings that a project has accepted for now."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cachelint.model.findings import Finding, Severity
from cachelint.project.atomic import replace_file
from cachelint.project.errors import UserError
from cachelint.project.sources import is_python

VERSION = 1
_SEVERITIES = [severity.label for severity in Severity]


class Entry(NamedTuple):
    """Only the fingerprint and the severity are matched. The rest is for whoever reviews the file."""

    path: str
    scope: str
    rule: str
    severity: str
    fingerprint: str

    def accepts(self, finding: Finding) -> bool:
        """A finding that has grown more severe is new."""
        return finding.severity <= _SEVERITIES.index(self.severity)


def write_baseline(path: str, findings: Iterable[Finding], fingerprints: Mapping[Finding, str]) -> None:
    entries = sorted(Entry(f.place.path, f.scope, f.rule, f.severity.label, fingerprints[f]) for f in findings)
    document = {"version": VERSION, "findings": [entry._asdict() for entry in entries]}
    try:
        if _holds_something_else(path):
            raise UserError(f"{path}: not a baseline, so it was not overwritten. Name a new file, or delete this one")
        replace_file(path, (json.dumps(document, indent=2) + "\n").encode())
    except OSError as error:
        raise UserError(f"{path}: cannot write the baseline: {error.strerror}") from error


def _holds_something_else(path: str) -> bool:
    """As when the option is taken for a flag, and the path to check follows it. A damaged baseline is still one."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        content = file.read().strip()
    return content not in (b"", b"{}") and (is_python(path) or b'"findings"' not in content)


def read_baseline(path: str) -> dict[str, Entry]:
    """The entries, by fingerprint."""
    try:
        with open(path, "rb") as file:
            document = json.load(file)
    except FileNotFoundError as error:
        raise UserError(f"{path}: no such baseline. Create it with --write-baseline") from error
    except OSError as error:
        raise UserError(f"{path}: cannot read the baseline: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: the baseline is not valid JSON: {error}") from error

    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is int and version > VERSION:
        raise UserError(f"{path}: baseline version {version} needs a newer cachelint; this one reads up to {VERSION}")
    if version != VERSION or not isinstance(document.get("findings"), list):
        raise UserError(f'{path}: not a baseline, which has "version": {VERSION} and a list of "findings"')
    entries = [_entry(path, number, item) for number, item in enumerate(document["findings"], 1)]
    return {entry.fingerprint: entry for entry in entries}


def _entry(path: str, number: int, item: Any) -> Entry:
    for field in Entry._fields:
        if not isinstance(item, dict) or not isinstance(item.get(field), str):
            raise UserError(f'{path}: finding {number} of the baseline has no "{field}" string')
    if item["severity"] not in _SEVERITIES:
        raise UserError(f"{path}: finding {number} of the baseline has the unknown severity {item['severity']!r}")
    return Entry(*(item[field] for field in Entry._fields))
