"""`cachelint show`."""

import os
from typing import Any

import click

from cachelint.cli.options import ProjectOptions, project_options, terminal_for
lazy from cachelint.cli.opening import open_workspace, warn_of
lazy from cachelint.engine.analysis import layouts
lazy from cachelint.model.request import Request
lazy from cachelint.project.workspace import Texts
lazy from cachelint.report.record import Locator
lazy from cachelint.report.show import render


@click.command()
@project_options
def show(**values: Any) -> None:
    """Draw each request: its pieces, their sizes, how often they change, its breakpoints, and where reuse ends.

    With PATHs, draw the requests that are sent from them or hold text from them.
    """
    options = ProjectOptions.take_from(values)
    workspace = open_workspace(options)
    settings = workspace.config.settings
    requests, problems = layouts(workspace.root, workspace.files, settings, cache_dir=workspace.cache_dir)
    wanted = [request for request in requests if any(map(workspace.is_named, _paths_of(request)))]
    locator = Locator(workspace.root, os.getcwd(), Texts(workspace))
    picture = render(sorted(wanted, key=lambda request: request.place), locator, terminal_for(options.color))
    click.echo(picture, nl=False, color=True)
    warn_of((problem for problem in (*workspace.problems, *problems) if workspace.is_named(problem.path)), locator)


def _paths_of(request: Request) -> set[str]:
    places = [request.place, *(step.place for step in request.route)]
    for piece in request.pieces:
        places += [cause.place for cause in piece.causes] + ([piece.place] if piece.place else [])
    return {place.path for place in places}
