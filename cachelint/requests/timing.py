"""How often code runs, seen from one send: the loops and calls around it decide every cadence."""

import re
from functools import cache, cached_property
from itertools import takewhile

from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.hierarchy import lineage, methods_of
from cachelint.evaluate.latches import Latch, called_each_time, is_in_the_first_pass, latch_around, latches_in
from cachelint.evaluate.memos import keeps_its_result
from cachelint.evaluate.objects import Function, called_in
from cachelint.evaluate.thresholds import only_cuts_a_list
from cachelint.evaluate.writers import CONSTRUCTORS, OWN_CALL
from cachelint.knowledge.names import mentions, opens_with
from cachelint.knowledge.spellings import any_spelling
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place, Step
from cachelint.model.values import Origin, Tag, Unknown
from cachelint.project.outline import loops_in
from cachelint.project.searches import occurs
from cachelint.requests.fan_out import fan_out_around
from cachelint.requests.lifetimes import is_used_once
from cachelint.requests.marking_wrappers import is_wrapped_by_a_marker
from cachelint.requests.restating import only_restates
from cachelint.requests.schedules import Gap, pause_in, schedule_of
from cachelint.requests.tool_functions import is_surely_a_tool, serves_a_tool
from cachelint.syntax.commands import without_commands
from cachelint.syntax.graph import Op

_TURNS = re.compile(rf"""["']{any_spelling("turn-keys")}["']|(?:\b|(?=\.)){any_spelling("turn-names")}\b""")
_ROLE_CHECK = re.compile(r"not in [(\[{][^\n]*:\n\s*raise ")  # it only refuses what is no role at all
_FORCED_TOOL = re.compile(r"""["']type["']: ["']tool["']""")


class Timing:
    def __init__(self, send: Site | None, is_sent: bool = True) -> None:
        self.is_sent = is_sent
        self.send = send
        self.frames = list(send.frame.outwards()) if send else []
        self._levels = {frame.site: level for level, frame in enumerate(self.frames)}
        self.loops = [frame for frame in self.frames if frame.parent and not frame.nodes[frame.scope].data[0]]
        self._between: dict[Function, bool] = {}
        self.inner_loops: set[int] = set()  # tool loops within one turn of a longer conversation
        self.home_of_the_turns: Frame | None = None  # where the send follows the loop that made all the turns

    def cadence(self, origin: Origin) -> tuple[Cadence, str | None]:
        """How often a value with this origin differs between sends, and what that rests on."""
        cap = min(Cadence.CALL if origin.cadence is None else origin.cadence, self._fastest)
        moment, assumption = origin.moment, origin.assumption
        if isinstance(moment, Function):
            is_between = self.runs_between_sends(moment) and (self.is_sent or moment is not self.frames[0].function)
            works_once = keeps_its_result(moment.source) or latch_around(moment, origin.place)
            return (cap if is_between and not works_once and not self._folds(moment) else Cadence.UNKNOWN), assumption
        if not isinstance(moment, Frame):
            return (Cadence.UNKNOWN if origin.cadence is None else cap), assumption
        if origin.tag in (Tag.PASS, Tag.POSITION) and moment.site not in self._levels:
            return Cadence.UNKNOWN, assumption
        if origin.change == Change.COUNTER and origin.label.startswith("enumerate(") and not self.is_sent:
            return Cadence.UNKNOWN, assumption  # it numbers different prompts
        if origin.tag == Tag.PASS and origin.change == Change.DATA and not self.is_sent:
            cap = min(cap, Cadence.CONVERSATION)  # the loop may only be building one prompt
        inner = None
        for frame in moment.outwards():
            if cap > Cadence.CONVERSATION and self._is_behind_a_latch(origin, frame, inner):
                cap = Cadence.CONVERSATION
            if frame.site in self._levels:
                cadence, doubt = self._from_level(self._levels[self._carrier(frame).site])
                return min(cap, cadence), assumption or doubt
            cap, assumption = min(cap, frame.span), assumption or frame.assumption
            function = frame.function if origin.cadence is None else None
            if function and (mentions(function.name, "compaction") or self._folds(function)):
                return Cadence.UNKNOWN, assumption
            moment = inner = frame
        if moment.function and moment.span == Cadence.CALL and not self.runs_between_sends(moment.function):
            cap = min(cap, Cadence.CONVERSATION)
        return cap, assumption

    def _folds(self, function: Function) -> bool:
        """Whether a function off the way to the send cuts the history. If each turn ran it, that would be the fault."""
        return only_cuts_a_list(function.source) and not any(frame.function is function for frame in self.frames)

    def _carrier(self, frame: Frame) -> Frame:
        """What an earlier pass or run has left behind changes with those, however deep inside one it was made."""
        apart = list(takewhile(lambda one: one not in self.frames, frame.outwards()))
        return apart[-1] if apart and apart[-1].caller is None and apart[-1].site in self._levels else frame

    def _is_behind_a_latch(self, origin: Origin, frame: Frame, inner: Frame | None) -> bool:
        """Whether the code of a frame that leads to an origin runs once, and the send more often."""
        if frame.parent and frame.site in self._levels and frame.site not in self.inner_loops:
            loop, place = frame.at(frame.scope), _place_within(frame, inner) or origin.place
            if is_in_the_first_pass(loop, place) and not is_in_the_first_pass(
                loop, self._way_on(self._levels[frame.site])
            ):
                return True
        if not latches_in(frame.function):
            return False
        latch = latch_around(frame.function, _place_within(frame, inner) or origin.place)
        level = self._levels.get(frame.site)
        if latch is None or level is None:
            return latch is not None
        return self._latch_at(level) is not latch

    def _latch_at(self, level: int) -> Latch | None:
        """The latch in which one of the frames around the send goes on."""
        frame = self.frames[level]
        if self.send is None or not latches_in(frame.function):
            return None
        return latch_around(frame.function, self._way_on(level))

    def _way_on(self, level: int) -> Place:
        """The place at which one of the frames around the send goes on towards it."""
        assert self.send is not None
        return _place_within(self.frames[level], self.frames[level - 1] if level else None) or self.send.place

    @cached_property
    def _fastest(self) -> Cadence:
        """A prompt that is only made behind a latch, and sent later, is made once whatever goes into it."""
        is_latched = not self.is_sent and any(map(self._latch_at, range(len(self._turn_frames))))
        return Cadence.CONVERSATION if is_latched else Cadence.CALL

    def is_every_turn(self, origin: Origin) -> bool:
        """False for what only a method does that no turn calls, such as one that a user's command runs."""
        frames = list(origin.moment.outwards()) if isinstance(origin.moment, Frame) else []
        if self._is_ahead_of_the_turns(origin):
            return False
        outermost = frames[-1].function if frames else None
        if outermost is None or any(frame.site in self._levels or frame.span < Cadence.CALL for frame in frames):
            return True
        if not self.is_sent:
            return not opens_with(outermost.name, "set-up")
        return self.runs_between_sends(outermost) or opens_with(outermost.name, "addition")

    def _is_ahead_of_the_turns(self, origin: Origin) -> bool:
        """Whether it is made before a loop that waits for the user on each pass."""
        met = self._where_it_meets(origin.moment)
        below = [loop for loop in self.loops if met and self._levels[loop.site] < self._levels[met.site]]
        return any(map(waits_for_the_user, below))

    def is_ahead_of_the_conversation(self, moment: Frame) -> bool:
        """Whether a frame runs once, before the loop whose passes are all the turns."""
        met = self._where_it_meets(moment)
        if met is None:
            return any(frame.span < Cadence.CALL for frame in moment.outwards())  # as a constructor does
        return self._from_level(self._levels[self._carrier(met).site])[0] < Cadence.CALL

    def is_given_to_a_tool(self, symbol: Origin) -> bool:
        """Whether it is a parameter of a function that the model runs, and so gets a new value between sends."""
        frame = symbol.moment
        if not isinstance(frame, Frame) or frame.function is None or frame.site in self._levels or symbol.assumption:
            return False
        return (
            symbol.label not in ("self", "cls")
            and self.runs_between_sends(frame.function)
            and is_surely_a_tool(frame.function)
        )

    def is_made_for_one_send(self, origin: Origin) -> bool:
        """Whether it is made by the constructor of an object that is used for nothing but the call towards the send."""
        made = origin.moment
        if (
            origin.cadence is not None
            or not isinstance(made, Frame)
            or made.caller not in self.frames
            or not made.caller
        ):
            return False
        level = self.frames.index(made.caller)
        is_constructor = made.function is not None and made.function.name in CONSTRUCTORS
        is_innermost = all(self._levels[loop.site] >= level for loop in self.loops)
        return is_constructor and is_innermost and is_used_once(made.caller.at(made.call))

    def is_from_earlier_turn(self, origin: Origin) -> bool:
        """Whether a value was made by this very code, but on its way to an earlier send."""
        met = self._where_it_meets(origin.moment)
        return met is not None and met is not self.frames[self._levels[met.site]]

    def is_around_the_send(self, frame: Frame) -> bool:
        return frame.site in self._levels

    def is_from_this_turn(self, origin: Origin) -> bool:
        return self._where_it_meets(origin.moment) in self.frames

    def _where_it_meets(self, moment: object) -> Frame | None:
        frames = moment.outwards() if isinstance(moment, Frame) else ()
        return next((frame for frame in frames if frame.site in self._levels), None)

    def _from_level(self, level: int) -> tuple[Cadence, str | None]:
        frame = self.frames[level]
        below = [loop for loop in self.loops if self._levels[loop.site] < level]
        is_outside = self.home_of_the_turns is not None and self._levels[self.home_of_the_turns.site] <= level
        if is_outside or any(loop.site not in self.inner_loops for loop in below):
            is_module = frame.function is None and frame.parent is None
            return (Cadence.PROCESS if is_module else Cadence.CONVERSATION), None
        doubt = "the code around the tool loop runs again for each message of a conversation" if below else None
        if level >= self._outlived:
            return min(frame.span, Cadence.CONVERSATION), None
        is_kept = frame.span < Cadence.CALL and frame.parent is None and level > 0
        return (frame.span if is_kept else Cadence.CALL), doubt

    @cached_property
    def _outlived(self) -> int:
        """The level of the first frame that only makes a function on the way to the send, for others to call."""
        return next(
            (level for level, frame in enumerate(self.frames, 1) if _outlives_its_maker(frame)), len(self.frames)
        )

    def runs_between_sends(self, function: Function) -> bool:
        if function not in self._between:
            self._between[function] = self._is_in_a_turn(function)
        return self._between[function]

    def _is_in_a_turn(self, function: Function) -> bool:
        if any(frame.function is function for frame in self._turn_frames):
            return True
        name = function.name
        if name in CONSTRUCTORS or opens_with(name, "set-up") or mentions(name, "compaction"):
            return False
        is_called = name in self._called_names and not only_restates(function, self._turn_frames)
        return is_called or serves_a_tool(function)

    @cached_property
    def _turn_frames(self) -> list[Frame]:
        """The frames that start anew for each send."""
        return self.frames[: min(self._levels[self.loops[0].site], self._outlived) if self.loops else self._outlived]

    @cached_property
    def _called_names(self) -> set[str]:
        """What the code of one turn calls, and what the methods that it calls call."""
        frames = [frame for frame in self._turn_frames if frame.function and frame.parent is None]
        names = {name for frame in frames if frame.function for name in called_each_time(frame.function)}
        loops = (loop.at(loop.scope).text for loop in self.loops[:1])
        names |= {name for text in loops for name in called_in(without_commands(text, text))}
        names |= _called_by_the_driver(frames[-1].function) if frames and not self.loops else set()
        names = {name for name in names if not mentions(name, "command")}
        owners = dict.fromkeys(frame.function.owner for frame in frames if frame.function and frame.function.owner)
        each_turn = {name for name in names if not opens_with(name, "set-up")}
        methods = [method for owner in owners if owner for method in methods_of(owner) if method.name in each_turn]
        called = names | {name for method in methods for name in called_each_time(method)}
        return {name for name in called if not opens_with(name, "setter")}

    @cached_property
    def handles_turns(self) -> bool:
        """Whether the class or function that sends, or a caller, deals in a model's turns and in tool results."""
        function = self.frames[0].function if self.frames else None
        if function is None:
            return False
        homes = [(cls.outline, cls.statement) for cls in lineage(function.owner)] if function.owner else []
        homes += [(frame.function.scope.outline, frame.function.statement) for frame in self.frames if frame.function]
        return any(_deals_in_turns(outline.text[statement.start : statement.end]) for outline, statement in homes)

    @cached_property
    def builds_a_compaction(self) -> bool:
        """Whether a prompt whose send was not reached is what a history is replaced with, now and then."""
        function = self.frames[0].function if self.frames and not self.is_sent else None
        return function is not None and mentions(function.name, "compaction", "summary")

    @cached_property
    def serves_a_compaction(self) -> bool:
        """Whether a compaction makes the send, once."""
        return any(frame.function and mentions(frame.function.name, "compaction") for frame in self._turn_frames)

    @cached_property
    def is_wrapped_by_a_marker(self) -> bool:
        return any(is_wrapped_by_a_marker(frame.function) for frame in self.frames if frame.function)

    def traced(self, value: Unknown, steps: int) -> tuple[Origin, ...]:
        """A value's origins, if they can be had in so many steps."""
        if self.send is None or value.is_traced:
            return value.origins
        return self.send.evaluator.effort.glance(lambda: value.origins, steps) or ()

    @property
    def assumptions(self) -> tuple[str, ...]:
        return tuple(frame.assumption for frame in self.frames if frame.assumption)

    @cached_property
    def route(self) -> tuple[Step, ...]:
        calls = [frame.caller.at(frame.call) for frame in reversed(self.frames) if frame.caller]
        return tuple(call.step("it is passed on here") for call in calls if call.node.op == Op.CALL)

    @cached_property
    def gap(self) -> Gap | None:
        return pause_in(self.loops[0]) if self.loops else schedule_of(self.frames)

    @cached_property
    def fan_out(self) -> Step | None:
        """Where many sends start together, unless the same function is awaited once before."""
        return fan_out_around(self.send) if self.send else None


@cache
def _deals_in_turns(text: str) -> bool:
    return _TURNS.search(_FORCED_TOOL.sub("", _ROLE_CHECK.sub("", text))) is not None


def waits_for_the_user(loop: Frame) -> bool:
    return occurs(loop.evaluator.library.asks, loop.at(loop.scope).text)


def _outlives_its_maker(frame: Frame) -> bool:
    """Whether a nested function is returned, or is registered for web requests."""
    nested, maker = frame.function, frame.caller and frame.caller.function
    if not (nested and maker and frame.caller and frame.caller.nodes[frame.call].op == Op.FUNCTION):
        return False
    return nested.name in maker.returned_names or occurs(frame.evaluator.library.route, nested.decorators)


def _place_within(frame: Frame, inner: Frame | None) -> Place | None:
    """The loop or the call by which a frame runs another."""
    return frame.at(inner.scope if inner.parent else inner.call).place if inner else None


def _called_by_the_driver(step: Function | None) -> set[str]:
    """What another method of the class calls in the loop that runs a step again and again, with no user between."""
    called: set[str] = set()
    for method in methods_of(step.owner) if step and step.owner else ():
        assert step is not None
        is_driver = step.name in method.called_names and not occurs(step.scope.evaluator.library.asks, method.source)
        for loop in loops_in(method.source) if is_driver else ():
            calls = OWN_CALL.findall(method.source, *loop)
            called.update(calls if step.name in calls else ())
    return called
