"""CL105: prompt text comes in an order that varies."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect
from cachelint.checks.ordering import unordered
from cachelint.model.request import Request


def check(request: Request) -> Iterator[Defect]:
    return unordered(request, False, "the prompt")
