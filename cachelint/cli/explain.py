"""`cachelint explain`."""

import click

from cachelint.cli.options import colour_option, complete_rules, terminal_for
from cachelint.engine.selection import codes_of, unknown_rule
from cachelint.knowledge.catalog import RULES, page
from cachelint.project.errors import UserError
from cachelint.report.pages import render_page
from cachelint.report.terminal import hanging


@click.command()
@click.argument("rule", required=False, shell_complete=complete_rules)
@colour_option
def explain(rule: str | None, color: str) -> None:
    """Print the page of RULE, given by name or code. Without RULE, or with the start of a code, list the rules."""
    terminal = terminal_for(color)
    rules = [known for known in RULES if rule is None or known.code in codes_of(rule)]
    if rule is not None and not rules:
        raise UserError(unknown_rule(rule))
    if len(rules) == 1:
        click.echo(render_page(page(rules[0].name), terminal), nl=False, color=True)
        return
    name_width = max(len(known.name) for known in rules)
    for known in rules:
        label = f"{known.code}  {known.name:<{name_width}}  "
        click.echo(
            "\n".join(hanging(label, known.summary, terminal.width, terminal.paint(label, bold=True))), color=True
        )
