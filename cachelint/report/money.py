"""Figures and tables that `estimate` and `replay` share."""

from collections.abc import Iterator, Sequence

from cachelint.knowledge.price_date import price_date, prices_are_stale
from cachelint.report.markup import plain
from cachelint.report.terminal import cells

Table = Sequence[Sequence[str]]


def amount(usd: float) -> str:
    """Cents, or three significant figures below a dollar, since rows are compared with each other."""
    size = abs(usd)
    text = "0" if size < 5e-7 else f"{size:,.2f}" if size >= 1 else f"{size:#.3g}" if size >= 1e-4 else f"{size:.6f}"
    return f"{'-' if usd < 0 and text != '0' else ''}${text}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def aligned(table: Table, left: int) -> list[str]:
    """The first `left` columns are set to the left, and the figures after them to the right."""
    widths = [max(map(cells, column)) for column in zip(*table, strict=True)]

    def padded(index: int, text: str) -> str:
        padding = " " * (widths[index] - cells(text))
        return text + padding if index < left else padding + text

    return ["  ".join(padded(index, text) for index, text in enumerate(row)) for row in table]


def markdown_table(table: Table, left: int) -> list[str]:
    rule = ["---" if index < left else "--:" for index in range(len(table[0]))]
    return [f"| {' | '.join(map(plain, row))} |" for row in (table[0], rule, *table[1:])]


def price_notes() -> Iterator[str]:
    yield f"Prices as of {price_date()}."
    if prices_are_stale():
        yield "The price table is over six months old: upgrade cachelint, or set prices in [tool.cachelint.models]."
