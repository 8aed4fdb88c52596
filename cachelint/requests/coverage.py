"""Doubts about markers that rest on what the rest of the project spells."""

import re
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from cachelint.evaluate.evaluator import Evaluator
from cachelint.knowledge.library import marker_fields
from cachelint.model.places import Place
from cachelint.model.request import Piece, Request, Section
from cachelint.project.searches import all_matches, occurs
from cachelint.requests.assembly import Assembled

# What follows a marker's name in the code.
_SETS = r"""["']\s*(?::|\]\s*=(?!=)|,\s*\{)|=(?!None)|_injection_points|["']\n"""
_FORWARDS = r"""["'](?:,\n| in )|(?<=, ["']{name})["']\)"""
_OWN_CALL = re.compile(r"(?:self\.|(?<![\w.]))(\w++)\(")
_CALL_ON_A_TURN = re.compile(r"\n\s+(?:self\.)?(\w++)\((?![^\n]*(?:tool|system))")
_START_OF_A_WORD = re.compile(r"\w+\Z")
_ADDS_TO_OWN_LIST = re.compile(r"self\.\w+(?:\.append\(|\.extend\(| \+= )")

_STORES = re.compile(r"(?:\]|\.\w+) ?[|+]?= |\|= |\.(?:append|insert|extend|update|setdefault)\(|setattr\(")


class _Spelling(NamedTuple):
    """A definition that sets a marker, or passes on a caller's."""

    place: Place
    code: str
    sends: bool
    field: str
    name: str
    calls: frozenset[str]


class Coverage:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator

    def doubted(self, request: Request, assembled: Assembled) -> Request:
        if not request.sent or not request.target.provider.hits_end_at_breakpoints:
            return request
        if any(marker.repeats for marker in request.markers) and self._clears_elsewhere(request.place.path):
            request = self._once_cleared(request)
        if not request.markers and self.evaluator.trims_markers:
            return replace(request, markers_unknown=True)
        is_open = assembled.is_open or any("followed" in step.note for step in request.lost)
        if (is_open or (request.is_conversation and request.markers)) and not request.markers_unknown:
            seen = [marker.place for one in assembled.requests for marker in one.markers]
            homes = {one for place in seen for one in self._spelled.get(place.path, ()) if one.place.holds(place)}
            called = {name for home in homes for name in all_matches(_CALL_ON_A_TURN, home.code)}
            unseen = (
                one
                for some in self._spelled.values()
                for one in some
                if (is_open or _may_mark_a_turn(one, request, called)) and one not in homes
            )
            return replace(request, markers_unknown=any(_may_reach(one, request) for one in unseen))
        return request

    def _once_cleared(self, request: Request) -> Request:
        """Code that marks a few anew and clears the rest leaves in doubt only what earlier turns left behind."""
        renews = bool(self.evaluator.clearings) and any(marker.quota for marker in request.markers)
        pieces = (one if renews and not _is_left_behind(one) else one.with_marker_in_doubt() for one in request.pieces)
        return replace(request, pieces=tuple(pieces))

    def _clears_elsewhere(self, home: str) -> bool:
        """Whether code of the same package takes markers off in a way that was not followed."""
        index = self.evaluator.index
        if self.evaluator.clearings:
            return False in self.evaluator.clearings
        return any(
            re.search(rf"""(?:pop\(|del .*\[|!= |not in \(?)["']{name}["']""", index.sources.text(path))
            for name in marker_fields()
            for path in index.files_with(name)
            if "/" not in home or "/" not in path or path.partition("/")[0] == home.partition("/")[0]
        )

    @cached_property
    def _spelled(self) -> dict[str, list[_Spelling]]:
        return self.evaluator.index.once(Coverage, self._find_spelled)

    def _find_spelled(self) -> dict[str, list[_Spelling]]:
        index = self.evaluator.index
        found: dict[str, list[_Spelling]] = {}
        for name in marker_fields():
            setting = re.compile(f"{name}(?:{_SETS}|{_FORWARDS.format(name=name)})")
            for path in index.files_with(name):
                outline = index.outline(path)
                for match in setting.finditer(outline.text):
                    statement = outline.at(match.start())
                    is_code = outline.code[match.start() : match.end() + 1].strip("~#")
                    if statement and is_code and not self._is_own_flag(match):
                        code = outline.code[statement.start : statement.end]
                        sends = statement.kind == "def" and self._sends(code)
                        place = outline.place(statement.start, statement.end)
                        calls = all_matches(_OWN_CALL, code.partition(":\n")[2])
                        found.setdefault(path, []).append(_Spelling(place, code, sends, name, statement.name, calls))
        return found

    def _is_own_flag(self, spelling: re.Match[str]) -> bool:
        """A keyword that a function of the project declares. That function spells any marker itself."""
        start = _START_OF_A_WORD.search(spelling.string, max(spelling.start() - 40, 0), spelling.start())
        if start is None or not spelling[0].endswith("="):
            return False
        flag = start[0] + spelling[0][:-1]
        return any(self.evaluator.index.search(flag, re.compile(rf"{flag}: bool")))

    def _sends(self, code: str) -> bool:
        sdks = self.evaluator.sdks
        posts = "json=" in code and any(f".{method}(" in code for method in sdks.http["methods"])
        return posts or occurs(sdks.called, code)


def _may_reach(spelling: _Spelling, request: Request) -> bool:
    """A function with a send of its own marks that request, and no other that it does not lead to."""
    if not request.target.gateway and spelling.field not in request.target.provider.marker_fields:
        return False  # code that translated it would spell this provider's field too
    way = (request.place, *(step.place for step in request.route))
    name = request.function.rpartition(".")[2]
    return not spelling.sends or name in spelling.calls or any(map(spelling.place.holds, way))


def _may_mark_a_turn(spelling: _Spelling, request: Request, called: set[str]) -> bool:
    """A helper that is called for its effect, beside a marker that was seen, may be given a part of a turn."""
    if spelling.name in called and occurs(_STORES, spelling.code):
        return True
    # A method beside the send that adds to a list of its object may put a marker in a turn's unread content.
    return spelling.place.path == request.place.path and occurs(_ADDS_TO_OWN_LIST, spelling.code)


def _is_left_behind(piece: Piece) -> bool:
    return piece.section == Section.MESSAGES and piece.marker is not None and piece.marker.certain
