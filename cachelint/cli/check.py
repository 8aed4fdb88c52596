"""The options of `cachelint check`. `--help` loads this module, so the work is in linting.py."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import click

from cachelint.cli.options import Amount, OneOf, ProjectOptions, complete_rules, project_options
lazy from cachelint.cli.linting import lint

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab", "markdown")
_FILE = click.Path(dir_okay=False)


class CheckOptions(NamedTuple):
    format: str
    output_file: str | None
    select: Sequence[str]
    extend_select: Sequence[str]
    ignore: Sequence[str]
    show_unresolved: bool
    fix: bool
    unsafe_fixes: bool
    diff: bool
    fail_on: str | None
    max_waste: float | None
    exit_zero: bool
    baseline: str | None
    write_baseline: str | None
    since: str | None
    stdin_filename: str | None


def _split(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> list[str]:
    rules = [rule for value in values for rule in value.replace(",", " ").split()]
    if values and not rules:
        raise click.BadParameter("name at least one rule.")
    return rules


def _rules_option[Command: Callable[..., Any]](name: str, text: str) -> Callable[[Command], Command]:
    return click.option(name, multiple=True, metavar="RULES", callback=_split, shell_complete=complete_rules, help=text)


@click.command()
@click.option("--format", type=OneOf(FORMATS), default="text", metavar="FORMAT", help=", ".join(FORMATS) + ".")
@click.option("-o", "--output-file", type=_FILE, help="Write the report here, not to standard output.")
@_rules_option("--select", "Report only these: names, codes or code prefixes.")
@_rules_option("--extend-select", "Report these as well.")
@_rules_option("--ignore", "Do not report these.")
@click.option("--show-unresolved", is_flag=True, help="List where a request could not be followed.")
@click.option("--fix", is_flag=True, help="Apply the safe fixes.")
@click.option("--unsafe-fixes", is_flag=True, help="Include fixes that change the prompt or the bill.")
@click.option("--diff", is_flag=True, help="Print the fixes as a patch, and change no file.")
@click.option(
    "--fail-on",
    type=OneOf(["error", "warning", "note"]),
    metavar="LEVEL",
    help="Exit 1 from error, warning (default) or note up.",
)
@click.option("--max-waste", type=Amount(), metavar="USD", help="Exit 1 only above this many dollars a month.")
@click.option("--exit-zero", is_flag=True, help="Exit 0 even with findings.")
@click.option("--baseline", type=_FILE, help="Report only findings that are not in this file.")
@click.option("--write-baseline", type=_FILE, help="Accept today's findings into this file.")
@click.option("--since", metavar="GIT_REF", help="Report only findings that this commit did not have.")
@click.option("--stdin-filename", type=_FILE, help="Read this file's text from standard input.")
@project_options
def check(**values: Any) -> None:
    """Lint the project.

    With PATHs, the whole project is still analysed, and the findings that pass through them are reported.
    """
    project = ProjectOptions.take_from(values)
    raise click.exceptions.Exit(lint(project, CheckOptions(**values)))
