"""The terminal report: each finding with its source, its trace, its cost and what to do."""

from collections.abc import Iterator

from cachelint.fixes.safety import describe, is_safe
from cachelint.model.findings import Finding, Severity
from cachelint.model.places import Place, Step
from cachelint.report import wording
from cachelint.report.record import Report
from cachelint.report.snippets import snippet
from cachelint.report.summary import asides, summary
from cachelint.report.terminal import SEVERITY_COLOURS, cells, hanging, join_lines, wrap

_MOST_STEPS = 12


def render(report: Report) -> str:
    blocks = [list(_Diagnostic(report, f).lines()) for f in report.findings if f.severity > Severity.NOTE]
    blocks.append([_note(report, finding) for finding in report.findings if finding.severity is Severity.NOTE])
    blocks += [list(asides(report)), _next_step(report), list(summary(report))]
    return "\n".join(join_lines(block) for block in blocks if block)


def _next_step(report: Report) -> list[str]:
    advice = ""
    if report.findings:
        advice = f"`cachelint explain {report.findings[0].code}` shows a fix; `cachelint show` draws each request."
    elif not report.requests:
        advice = "If a function of your own sends the requests, name it under [[tool.cachelint.wrappers]]."
    return wrap(advice, report.terminal.width) if advice else []


def _note(report: Report, finding: Finding) -> str:
    label = report.terminal.paint(f"note[{finding.code}]", SEVERITY_COLOURS[Severity.NOTE], bold=True)
    spot = report.locator.spot(finding.place)
    return f"{label} {spot} {finding.rule}: {finding.message} ({wording.cost_of(finding.waste)})"


class _Diagnostic:
    def __init__(self, report: Report, finding: Finding) -> None:
        self.finding = finding
        self.edit = report.offer(finding)
        self.locator = report.locator
        self.paint = report.terminal.paint
        self.width = report.terminal.width
        self.colour = SEVERITY_COLOURS[finding.severity]
        self.steps = _steps_of(finding)
        self.margin = " " * max(len(str(self.locator.spot(step.place).line)) for step in self.steps)

    def lines(self) -> Iterator[str]:
        yield from self._heading()
        yield from self._trace()
        yield self._gutter()
        yield from self._footer()

    def _heading(self) -> Iterator[str]:
        label = f"{self.finding.severity.label}[{self.finding.code}]"
        first, *rest = wrap(f"{self.finding.rule}: {self.finding.message}", self.width - len(label) - 1)
        yield f"{self.paint(label, self.colour, bold=True)} {self.paint(first, bold=True)}"
        yield from (" " * (len(label) + 1) + self.paint(line, bold=True) for line in rest)

    def _trace(self) -> Iterator[str]:
        previous: Place | None = None
        shown = ""
        for step in self.steps:
            place, spot = step.place, self.locator.spot(step.place)
            same_file = previous is not None and self.locator.spot(previous).file == spot.file
            if not same_file:
                if previous:
                    yield self._gutter()
                yield f"{self.margin}{self.paint('-->', 'blue', bold=True)} {spot}"
                yield self._gutter()
            elif previous and place.line - previous.line not in (0, 1):
                yield self.paint("...", "blue", bold=True)
            code = snippet(self.locator.texts, place, self.width - len(self.margin) - 3)
            if code is None:
                yield f"{self._gutter(spot.line)} {step.note}"
            else:
                if not (same_file and previous and previous.line == place.line and shown == code.text):
                    yield f"{self._gutter(spot.line)} {code.text}"
                shown = code.text
                yield from self._underline(step, code.offset, code.length)
            previous = place

    def _underline(self, step: Step, offset: int, length: int) -> Iterator[str]:
        mark, colour = ("^", self.colour) if step.place == self.finding.place else ("-", "blue")
        room = self.width - len(self.margin) - 3
        if offset + length + 1 + cells(step.note) <= room:
            rows = [(offset, f"{mark * length} {step.note}".rstrip())]
        else:
            indent = max(0, min(offset, max(room - cells(step.note), room // 3)))
            rows = [(offset, mark * length), *((indent, row) for row in wrap(step.note, room - indent) if row)]
        for indent, row in rows:
            yield f"{self._gutter()} {' ' * indent}{self.paint(row, colour, bold=True)}"

    def _footer(self) -> Iterator[str]:
        finding, waste = self.finding, self.finding.waste
        yield from self._labelled("cost", f"{wording.cost_of(waste)} on {waste.model}")
        indent = f"{self.margin}   {' ' * len('cost: ')}"
        for detail in filter(None, (waste.working, *wording.inputs_by_source(waste))):
            yield from (indent + self.paint(row, dim=True) for row in wrap(detail, self.width - len(indent)))
        for assumption in finding.assumptions:
            yield from self._labelled("assumes", assumption)
        if finding.advice:
            yield from self._labelled("help", finding.advice)
        if self.edit:
            flags = "--fix" if is_safe(self.edit) else "--fix --unsafe-fixes"
            yield from self._labelled("fix", f"{describe(self.edit)} ({flags})")

    def _labelled(self, label: str, text: str) -> list[str]:
        painted = f"{self.margin} {self.paint('=', 'blue', bold=True)} {self.paint(label + ':', bold=True)} "
        return hanging(f"{self.margin} = {label}: ", text, self.width, painted)

    def _gutter(self, line: int | None = None) -> str:
        return self.paint(f"{line or '':>{len(self.margin)}} |", "blue", bold=True)


def _steps_of(finding: Finding) -> list[Step]:
    """The place to edit comes first, so that it is the one an editor jumps to. A long trace keeps both ends."""
    own = [step for step in finding.trace if step.place == finding.place] or [Step(finding.place, "")]
    others = [step for step in finding.trace if step.place != finding.place]
    if len(others) > _MOST_STEPS:
        ends = _MOST_STEPS // 2
        last_kept = others[ends - 1]
        skipped = last_kept._replace(note=f"{last_kept.note} (then {len(others) - 2 * ends} more; see --format json)")
        others = [*others[: ends - 1], skipped, *others[-ends:]]
    return list(dict.fromkeys(own + others))
