"""One run of `cachelint check`: analyse, fix, report, and choose the exit status."""

import os
import sys
from importlib import import_module

import click

from cachelint.cli.check import CheckOptions
from cachelint.cli.opening import open_workspace, warn_of
from cachelint.cli.options import ProjectOptions, terminal_for
from cachelint.cli.progress import ProgressBar
from cachelint.engine.gate import fails
from cachelint.engine.review import Review, analyse_workspace, only_new_since, review, without_baselined
from cachelint.engine.selection import Selection
from cachelint.project.errors import UserError
from cachelint.project.workspace import Workspace
from cachelint.report.money import counted
from cachelint.report.record import Renderer, Report, report_of
lazy from cachelint.cli.fixing import print_patch, write_fixes
lazy from cachelint.engine.baseline import read_baseline, write_baseline


def lint(project: ProjectOptions, options: CheckOptions) -> int:
    _reject_contradictions(options)
    workspace = open_workspace(project, options.stdin_filename)
    config = workspace.config
    selection = Selection(config, options.select, options.extend_select, options.ignore)
    if options.write_baseline:
        return _accept_findings(workspace, selection, options.write_baseline)

    max_waste = config.max_waste if options.max_waste is None else options.max_waste
    if max_waste is not None and not _has_traffic(workspace):
        raise UserError("max-waste is in dollars a month, so it needs --calls-per-day or [tool.cachelint.traffic]")
    baseline_path = options.baseline or (config.baseline and os.path.relpath(config.baseline))
    baseline = read_baseline(baseline_path) if baseline_path else {}

    def reviewed(workspace: Workspace) -> Review:
        with ProgressBar(sys.stderr) as progress:
            result = without_baselined(review(analyse_workspace(workspace, progress), workspace, selection), baseline)
            return only_new_since(result, options.since, selection, progress) if options.since else result

    result = reviewed(workspace)
    is_piped_patch = options.diff and not sys.stdout.isatty()
    terminal = terminal_for(project.color, to_file=bool(options.output_file) or is_piped_patch)
    fixed = None
    if options.diff:
        warn_of(result.problems, report_of(result).locator)
        return int(print_patch(result, reviewed, options.unsafe_fixes, terminal) and not options.exit_zero)
    if options.fix:
        fixed, result = write_fixes(result, reviewed, options.unsafe_fixes)

    report = report_of(result)._replace(
        terminal=terminal,
        show_unresolved=options.show_unresolved,
        max_waste=max_waste,
        fixed=fixed,
        tried_unsafe=options.unsafe_fixes,
    )
    _publish(report, options)
    return int(not options.exit_zero and fails(result, options.fail_on or config.fail_on, max_waste))


def _reject_contradictions(options: CheckOptions) -> None:
    if options.write_baseline and (options.fix or options.diff or options.since or options.stdin_filename):
        raise UserError("--write-baseline records the project as it is: drop --fix, --diff, --since and standard input")
    if options.fix and not options.diff and options.stdin_filename:
        raise UserError("--fix cannot rewrite standard input. Use --diff to get the patch")
    if options.diff and (options.format != "text" or options.output_file):
        raise UserError("--diff prints a patch in place of the report: drop --format and --output-file")
    if options.since == "":
        raise UserError("--since needs a commit, and was given an empty string")


def _has_traffic(workspace: Workspace) -> bool:
    traffic = workspace.config.settings.traffic
    return any("calls-per-day" in table for table in (traffic, *traffic.get("overrides", ())))


def _accept_findings(workspace: Workspace, selection: Selection, path: str) -> int:
    # Whatever paths were named: a baseline of part of the project would lose the entries of the rest.
    whole = workspace._replace(named=[""])
    with ProgressBar(sys.stderr) as progress:
        result = review(analyse_workspace(whole, progress), whole, selection)
    write_baseline(path, result.findings, result.fingerprints)
    warn_of(result.problems, report_of(result).locator)
    click.echo(f"Wrote {counted(len(result.findings), 'finding')} to {path}.", err=True)
    return 0


def _publish(report: Report, options: CheckOptions) -> None:
    text = _renderer(options.format)(report)
    if options.output_file:
        _write(options.output_file, text, "w")
    else:
        click.echo(text, nl=False, color=True)
    if options.format == "gitlab":  # the one format with no place for them
        warn_of(report.problems, report.locator)
    if options.format == "github" and (job_summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        _write(job_summary, _renderer("markdown")(report), "a")


def _renderer(name: str) -> Renderer:
    render: Renderer = import_module(f"cachelint.report.{name}").render
    return render


def _write(path: str, text: str, mode: str) -> None:
    try:
        with open(path, mode, encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UserError(f"{path}: cannot write the report: {error.strerror}") from error
