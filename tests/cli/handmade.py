"""Findings built by hand, for testing what happens to them after the analysis."""

from pathlib import Path

from cachelint.engine.review import Review, review
from cachelint.engine.selection import Selection
from cachelint.model.findings import Analysis, Finding, Input, Listing, Resolved, Severity, Waste
from cachelint.model.places import Place, Step
from cachelint.project.settings import Config
from cachelint.project.workspace import Workspace

WASTE = Waste(
    8000,
    "claude-sonnet-4-6",
    27.6,
    None,
    "8,000 tokens x ($3.75 - $0.30) per million x 1,000 calls",
    (Input("model", "claude-sonnet-4-6", "read"), Input("gap between calls", "30s", "assumed")),
)


def place_of(source: str, needle: str, path: str = "app.py", after: str = "") -> Place:
    start = source.index(needle, source.index(after))

    def position(offset: int) -> tuple[int, int]:
        return source.count("\n", 0, offset) + 1, offset - source.rfind("\n", 0, offset)

    return Place(path, *position(start), *position(start + len(needle)))


def finding_at(place: Place, send: Place | None = None, **changes) -> Finding:
    trace = (Step(place, "the value is made here"), *([Step(send, "and sent here")] if send else []))
    message, advice = "the clock changes the prefix", "Move it behind the last breakpoint."
    finding = Finding("CL101", "volatile-prefix", Severity.ERROR, message, place, trace, advice, WASTE, send or place)
    return finding._replace(**changes)


def review_of(root: Path, files: dict[str, str], findings: list[Finding], **analysis) -> Review:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    listings = {Listing(f.send, "anthropic.messages", f.waste.model, Resolved.FULL) for f in findings}
    result = Analysis(tuple(findings), tuple(sorted(listings)), ())._replace(**analysis)
    return review(result, Workspace(str(root), files=sorted(files)), Selection(Config()))
