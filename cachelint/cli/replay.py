"""`cachelint replay`: what recorded requests and responses cost, and why they missed the cache."""

import sys
from collections.abc import Iterator
from itertools import chain

import click

from cachelint.cli.money import settings_from, settings_options
from cachelint.cli.options import OneOf, terminal_for
from cachelint.engine.replay import Call, Replayer
from cachelint.engine.replay_log import read_log
from cachelint.engine.replay_summary import Summary
from cachelint.project.errors import UserError
from cachelint.report import replay_json, replay_text

_PROBLEMS_IN_AN_ERROR = 5


@click.command()
@click.argument(
    "logs", nargs=-1, required=True, metavar="LOG...", type=click.Path(True, dir_okay=False, allow_dash=True)
)
@click.option("--model", metavar="ID", help="The model to assume where a record names none.")
@click.option("--format", "form", type=OneOf(["text", "json", "markdown"]), default="text", help="How to print.")
@settings_options
def replay(logs: tuple[str, ...], model: str | None, form: str, config: str | None, isolated: bool, color: str) -> None:
    """Read recorded requests and responses: hit rates, dollars, and the first byte that differs.

    A LOG is JSON or JSONL, perhaps gzipped; - is standard input. Each record is a request body, a
    response, or an object with any of "request", "response", "url" and "timestamp".
    """
    settings = settings_from(config, isolated)
    replayer = Replayer(settings.models, model or settings.model)
    summary = Summary()

    def tallied() -> Iterator[Call]:
        for item in replayer.run(chain.from_iterable(map(read_log, logs))):
            summary.add(item)
            if isinstance(item, Call):
                yield item

    calls = tallied()
    first = next(calls, None)
    if first is None:
        causes = [
            f"{problem.path}{f':{problem.line}' if problem.line else ''}: {problem.message}"
            for problem in summary.problems[:_PROBLEMS_IN_AN_ERROR]
        ]
        raise UserError("\n".join([*causes, f"no request or response could be read from {', '.join(logs)}"]))
    if form == "json":
        sys.stdout.writelines(replay_json.render(chain([first], calls), summary))
        return
    for _ in calls:
        pass
    if form == "markdown":
        click.echo(replay_text.render_markdown(summary), nl=False)
    else:
        click.echo(replay_text.render_text(summary, terminal_for(color)), nl=False, color=True)
