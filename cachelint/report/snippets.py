"""Source lines with a span underlined."""

from typing import NamedTuple

from cachelint.model.places import Place
from cachelint.project.workspace import Texts
from cachelint.report.safety import clean
from cachelint.report.terminal import cells, head

_CUT = "..."
# A secret is masked before the line is cut, so enough is kept on each side to recognise one that the cut would split.
_MARGIN = 2_000


class Snippet(NamedTuple):
    text: str
    offset: int  # the cells ahead of the span
    length: int  # the cells of the span, on its first line


def snippet(texts: Texts, place: Place, width: int) -> Snippet | None:
    line = texts.line(place.path, place.line).rstrip()
    if not line:
        return None
    start = min(place.column, len(line)) - 1
    end = place.end_column - 1 if place.end_line == place.line else len(line)
    skipped = max(0, start - _MARGIN)
    line = clean(line[skipped : start + _MARGIN].replace("\f", " "))
    start, end = start - skipped, max(end - skipped, start - skipped + 1)
    before, span, after = line[:start], line[start:end], line[end:]
    if cells(line) > width:
        before = before.lstrip()
        room = max(width - cells(span + after), width // 4)
        if cells(before) > room:
            before = _CUT + head(before[::-1], room - len(_CUT))[::-1]
    text = before + span + after
    if cells(text) > width:
        text = head(text, width - len(_CUT)) + _CUT
    return Snippet(text, cells(before), max(1, min(cells(span), cells(text) - cells(before))))
