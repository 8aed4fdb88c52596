"""`cachelint estimate`: the cost of a scenario across models and TTLs."""

from typing import Any

import click

from cachelint.cli.money import settings_from, settings_options
from cachelint.cli.options import OneOf, terminal_for
from cachelint.cost.scenario import Scenario, rows_for
from cachelint.cost.traffic import parse_duration
from cachelint.knowledge.models import Overrides, listed_ids
from cachelint.knowledge.providers import provider_named
from cachelint.knowledge.targets import Target, resolve_target
from cachelint.project.errors import UserError, suggestion
from cachelint.report.estimate import render_json, render_markdown, render_text

_COMPARED_PROVIDERS = ("anthropic", "openai-5.6", "openai", "gemini", "deepseek", "zhipu")
_DEFAULT_CALLS = 100
_TOKENS = click.IntRange(0, 100_000_000)


class _Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return parse_duration(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


@click.command(context_settings={"show_default": True})
@click.option("--prefix-tokens", type=_TOKENS, required=True, metavar="N", help="What every call starts with.")
@click.option("--input-tokens", type=_TOKENS, default=200, metavar="N", help="What is new in each call or run.")
@click.option("--output-tokens", type=_TOKENS, default=200, metavar="N", help="The reply to each call.")
@click.option("--calls", type=click.IntRange(1, 10**12), metavar="N", help="Calls in all: 100, or one run of --steps.")
@click.option("--interval", type=_Duration(), default="30s", help="The time between calls, such as 30s or 6m.")
@click.option("--steps", type=click.IntRange(1, 2000), metavar="N", help="Calls in one run of an agent loop.")
@click.option("--step-tokens", type=_TOKENS, metavar="N", help="What each step adds: input plus output unless given.")
@click.option("--batch", is_flag=True, help="Use batch prices.")
@click.option("--model", "models", multiple=True, metavar="ID", help="A model to price. Repeat it to compare several.")
@click.option("--format", "form", type=OneOf(["text", "json", "markdown"]), default="text", help="How to print.")
@settings_options
def estimate(
    prefix_tokens: int,
    input_tokens: int,
    output_tokens: int,
    calls: int | None,
    interval: float,
    steps: int | None,
    step_tokens: int | None,
    batch: bool,
    models: tuple[str, ...],
    form: str,
    config: str | None,
    isolated: bool,
    color: str,
) -> None:
    """Price a polling job or an agent loop across models and TTLs, with savings and break-even."""
    if step_tokens is not None and steps is None:
        raise UserError("--step-tokens needs --steps, the number of calls in one run")
    if step_tokens is None:
        step_tokens = input_tokens + output_tokens if steps else 0
    calls = calls or steps or _DEFAULT_CALLS
    scenario = Scenario(prefix_tokens, input_tokens, output_tokens, calls, interval, steps or 1, step_tokens, batch)
    overrides = settings_from(config, isolated).models
    names = models or [provider_named(provider).default_model for provider in _COMPARED_PROVIDERS]
    estimates = {name: rows_for(scenario, _target(name, overrides)) for name in names}
    if form == "text":
        click.echo(render_text(scenario, estimates, terminal_for(color)), nl=False, color=True)
    else:
        click.echo((render_json if form == "json" else render_markdown)(scenario, estimates), nl=False)


def _target(name: str, overrides: Overrides) -> Target:
    target = resolve_target(name, "unknown", overrides=overrides)
    if target.assumed and not target.provider.known:
        hint = suggestion(name, listed_ids()) or f' Give them in [tool.cachelint.models."{name}"].'
        raise UserError(f"--model {name}: no prices are known for this model or its family.{hint}")
    return target
