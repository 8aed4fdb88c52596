"""Shows which findings a change adds or removes on the pinned applications.

python benchmarks/findings.py save before.json    # then change cachelint
python benchmarks/findings.py diff before.json
"""

import argparse
import json
import sys
import time
from collections import Counter
from pathlib import Path

from corpus import Application, Json, LintError, applications, fetch, is_chosen, lint

KEPT = ("path", "line", "column", "code", "severity", "message")


def measure(application: Application) -> Json:
    folder = fetch(application)
    started = time.perf_counter()
    try:
        report = lint(folder)
    except LintError as error:
        sys.exit(f"{application.name}: {error}")
    return {
        "seconds": round(time.perf_counter() - started, 1),
        "requests": dict(Counter(request["resolved"] for request in report["requests"])),
        "findings": [{key: finding[key] for key in KEPT} for finding in report["findings"]],
    }


def summary(*results: Json) -> str:
    levels = Counter(finding["severity"] for result in results for finding in result["findings"])
    requests = sum((Counter(result["requests"]) for result in results), Counter[str]())
    return (
        f"{levels['error']} errors, {levels['warning']} warnings, {levels['note']} notes; "
        f"requests {requests['full']} full, {requests['partial']} partial, {requests['none']} none; "
        f"{sum(result['seconds'] for result in results):.1f} s"
    )


def only_in(result: Json, other: Json) -> list[str]:
    """A finding whose message alone differs is the same finding."""

    def messages(of: Json) -> dict[str, str]:
        return {"{path}:{line}:{column} {code} {severity}".format(**row): row["message"] for row in of["findings"]}

    known = messages(other)
    return sorted(f"{key}: {message}" for key, message in messages(result).items() if key not in known)


def save(chosen: list[Application], file: Path) -> int:
    record = {}
    for application in chosen:
        record[application.name] = measure(application)
        print(f"{application.name}: {summary(record[application.name])}", flush=True)
    file.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    print(f"Total: {summary(*record.values())}")
    return 0


def diff(chosen: list[Application], file: Path) -> int:
    record = json.loads(file.read_text(encoding="utf-8"))
    now = {}
    signs = Counter[str]()
    for application in chosen:
        if (name := application.name) not in record:
            continue
        old = record[name]
        new = now[name] = measure(application)
        changes = [("-", line) for line in only_in(old, new)] + [("+", line) for line in only_in(new, old)]
        signs.update(sign for sign, _ in changes)
        if changes or old["requests"] != new["requests"]:
            print(f"{name}\n  was {summary(old)}\n  now {summary(new)}", flush=True)
        for sign, line in changes:
            print(f"  {sign} {line}", flush=True)
    if not now:
        sys.exit(f"{file} holds none of the chosen applications")
    print(f"Was: {summary(*(record[name] for name in now))}\nNow: {summary(*now.values())}")
    print(f"{signs['+']} added, {signs['-']} removed in {len(now)} applications")
    return 1 if signs else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=["save", "diff"], help="diff runs only the applications that FILE holds")
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("names", metavar="NAME", nargs="*", help="only applications whose name contains this")
    parser.add_argument("--round", type=int, action="append", help="only this round; may be repeated")
    options = parser.parse_intermixed_args()
    chosen = [
        application
        for application in applications()
        if is_chosen(application.name, options.names) and (not options.round or application.round in options.round)
    ]
    if not chosen:
        parser.error("no application matches")
    if options.command == "diff" and not options.file.is_file():
        parser.error(f"{options.file}: no such file; `save` writes it")
    return (save if options.command == "save" else diff)(chosen, options.file)


if __name__ == "__main__":
    sys.exit(main())
