"""CL104: the tools, or a list in one of their schemas, come in an order that varies."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect
from cachelint.checks.ordering import unordered
from cachelint.model.findings import Edit, EditKind
from cachelint.model.request import Request


def check(request: Request) -> Iterator[Defect]:
    for defect in unordered(request, True, "a list in the tool definitions"):
        blocks = [piece for piece in request.pieces if defect.repair.cause in piece.causes]
        orders_the_tools = blocks[0] is next(piece for piece in request.pieces if piece.block == blocks[0].block)
        if orders_the_tools:
            sorting = Edit(EditKind.SORT_TOOLS, request.tools_place) if request.tools_place else None
            message = defect.message.replace("a list in the tool definitions", "the tool list")
            defect = defect._replace(message=message, edit=defect.edit or sorting)
        yield defect
