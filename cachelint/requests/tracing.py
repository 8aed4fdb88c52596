"""Follows an anchor out through its callers until the prompt is known, and gives the Requests on each route."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from cachelint.evaluate.callers import is_reached
from cachelint.evaluate.evaluator import Evaluator
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.hierarchy import outside_bases
from cachelint.evaluate.objects import Function
from cachelint.evaluate.spots import Route, Spot
from cachelint.knowledge.names import mentions, opens_with
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place
from cachelint.model.request import Piece, Request, Section
from cachelint.model.values import Origin, Tag
from cachelint.project.outline import Outline
from cachelint.project.settings import Settings
from cachelint.requests.assembly import Assembled, Submission, assemble
from cachelint.requests.converters import with_lost_markers
from cachelint.requests.coverage import Coverage
from cachelint.requests.timing import Timing
from cachelint.requests.turn_prompts import ahead_of_turns, is_built_for_each_turn
from cachelint.syntax.commands import is_in_a_command
from cachelint.syntax.graph import Op

MAX_CALLERS = 4
MAX_CALLERS_OF_A_HELPER = 24
MAX_TRIES = 10
MAX_ROUTE = 9
ROUTES_PER_LEAD = 3
SOME_PROMPT = 200
LARGE_PROMPT = 1500  # characters
_OF_EACH_TURN = (Change.STATE, Change.WINDOW)
Reader = Callable[[Site], list[Submission]]
Size = tuple[int, int]  # of a prompt: its known characters, and its pieces


class Outcome(NamedTuple):
    requests: list[Request]
    needs_callers: bool
    is_request: bool
    needs_a_model: bool = False  # a caller will say which provider a conversation goes to


class Lead(NamedTuple):
    route: Route
    read: Reader
    outline: Outline
    end: int  # of a mention of the route's last function


class _Explored(NamedTuple):
    requests: list[Request]
    spent: int = 1  # of the budget of routes
    is_seldom: bool = False  # only a command or a setter runs it


class _Seen:
    """What the routes of one anchor have shown so far."""

    def __init__(self) -> None:
        self.unmarked: set[Place] = set()  # the sends that also go to a provider that needs no markers
        self.marks_unknown_text = False

    def add(self, requests: list[Request]) -> None:
        for one in requests:
            if one.target.provider.known and not one.target.provider.needs_markers:
                self.unmarked.add(one.place)
            self.marks_unknown_text |= any(piece.text is None for piece in _marked_part(one))


class Tracer:
    def __init__(self, evaluator: Evaluator, settings: Settings) -> None:
        self.evaluator = evaluator
        self.settings = settings
        self.coverage = Coverage(evaluator)
        self._tried: set[Route] = set()
        self._open: list[tuple[Route, Reader]] = []  # routes that every caller is wanted for
        self._seen: dict[Spot, _Seen] = {}  # by anchor

    def trace(self, route: Route, read: Reader, routes: int) -> list[Request]:
        """`routes` bounds how many are looked at."""
        requests = self._explore(route, read, routes, 0).requests
        seen = self._seen.setdefault(route[0], _Seen())
        seen.add(requests)
        requests = [replace(one, has_other_providers=True) if one.place in seen.unmarked else one for one in requests]
        if requests and len(route) == 1 and (anchor := self.evaluator.callers.site(route)):
            requests = with_lost_markers(requests, anchor)
        # A marker that also ends prompts of unknown size is not useless for being too early in one of them.
        return [replace(one, may_have_more=True) if seen.marks_unknown_text and one.route else one for one in requests]

    def leads(self) -> Iterator[Lead]:
        """The callers that had no room, while the unit has steps left. The likeliest to hold a breaker come first."""
        callers, effort = self.evaluator.callers, self.evaluator.effort
        while self._open and not effort.is_tired:
            routes, self._open = self._open, []
            found = [
                Lead(route, read, outline, end)
                for route, read in routes
                if not route[-1].definition.nesting and (function := callers.function_of(route[-1].definition))
                for outline, end in callers.mentions(function)
            ]
            found.sort(key=lambda lead: (-callers.suspicion_at(lead.outline, lead.end), len(lead.route)))
            yield from takewhile(lambda _: not effort.is_tired, found)

    def follow(self, lead: Lead) -> list[Request]:
        self.evaluator.effort.renew()
        spot = next(self.evaluator.callers.calls_naming(lead.outline, lead.end), None)
        if spot and (*lead.route, spot) not in self._tried and self._leads_on(lead.route, spot):
            return self.trace((*lead.route, spot), lead.read, ROUTES_PER_LEAD)
        return []

    def _explore(
        self,
        route: Route,
        read: Reader,
        budget: int,
        idle: int,
        known: Size = (0, 0),
    ) -> _Explored:
        """The requests on this route and on longer ones."""
        outcome = self._outcome(route, read)
        if outcome is None:
            return _Explored([])
        if self._is_for_a_command(route, outcome):
            return _Explored(_seldom_built(outcome.requests), is_seldom=True)
        may_be_seldom = any(map(_rests_on_being_run_each_turn, outcome.requests))
        if may_be_seldom and opens_with(route[-1].definition.statement.name, "setter") and len(route) > 1:
            return _Explored(_seldom_built(outcome.requests), is_seldom=True)
        # Callers that add nothing to the prompt may still show a loop, a pause or a fan-out.
        size = max(((_known_size(one), len(one.pieces)) for one in outcome.requests), default=(0, 0))
        is_stuck = size == known and size[0] > SOME_PROMPT and not outcome.needs_a_model
        idle = idle + 2 if is_stuck else 0 if outcome.needs_callers and outcome.is_request else idle + 1
        idle += is_stuck and not any(map(_may_depend_on_rhythm, outcome.requests)) and not _is_conversation(outcome)
        is_worth_more = outcome.needs_callers or may_be_seldom or any(map(_may_depend_on_rhythm, outcome.requests))
        if self.evaluator.effort.is_tired and len(route) > 1:
            budget = min(budget, 3 if any(request.sent for request in outcome.requests) else 1)
        if not is_worth_more or len(route) >= MAX_ROUTE:
            return _Explored(outcome.requests)
        is_idle = idle > 2 + may_be_seldom
        if _is_worth_every_caller(outcome, is_idle, route):
            self._open.append((route, read))
        if is_idle or budget <= 1:
            return _Explored(outcome.requests)
        most = min(MAX_CALLERS if outcome.needs_callers else 2, budget - 1)
        if (
            len(route) == 1
            and outcome.needs_callers
            and outcome.requests
            and all(map(_is_only_a_frame, outcome.requests))
        ):
            most = budget = MAX_CALLERS_OF_A_HELPER
        longer, is_complete, ruled_out = self._extensions(route, most)
        found: list[Request] = []
        is_seldom = may_be_seldom and is_complete and bool(longer or ruled_out)
        spent = 1
        for at, extended in enumerate(longer):
            share = max((budget - spent) // (len(longer) - at), (budget - spent) // 2 if at == 0 else 1)
            explored = self._explore(extended, read, share, idle, size)
            found += explored.requests
            is_seldom &= explored.is_seldom
            spent += explored.spent
        own = _seldom_built(outcome.requests) if is_seldom else outcome.requests
        if found and len(longer) < most and all(one.sums_up and not one.has_tools for one in found):
            own = [replace(one, sums_up=True) for one in own]
        return _Explored(found if found and is_complete else [*own, *found], spent, is_seldom)

    def _is_for_a_command(self, route: Route, outcome: Outcome) -> bool:
        """Whether a prompt with no known send is built in the branch for a user's command."""
        if len(route) > 1 or not outcome.requests or outcome.requests[0].sent:
            return False
        outline, place = route[0].definition.outline, outcome.requests[0].place
        return is_in_a_command(outline, outline.offset(place.line, place.column))

    def _extensions(self, route: Route, most: int) -> tuple[list[Route], bool, bool]:
        """The routes by one more call, whether there are no others, and whether a call is on no ordinary turn's way."""
        callers = self.evaluator.callers
        found: list[Route] = []
        function = callers.function_of(route[-1].definition)
        ruled_out = False
        is_complete = not (function and _is_called_from_outside(function))
        for tries, spot in enumerate(callers.leading_to(route[-1].definition)):
            self.evaluator.effort.renew()
            if len(found) >= most or tries >= max(MAX_TRIES, most):
                is_complete = False
                break
            graph = callers.graph_of(spot.definition)
            is_maker = graph is not None and graph.nodes[spot.node].op == Op.FUNCTION
            leads_on = None if is_maker and found else self._leads_on(route, spot)
            if leads_on and (link := callers.site((route[-1], spot))):
                found.append((*route, spot))
                is_complete &= not any(frame.assumption for frame in link.frame.outwards())
            ruled_out |= leads_on is False
        return sorted(found, key=self._rank), is_complete, ruled_out

    def _leads_on(self, route: Route, spot: Spot) -> bool | None:
        """Whether an ordinary turn makes this call. None if it is no call of the route's last function."""
        self._tried.add((*route, spot))
        if any(spot.definition == known.definition for known in route):
            return None
        link, call = self.evaluator.callers.site((route[-1], spot)), self.evaluator.callers.site((spot,))
        return is_reached(call) if link and call else None

    def _rank(self, route: Route) -> tuple[bool, bool]:
        """An agent's loop comes before a one-off call, which gets what steps are left."""
        call = self.evaluator.callers.site(route[-1:])
        is_loop = call is not None and (bool(Timing(call).loops) or "tools" in call.text or "functions" in call.text)
        return mentions(route[-1].definition.statement.name, "compaction", "summary", "side-task"), not is_loop

    def _outcome(self, route: Route, read: Reader) -> Outcome | None:
        self.evaluator.effort.renew()
        site = self.evaluator.callers.site(route)
        if site is None or (len(route) > 1 and not _is_open_road(site)):
            return None
        submissions = read(site)
        if not submissions:
            return None
        top = next((frame for frame in site.frame.outwards() if frame.function and frame.arguments is None), None)
        requests: list[Request] = []
        symbols = [
            origin
            for one in submissions
            if not one.api
            for part in one.body.rest
            for origin in getattr(part, "origins", ())
        ]
        for submission in submissions:
            if submission.api:
                assembled = self._assembled(submission, site)
                if any(map(_lacks_only_a_history, assembled.requests)) and is_built_for_each_turn(route, site):
                    assembled = self._assembled(ahead_of_turns(submission, site), site)
                requests += self._with_doubts(assembled)
                symbols += assembled.symbols
        needs_callers = top is not None and any(_comes_from_a_caller(origin, site, top) for origin in symbols)
        is_nested = bool(route[-1].definition.nesting)
        needs_a_model = any(map(_is_of_an_open_provider, requests)) and any(
            _comes_from_a_caller(origin, site, top) if top else is_nested
            for one in submissions
            if one.how_to_mark and not one.host
            for origin in getattr(one.body.get("model"), "origins", ())
        )
        return Outcome(requests, needs_callers or is_nested, bool(requests), needs_a_model)

    def _assembled(self, submission: Submission, site: Site) -> Assembled:
        return assemble(submission, Timing(site, submission.sent), self.settings.models, self.settings.model)

    def _with_doubts(self, assembled: Assembled) -> list[Request]:
        return [self.coverage.doubted(request, assembled) for request in assembled.requests]


def _is_worth_every_caller(outcome: Outcome, is_idle: bool, route: Route) -> bool:
    if not any(request.sent for request in outcome.requests):
        return outcome.needs_callers and not is_idle
    return outcome.needs_callers or len(route) == 1


def _is_of_an_open_provider(request: Request) -> bool:
    return request.is_conversation and bool(request.target.assumed)


def _is_called_from_outside(function: Function) -> bool:
    is_overriding = function.owner is not None and bool(outside_bases(function.owner))
    return function.name == "__call__" or (is_overriding and not function.name.startswith("_"))


def _comes_from_a_caller(symbol: Origin, send: Site, top: Frame) -> bool:
    """A parameter on the route, or what a method searches with and stores before it calls the route's first."""
    home = symbol.moment
    if not isinstance(home, Frame) or home.arguments is not None:
        return False
    if any(frame.site == home.site for frame in send.frame.outwards()):
        return True
    is_searched = symbol.tag == Tag.RETRIEVED
    return bool(is_searched and home.function and top.function and top.function.name in home.function.called_names)


def _is_open_road(site: Site) -> bool:
    calls = [frame.caller.at(frame.call) for frame in site.frame.outwards() if frame.caller]
    return all(map(is_reached, calls)) and (is_reached(site) or "except" in site.frame.code.snippet.text)


def _marked_part(request: Request) -> tuple[Piece, ...]:
    ends = [at + 1 for at, piece in enumerate(request.pieces) if piece.marker and not piece.newest]
    return request.pieces[: max(ends, default=0)]


def _is_only_a_frame(request: Request) -> bool:
    """A helper that makes a system message of whatever it is given. Each of its callers builds a prompt."""
    return not request.sent and not any(len(piece.text or "") > 20 for piece in request.pieces)


def _known_size(request: Request) -> int:
    return sum(len(piece.text or "") for piece in request.pieces)


def _is_conversation(outcome: Outcome) -> bool:
    return any(request.is_conversation for request in outcome.requests)


def _may_depend_on_rhythm(request: Request) -> bool:
    return request.sent and not request.repeats and (_known_size(request) > LARGE_PROMPT or bool(request.markers))


def _rests_on_being_run_each_turn(request: Request) -> bool:
    """A prompt with no known send is harmless if only a command or a setter rebuilds it."""
    causes = (cause for piece in request.pieces for cause in piece.causes)
    return not request.sent and any(cause.change in _OF_EACH_TURN for cause in causes)


def _lacks_only_a_history(request: Request) -> bool:
    """A system prompt that stands alone, and holds what a conversation would lose by."""
    if request.sent or not _known_size(request) or any(piece.section == Section.MESSAGES for piece in request.pieces):
        return False
    causes = (cause for piece in request.pieces for cause in piece.causes if cause.cadence == Cadence.CALL)
    live = (cause for cause in causes if cause.change in (Change.STATE, Change.DATA) and not cause.selects)
    return any(not mentions(cause.label, "settings") for cause in live)


def _seldom_built(requests: list[Request]) -> list[Request]:
    """What is left to report of such prompts, such as a clock or the order of a set."""

    def settled(piece: Piece) -> Piece:
        lasting = (cause for cause in piece.causes if cause.change not in (*_OF_EACH_TURN, Change.REREAD, Change.DATA))
        return piece._replace(causes=tuple(lasting))

    return [replace(request, pieces=tuple(map(settled, request.pieces))) for request in requests]
