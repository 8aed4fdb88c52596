"""Requests that agent frameworks make."""

from collections.abc import Iterator

from cachelint.evaluate.frames import Site
from cachelint.project.outline import Outline
from cachelint.requests.assembly import Submission


class Frameworks:
    def anchors(self, outline: Outline) -> Iterator[int]:
        return iter(())

    def submissions(self, site: Site) -> list[Submission]:
        return []
