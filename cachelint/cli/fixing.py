"""`--fix` and `--diff`."""

import os
import sys
from collections.abc import Callable, Iterable

import click

from cachelint.engine.review import Review
from cachelint.fixes.planning import FileFix, plan_fixes
from cachelint.fixes.writing import patch, write_fix
from cachelint.model.places import BadFile
from cachelint.project.workspace import Workspace
from cachelint.report.credentials import without_credentials
from cachelint.report.money import counted
from cachelint.report.record import Locator
from cachelint.report.safety import clean, printable
from cachelint.report.terminal import Terminal

Reviewer = Callable[[Workspace], Review]

_CONTEXTS = (3, 2, 1)  # git refuses a hunk with none
_LINE_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def write_fixes(review: Review, review_of: Reviewer, unsafe: bool) -> tuple[int, Review]:
    """Returns how many findings were fixed, and what is left."""
    plan = plan_fixes(review, review_of, unsafe)
    written = []
    for fix in plan.fixes:
        try:
            write_fix(review.workspace.root, fix)
            written.append(fix)
        except BadFile as error:
            click.echo(f"Warning: {_name(review, fix.path)} was not fixed: {error}", err=True)
    return sum(fix.findings for fix in written), plan.review if written == plan.fixes else review_of(review.workspace)


def print_patch(review: Review, review_of: Reviewer, unsafe: bool, terminal: Terminal) -> bool:
    """Returns whether there is anything to fix."""
    fixes = plan_fixes(review, review_of, unsafe).fixes
    names = [_name(review, fix.path) for fix in fixes]
    if any(name.startswith("../") for name in names):  # git refuses such a path
        names = [printable(fix.path) for fix in fixes]
        click.echo(f"Apply this patch in {printable(os.path.relpath(review.workspace.root))}.", err=True)
    for fix, name in zip(fixes, names, strict=True):
        if terminal.colour or sys.stdout.isatty():
            for row in _rows(patch(fix, name, _CONTEXTS[0])):
                click.echo(terminal.paint(clean(row), _LINE_COLOURS.get(row[:1])), color=True)
        else:
            _print_exact(fix, name)
    findings = counted(sum(fix.findings for fix in fixes), "finding")
    click.echo(f"Would fix {findings} in {counted(len(fixes), 'file')}.", err=True)
    return bool(fixes)


def _print_exact(fix: FileFix, name: str) -> None:
    """A masked patch would not apply, so it shows fewer lines around a change if that keeps a credential out."""
    for context in _CONTEXTS:
        lines = list(patch(fix, name, context))
        if all(without_credentials(row) == row for row in _rows(lines[2:])):
            click.echo(b"".join(lines), nl=False)
            return
    click.echo(f"Warning: {name} is left out of the patch, which would show a credential. Use --fix.", err=True)


def _rows(lines: Iterable[bytes]) -> list[str]:
    return [row for line in lines for row in line.decode(errors="replace").splitlines()]


def _name(review: Review, path: str) -> str:
    return printable(Locator(review.workspace.root, os.getcwd(), review.texts).path(path))
