"""What `estimate` and `replay` share: the user's own models and prices."""

from collections.abc import Callable
from typing import Any

import click

from cachelint.cli.options import colour_option
from cachelint.project.discovery import find_root
from cachelint.project.errors import UserError
from cachelint.project.settings import Settings, config_file_in, load_config


def settings_options[Command: Callable[..., Any]](command: Command) -> Command:
    command = colour_option(command)
    command = click.option("--isolated", is_flag=True, help="Read no settings.")(command)
    return click.option("--config", type=click.Path(dir_okay=False), help="Read settings from this file.")(command)


def settings_from(config: str | None, isolated: bool) -> Settings:
    if isolated and config:
        raise UserError("--config and --isolated contradict each other")
    return load_config(None if isolated else config or config_file_in(find_root([], read_settings=True))).settings
