"""Measures recall: plants one breaker at a time in a copy of a pinned application, and counts those reported.

A plant is found when an error or warning of an expected rule, which the untouched application does not have,
has a planted line as its place or in its trace. The plants in planted.json are model-labelled. Every third is
held out: it is counted, but not named or kept unless asked for, so that fixes are not shaped on it.
"""

import argparse
import ast
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jinja2
from corpus import HERE, Application, Json, LintError, applications, failing, fetch, is_chosen, lint, score


class Edit(NamedTuple):
    """Lines and columns count from 1, in the untouched file. `remove` is a number of characters."""

    line: int
    column: int
    insert: str
    remove: int = 0


class Plant(NamedTuple):
    name: str
    application: str
    kind: str
    rules: list[str]
    held_out: bool
    file: str
    imports: list[str]
    edits: list[Edit]
    route: str


class Line(NamedTuple):
    """A line of the planted file, and the number it had before."""

    text: str
    origin: int
    planted: bool


def plants() -> list[Plant]:
    rows = json.loads((HERE / "planted.json").read_text(encoding="utf-8"))
    return [Plant(**{**row, "edits": [Edit(**edit) for edit in row["edits"]]}) for row in rows]


def import_line(source: str) -> int:
    """The first line past the docstring and the `__future__` imports."""
    module = ast.parse(source)
    body = module.body[1:] if ast.get_docstring(module) else module.body
    return next(node.lineno for node in body if not (isinstance(node, ast.ImportFrom) and node.module == "__future__"))


def apply(plant: Plant, source: str) -> list[Line]:
    imports_at = import_line(source) if plant.imports else None
    lines: list[Line] = []
    for number, text in enumerate(source.split("\n"), 1):
        if number == imports_at:
            lines += (Line(statement, number, False) for statement in plant.imports)
        edits = sorted((edit for edit in plant.edits if edit.line == number), reverse=True)
        for edit in edits:
            text = text[: edit.column - 1] + edit.insert + text[edit.column - 1 + edit.remove :]
        inserted = [part.strip() for edit in edits for part in edit.insert.split("\n") if part.strip()]
        lines += (Line(new, number, any(part in new for part in inserted)) for new in text.split("\n"))
    return lines


def write(file: Path, lines: list[Line]) -> None:
    """Raises if the plant broke the file's syntax."""
    text = "\n".join(line.text for line in lines)
    if file.suffix == ".py":
        ast.parse(text, file)
    else:
        jinja2.Environment().parse(text)
    file.write_text(text, encoding="utf-8")


def reports(finding: Json, plant: Plant, lines: list[Line], before: set[tuple[str, str, int]]) -> bool:
    path, line = finding["path"], finding["line"]
    origin = lines[line - 1].origin if path == plant.file else line
    return (
        finding["code"] in plant.rules
        and (finding["code"], path, origin) not in before
        and any(step["path"] == plant.file and lines[step["line"] - 1].planted for step in [finding, *finding["trace"]])
    )


def trials(application: Application, chosen: list[Plant], keep: Path | None) -> Iterator[tuple[Plant, bool]]:
    """One copy and one cache serve all of an application's plants, so that only the planted file is parsed again."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(fetch(application), Path(scratch, application.name))
        cache = Path(scratch, "cache")
        before = {(finding["code"], finding["path"], finding["line"]) for finding in failing(lint(copy, cache))}
        for plant in chosen:
            file = copy / plant.file
            untouched = file.read_bytes()
            lines = apply(plant, file.read_text(encoding="utf-8"))
            write(file, lines)
            if keep and not plant.held_out:
                shutil.copytree(copy, keep / plant.name.replace("/", "-"), dirs_exist_ok=True)
            yield plant, any(reports(finding, plant, lines, before) for finding in failing(lint(copy, cache)))
            file.write_bytes(untouched)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", metavar="NAME", nargs="*", help="only plants whose name contains this: gac, gac/2")
    parser.add_argument("--keep", metavar="DIR", type=Path, help="leave a planted copy for each plant here")
    parser.add_argument("--show-held-out", action="store_true", help="name and keep held-out plants too")
    options = parser.parse_intermixed_args()
    chosen = [plant for plant in plants() if is_chosen(plant.name, options.names)]
    if not chosen:
        parser.error("no plant matches")
    shown = [plant._replace(held_out=False) for plant in chosen] if options.show_held_out else chosen
    found = {plant.name: False for plant in chosen}
    for application in applications():
        if not (own := [plant for plant in shown if plant.application == application.name]):
            continue
        try:
            for plant, outcome in trials(application, own, options.keep):
                found[plant.name] = outcome
                if not outcome and not plant.held_out:
                    place = f"{plant.file}:{plant.edits[0].line}"
                    print(f"missed {plant.name} ({plant.kind}) {place}: {plant.route}", flush=True)
        except LintError as error:
            print(f"{application.name}: {error}; its remaining plants count as missed", file=sys.stderr)
    for kind in sorted({plant.kind for plant in chosen}):
        score(f"  {kind}", [found[plant.name] for plant in chosen if plant.kind == kind])
    score("Open", [found[plant.name] for plant in chosen if not plant.held_out])
    score("Held out", [found[plant.name] for plant in chosen if plant.held_out])
    score("Total", list(found.values()))


if __name__ == "__main__":
    main()
