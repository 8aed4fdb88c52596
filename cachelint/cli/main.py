"""The `cachelint` command. Subcommands are imported only when they run, to keep start-up short."""

import gc
import io
import sys
from importlib import import_module
from typing import NoReturn
lazy import traceback

import click
lazy from click.shell_completion import CompletionItem

from cachelint import DISTRIBUTION
from cachelint.engine.interpreter import OBJECTS_BETWEEN_COLLECTIONS
from cachelint.project.errors import UserError
lazy from cachelint.report.safety import clean

COMMANDS = {
    "check": "Lint the project, or each PATH in it. This is the default.",
    "show": "Draw each request: pieces, tokens, breakpoints, where reuse ends.",
    "explain": "Print a rule's page, or list the rules.",
    "estimate": "Price a scenario across models and TTLs.",
    "replay": "Read recorded requests: hit rates, dollars, first differing byte.",
}
_DEFAULT = "check"
_OWN_OPTIONS = ("-h", "--help", "-V", "--version")
_FAILED = 2
_INTERRUPTED = 130


def _load(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"cachelint.cli.{name}"), name)
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_explicit = args[0] in (*COMMANDS, *_OWN_OPTIONS) if args else ctx.resilient_parsing
        return super().parse_args(ctx, args if is_explicit else [_DEFAULT, *args])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(COMMANDS.items())
        options = [p for p in (*_load(_DEFAULT).params, *self.get_params(ctx)) if isinstance(p, click.Option)]
        with formatter.section("Options"):
            formatter.write_dl([record for option in options if (record := option.get_help_record(ctx))], col_max=26)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        if incomplete.startswith("-"):
            default = _load(_DEFAULT)
            return default.shell_complete(click.Context(default), incomplete)
        commands = [CompletionItem(name, help=text) for name, text in COMMANDS.items() if name.startswith(incomplete)]
        return commands or [CompletionItem(incomplete, type="file")]


@click.group(
    cls=_Commands,
    subcommand_metavar="[COMMAND] [PATH]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(None, "-V", "--version", package_name=DISTRIBUTION, message="cachelint %(version)s")
def cachelint() -> None:
    """Find what breaks LLM prompt caching, and what it costs. The code is read, never run.

    Exit status: 0 clean, 1 findings, 2 usage error or crash.
    """


def main() -> NoReturn:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = cachelint.main(prog_name="cachelint", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = _FAILED  # click would give 1 for some, which reads as findings
    except UserError as error:
        click.echo("\n".join(f"Error: {clean(line)}" for line in str(error).split("\n")), err=True)
        status = _FAILED
    except click.Abort:
        status = _INTERRUPTED
    except Exception:
        lines = map(clean, traceback.format_exc().split("\n"))
        click.echo("\n".join([*lines, "cachelint crashed. This is a bug in cachelint."]), err=True)
        status = _FAILED
    gc.freeze()  # or the interpreter would search all that was made for cycles, just before it ends
    sys.exit(status)
