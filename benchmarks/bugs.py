"""Measures recall on cache bugs in released packages. The labels in bugs.json are model-labelled.

A bug is found when an error or warning of a labelled rule has one of its places, give or take two lines, as its own
place or in its trace.
"""

import argparse
import json
import sys
from functools import cache
from typing import NamedTuple

from corpus import HERE, Application, Json, LintError, failing, fetch, is_chosen, lint, score

SLACK_LINES = 2


class Bug(NamedTuple):
    package: str
    version: str
    round: int
    rules: list[str]
    places: list[str]  # as path:line
    summary: str


@cache
def findings_in(package: str, version: str) -> list[Json]:
    try:
        return failing(lint(fetch(Application(package, version))))
    except LintError as error:
        print(f"{package}: {error}; its bugs count as missed", file=sys.stderr)
        return []


def is_near(step: Json, place: str) -> bool:
    path, _, line = place.rpartition(":")
    return step["path"] == path and step["line"] - SLACK_LINES <= int(line) <= step["end_line"] + SLACK_LINES


def is_found(bug: Bug) -> bool:
    findings = (finding for finding in findings_in(bug.package, bug.version) if finding["rule"] in bug.rules)
    steps = (step for finding in findings for step in [finding, *finding["trace"]])
    return any(is_near(step, place) for step in steps for place in bug.places)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", metavar="NAME", nargs="*", help="only packages whose name contains this")
    names = parser.parse_args().names
    bugs = [Bug(**row) for row in json.loads((HERE / "bugs.json").read_text(encoding="utf-8"))]
    outcomes: dict[int, list[bool]] = {}
    for bug in (bug for bug in bugs if is_chosen(bug.package, names)):
        outcomes.setdefault(bug.round, []).append(found := is_found(bug))
        if not found:
            print(f"missed {bug.package} {bug.places[0]}: {bug.summary}", flush=True)
    if not outcomes:
        parser.error("no package matches")
    for number, found_in_round in sorted(outcomes.items()):
        score(f"Round {number}", found_in_round)


if __name__ == "__main__":
    main()
