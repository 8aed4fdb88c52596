"""The options that `check` and `show` share, and the project that they describe."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
lazy import math

import click

from cachelint.project.errors import suggestion
lazy from cachelint.knowledge.catalog import RULES
lazy from cachelint.report.terminal import Terminal

_WIDEST = 120
_NARROWEST = 60
_WIDTH_OF_A_LOG = 100


class OneOf(click.Choice[str]):
    """A choice that suggests what a mistyped value meant."""

    def get_invalid_choice_message(self, value: Any, ctx: click.Context | None) -> str:
        return super().get_invalid_choice_message(value, ctx) + suggestion(str(value), self.choices)


class Amount(click.types.FloatParamType):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if not 0 <= number < math.inf:
            self.fail(f"{value} is not a finite number of zero or more.", param, ctx)
        return number


class ProjectOptions(NamedTuple):
    paths: Sequence[str]
    model: str | None
    calls_per_day: float | None
    config: str | None
    isolated: bool
    exclude: Sequence[str]
    force_exclude: bool
    no_cache: bool
    cache_dir: str | None
    color: str

    @classmethod
    def take_from(cls, values: dict[str, Any]) -> ProjectOptions:
        return cls(*(values.pop(name) for name in cls._fields))


def colour_option[Command: Callable[..., Any]](command: Command) -> Command:
    choices = OneOf(["auto", "always", "never"])
    return click.option("--color", type=choices, default="auto", metavar="WHEN", help="auto, always or never.")(command)


def project_options[Command: Callable[..., Any]](command: Command) -> Command:
    file, folder = click.Path(dir_okay=False), click.Path(file_okay=False)
    decorators = [
        click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(allow_dash=True, readable=False)),
        click.option("--model", metavar="ID", help="The model to assume where the code shows none."),
        click.option("--calls-per-day", type=Amount(), metavar="N", help="Traffic, for monthly figures."),
        click.option("--config", type=file, help="Read settings from this file."),
        click.option("--isolated", is_flag=True, help="Read no settings."),
        click.option("--exclude", multiple=True, metavar="PATTERN", help="Also skip the files that match."),
        click.option("--force-exclude", is_flag=True, help="Skip excluded files even when they are named."),
        click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
        click.option("--cache-dir", type=folder, envvar="CACHELINT_CACHE_DIR", help="Keep the cache here."),
        colour_option,
    ]
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def complete_rules(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
    earlier, comma, last = incomplete.rpartition(",")
    words = [rule.name for rule in RULES] + [rule.code for rule in RULES if last]
    return [earlier + comma + word for word in words if word.startswith(last)]


def terminal_for(color: str, to_file: bool = False) -> Terminal:
    is_terminal = not to_file and sys.stdout.isatty()
    if color == "auto":
        supported = is_terminal and os.environ.get("TERM") != "dumb"
        forced = bool(os.environ.get("FORCE_COLOR")) and not to_file
        coloured = not os.environ.get("NO_COLOR") and (forced or supported)
    else:
        coloured = color == "always"
    columns = os.environ.get("COLUMNS", "")
    width = int(columns) if columns.isdecimal() else os.get_terminal_size().columns if is_terminal else 0
    return Terminal(coloured, max(_NARROWEST, min(width or _WIDTH_OF_A_LOG, _WIDEST)))
