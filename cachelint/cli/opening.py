"""From the paths and options on a command line to the Workspace that they mean."""

import os
import sys
import zlib
from collections.abc import Iterable

import click

from cachelint.cli.main import COMMANDS
from cachelint.cli.options import ProjectOptions
from cachelint.model.places import BadFile, Problem
from cachelint.project.discovery import SUFFIXES, discover, find_root, is_excluded, relative
from cachelint.project.errors import UserError, suggestion
from cachelint.project.settings import Config, config_file_in, load_config
from cachelint.project.sources import decode
from cachelint.project.workspace import Workspace
from cachelint.report.record import Locator
from cachelint.report.safety import sentence


def open_workspace(options: ProjectOptions, stdin_filename: str | None = None) -> Workspace:
    paths = _paths(options, stdin_filename)
    root = find_root(paths, read_settings=not (options.isolated or options.config))
    cache_dir = None if options.no_cache else os.path.join(options.cache_dir or _user_cache(), _cache_name(root))
    config = _config(options, root, cache_dir)
    named = [relative(root, path) for path in paths]
    if options.force_exclude:
        named = [name for name in named if not (name and is_excluded(root, name, config))]
    if not paths:
        named = [""]

    files, problems = discover(root, config, named)
    if cache_dir and options.cache_dir:  # it may have been put inside the project
        cached = relative(root, os.path.realpath(cache_dir)) + "/"
        files = [path for path in files if not path.startswith(cached)]
    overrides = {}
    piped = sys.stdin.buffer.read() if stdin_filename else b""
    if stdin_filename:
        for name in named:
            try:
                overrides[name] = decode(name, piped)
                files = sorted({*files, name})
            except BadFile as error:
                problems.append(Problem(name, str(error), error.line))
                files = [path for path in files if path != name]
    workspace = Workspace(root, config, files, named, cache_dir, overrides, problems, piped)
    if not problems and not any(workspace.is_named(path) and path.lower().endswith(SUFFIXES) for path in files):
        click.echo("Warning: no Python or prompt files were found in the given paths.", err=True)
    return workspace


def warn_of(problems: Iterable[Problem], locator: Locator) -> None:
    """For output that has no place for what could not be analysed."""
    for problem in problems:
        line = locator.problem_line(problem._replace(message=sentence(problem.message)))
        click.echo(f"Warning: not analysed: {line}", err=True)


def _paths(options: ProjectOptions, stdin_filename: str | None) -> list[str]:
    if stdin_filename:
        if set(options.paths) - {"-"}:
            raise UserError("--stdin-filename takes no other PATH")
        return [os.path.realpath(stdin_filename)]
    for path in options.paths:
        if path == "-":
            raise UserError("standard input needs `check --stdin-filename`, to say which file it stands for")
        if path in COMMANDS and not os.path.exists(path):
            raise UserError(f"put the command first: cachelint {path} [OPTIONS]")
        if not os.path.exists(path):
            raise UserError(f"{path}: no such file or folder.{suggestion(path, [*COMMANDS, *os.listdir()])}")
        if not (os.path.isfile(path) or os.path.isdir(path)):
            raise UserError(f"{path}: not a regular file or a folder")
    return [os.path.realpath(path) for path in options.paths]


def _config(options: ProjectOptions, root: str, cache_dir: str | None) -> Config:
    if options.isolated and options.config:
        raise UserError("--config and --isolated contradict each other")
    config = load_config(None if options.isolated else options.config or config_file_in(root), cache_dir)
    settings = config.settings._replace(model=options.model or config.settings.model)
    if options.calls_per_day is not None:
        settings = settings._replace(traffic={**settings.traffic, "calls-per-day": options.calls_per_day})
    return config._replace(settings=settings, exclude=[*config.exclude, *options.exclude])


def _user_cache() -> str:
    """Outside the project, so that a cache that came with a checkout is never read."""
    usual = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}.get(sys.platform, "~/.cache")
    chosen = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(chosen if os.path.isabs(chosen) else os.path.expanduser(usual), "cachelint")


def _cache_name(root: str) -> str:
    return f"{os.path.basename(root)[:40]}-{zlib.crc32(os.fsencode(root)):08x}"
