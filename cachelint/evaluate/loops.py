"""Loops. A list of known length is unrolled; any other is passed through once and widened."""

import re
from collections.abc import Callable

from cachelint.evaluate.closures import as_handlers_leave_it
from cachelint.evaluate.constants import integer, literal, truth
from cachelint.evaluate.frames import SYSTEM_TEST, Frame, Site
from cachelint.evaluate.merging import MAX_OPTIONS, Fork, Growth, Run, fork_of, is_spliced, join, widen
from cachelint.evaluate.objects import Instance, Opaque, options_of
from cachelint.evaluate.origins import copy_origins, has_tag, with_origin
from cachelint.evaluate.sequences import items_of
from cachelint.evaluate.suspects import likeliest, promise
from cachelint.evaluate.windows import budget_origin, filter_origin, thinning_origins
from cachelint.evaluate.writers import may_write
from cachelint.knowledge.names import mentions
from cachelint.model.values import (
    Choice,
    Const,
    Count,
    Group,
    Items,
    Origin,
    Record,
    Tag,
    Unknown,
    Value,
    force,
)
from cachelint.project.searches import all_matches, occurs
from cachelint.syntax.graph import NO_NODE, LoopData, Op

MAX_UNROLLED = 40
MAX_PASSES = 120
_REFUSAL = re.compile(r"([<>]=?) (\w+)(:\s+raise\b)?")
_WALKS_BY_INDEX = re.compile(r"\w+ < len\([\w.]+\)")
_GIVEN_TO_A_HOOK = re.compile(r"\n\s++(?:await )?(?!self\.)[\w.]++\((?!self\b)(\w++)\)")
_TARGET = re.compile(r"for (\w+) in ")
State = Callable[[int], Value]  # the value of each CARRIED node between two passes


class _Answers[T](dict[int, T]):
    __slots__ = ("compute",)
    compute: Callable[[int], T]

    def __missing__(self, carried: int) -> T:
        value = self[carried] = self.compute(carried)
        return value


def once_each[T](compute: Callable[[int], T]) -> Callable[[int], T]:
    """Like `functools.cache`, which takes longer to set up than most passes take to run."""
    answers: _Answers[T] = _Answers()
    answers.compute = compute
    return answers.__getitem__


class Unrolling:
    """The passes of one loop in one frame. Each variable is folded over them only when it is asked for."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.frame = site.frame
        self.data = LoopData(*site.node.data)
        self.passes = 0
        self.pass_of: dict[tuple[int, ...], Frame] = {}
        self.items = _iterated(site)
        self._has_system = bool(self.items) and literal(_role_of(self.items[0])) == "system"
        over = () if site.node.args[0] == NO_NODE else (site.operand_site(0).step("one is added for each of these"),)
        self._made_here: tuple[Origin, ...] = (Origin(None, site.place, _iterated_call(site), tag=Tag.LOOP, via=over),)
        self._sorts = site.frame.code.sorts_by_role and occurs(SYSTEM_TEST, site.text)
        self._sorted_here = (Origin(None, site.place, "", tag=Tag.SORTED),) if self._sorts else ()
        self._made_here += self._sorted_here
        if (target := _TARGET.match(site.frame.code.snippet.text, site.node.start)) and mentions(target[1], "examples"):
            self._made_here += (Origin(None, site.place, "", tag=Tag.EXAMPLES),)
        self.end = self._run(self.items, self.start, (), False)

    def start(self, carried: int) -> Value:
        return Const(False) if carried == NO_NODE else self.frame.value(self.frame.nodes[carried].args[0])

    def _run(self, items: Run, state: State, path: tuple[int, ...], repeated: bool, aged: bool = False) -> State:
        for at, item in enumerate(items):
            if self.passes > MAX_PASSES:
                break
            if type(item) is Group:
                state = self._through_group(item, state, (*path, at), repeated, aged)
            elif type(item) is Choice and item.size <= MAX_OPTIONS and (is_spliced(item) or self._differ_in_role(item)):
                state = self._through_choice(item, state, (*path, at), repeated, aged)
            else:
                state = self._through_pass(item, state, (*path, at), repeated, aged)
        return state

    def _differ_in_role(self, choice: Choice) -> bool:
        if self._sorts and any(isinstance(option, Instance) and option.exact for option in options_of(choice)):
            return True
        return any("role" in getattr(option, "fields", ()) for option in choice.options)

    def _through_pass(self, item: Value, before: State, path: tuple[int, ...], repeated: bool, aged: bool) -> State:
        self.passes += 1
        element = _of_this_pass(force(item), self.site) if repeated else force(item)
        element = _as_turn(element, self.site) if self._has_system and path[0] else element
        frame = self.pass_of[path] = self.frame.loop_pass(self.site.index, element, before)
        frame.aged, frame.repeats = frame.aged or aged, repeated
        may_have_stopped = self.data.breaks and not repeated and self.passes > 1

        @once_each
        def after(carried: int) -> Value:
            stopped = truth(before(NO_NODE)) if may_have_stopped else False
            if stopped:
                return before(carried)
            value = frame.value(self.site.node.args[1] if carried == NO_NODE else frame.nodes[carried].args[2])
            if stopped is None:
                doubt = (self.site.origin(None, tag=Tag.POSITION),)
                return join([before(carried), value], Fork((frame, path), doubt, self.site.place))
            return value

        return lambda carried: after(carried) if self.data.breaks or carried != NO_NODE else Const(False)

    def _through_choice(
        self, choice: Choice, before: State, path: tuple[int, ...], repeated: bool, aged: bool
    ) -> State:
        ends = [self._run((option,), before, (*path, at), repeated, aged) for at, option in enumerate(choice.options)]
        # What kind of turn comes next does not decide the system prompt that is picked out.
        fork = Fork(choice.key, (), choice.place) if self._sorts and len(path) > 1 else fork_of(choice)
        return once_each(lambda carried: join([end(carried) for end in ends], fork))

    def _through_group(self, group: Group, before: State, path: tuple[int, ...], repeated: bool, aged: bool) -> State:
        aged |= has_tag(group.origins, Tag.OLD)
        if group.count == Count.ONCE and not group.origins:
            return self._run(group.items, before, path, repeated, aged)
        is_repeated = group.count != Count.ONCE
        entry = self.blurred(before) if is_repeated else before
        end = self._run(group.items, entry, path, repeated or is_repeated, aged)
        count = Count.FEW if is_repeated and self.data.breaks else group.count
        window = budget_origin(self.site) if is_repeated and self.data.breaks else None
        window = window or (filter_origin(self.site) if is_repeated else None)
        origins = (
            group.origins + (self._made_here if is_repeated else self._sorted_here) + ((window,) if window else ())
        )
        origins += copy_origins(group, self.site)
        if is_repeated and has_tag(group.origins, Tag.OLD) and (first := self.pass_of.get((*path, 0))):
            origins += thinning_origins(first)
        growth = Growth(count, origins, group.limit)

        @once_each
        def after(carried: int) -> Value:
            if carried == NO_NODE:
                return Unknown() if is_repeated and self.data.breaks else end(carried)
            old, new = before(carried), end(carried)
            return old if new is entry(carried) else widen(old, new, growth)

        return after

    def blurred(self, state: State) -> State:
        """Numbers and flags that the loop changes may be anything in a given pass."""

        @once_each
        def blur(carried: int) -> Value:
            value = state(carried)
            if type(value) is Const and not isinstance(value.value, str) and carried != NO_NODE:
                return Unknown((self.site.origin(None, tag=Tag.POSITION),), self.frame.nodes[carried].data)
            return value

        return blur

    def _count_that_stops(self) -> int | None:
        """The test in `used += 1; if used >= 4: break`."""
        nodes, stops = self.frame.nodes, self.site.node.args[1]
        if not self.data.breaks or stops == NO_NODE or nodes[stops].op != Op.BRANCH:
            return None
        test = nodes[stops].args[0]
        test = nodes[test].args[1] if nodes[test].op == Op.AND else test
        is_comparison = nodes[test].op == Op.COMPARE
        return test if is_comparison and nodes[nodes[test].args[0]].data in ("+=", "-=") else None

    def edited(self, before: int, after: int) -> Run:
        """The elements that the passes edited, in the groups that they came from."""

        def run(items: Run, path: tuple[int, ...]) -> Run:
            return tuple(found for at, item in enumerate(items) if (found := one(item, (*path, at))))

        def one(item: Value, path: tuple[int, ...]) -> Value | None:
            if frame := self.pass_of.get(path):
                old, new = frame.value(before), frame.value(after)
                stopped = truth(frame.carried(NO_NODE)) if frame.carried and self.data.breaks else False
                count = self._count_that_stops()
                if stopped is None or (count is not None and frame.repeats):
                    key = None if count is None else (frame, count)
                    new = join([old, new], Fork(key, (self.site.origin(None, tag=Tag.POSITION),)))
                return None if new is old or stopped else new
            if type(item) is Group:
                count = Count.FEW if item.count == Count.MANY and self.data.breaks else item.count
                return Group(run(item.items, path), count, self._made_here[:1], None, item.limit)
            options = item.options if type(item) is Choice else ()
            return Group(tuple(found for at, o in enumerate(options) for found in run((o,), (*path, at))))

        return run(self.items, ())


def _iterated(loop: Site) -> Run:
    if loop.node.args[0] == NO_NODE:
        test = loop.frame.at(LoopData(*loop.node.data).test).text
        return (Group((Unknown(),), Count.MANY if _WALKS_BY_INDEX.fullmatch(test) else Count.FEW),)
    items = items_of(loop.operand(0), loop.operand_site(0))
    if len(items) == 1 and type(items[0]) is Group and (limit := _checked_length(loop)):
        return (Group(items[0].items, Count.FEW, items[0].origins, items[0].step, limit),)
    if len(items) > MAX_UNROLLED:
        return (*items[:MAX_UNROLLED], Group(tuple(likeliest(items[MAX_UNROLLED:], 2, promise)), Count.FEW))
    return items


def _iterated_call(loop: Site) -> str:
    """The call whose result a loop walks, as it is written."""
    if loop.node.args[0] == NO_NODE:
        return ""
    iterable = loop.operand_site(0)
    iterable = iterable.operand_site(0) if iterable.node.op == Op.USE else iterable
    return iterable.text if iterable.node.op == Op.CALL else ""


def _checked_length(loop: Site) -> int | None:
    """The most elements that a list can have, where the function has refused a longer one."""
    ahead, measure = loop.frame.code.snippet.text[: loop.node.start], f"len({loop.operand_site(0).text}) "
    found = _REFUSAL.match(ahead.rpartition(measure)[2]) if measure in ahead else None
    if found is None or (found[1].startswith("<") and f"assert {measure}" not in ahead):
        return None
    bound = int(found[2]) if found[2].isdecimal() else integer(loop.frame.free(found[2]))
    is_refused = found[1].startswith("<") or found[3] is not None
    return bound - (found[1] in (">=", "<")) if is_refused and bound and bound < MAX_OPTIONS else None


def _role_of(message: Value) -> Value | None:
    return message.get("role") if isinstance(message, Record) else None


def _as_turn(message: Value, loop: Site) -> Value:
    """Behind a system message, one of unknown role is taken for a turn of the conversation."""
    role = _role_of(message)
    if not isinstance(message, Record) or not (isinstance(role, Unknown) or (role is None and message.rest)):
        return message
    fields = {**message.fields, "role": Opaque((), loop, None, "turn")}
    return Record(fields, message.place, message.places, message.rest, message.origins, message.same)


def _of_this_pass(element: Value, loop: Site) -> Value:
    """An element of a run, marked so that a test of it is known to differ from one element to the next."""
    if isinstance(element, Instance) and not element.exact:
        return element.layered(lambda name: (found := element.lookup(name)) and _of_this_pass(found, loop))
    if isinstance(element, Choice):
        return Choice(tuple(_of_this_pass(option, loop) for option in element.options), *fork_of(element))
    if isinstance(element, Items) and element.kind == "tuple":
        return Items(tuple(_of_this_pass(force(item), loop) for item in element.items), "tuple")
    return with_origin(element, Origin(None, loop.place, "", tag=Tag.PASS))


def unrolling(frame: Frame, loop: int) -> Unrolling:
    owner = frame.owner(frame.nodes[loop].scope)
    if ("loop", loop) not in owner.children:
        owner.children["loop", loop] = Unrolling(owner.at(loop))
    found: Unrolling = owner.children["loop", loop]
    return found


def carried(site: Site) -> Value:
    frame = site.frame
    if site.node.args[2] == NO_NODE or frame.carried is None:
        value = frame.value(site.node.args[0])
        is_running = frame.graph.children and frame.parent and frame.parent.children.get(("running", frame.scope))
        return as_handlers_leave_it(value, site) if is_running is frame else value
    return frame.carried(site.index)


def after_loop(site: Site) -> Value:
    index = site.node.args[0]
    node = site.frame.nodes[index]
    before = site.frame.value(node.args[0])

    def after() -> Value:
        return unrolling(site.frame, node.scope).end(index)

    if isinstance(before, Instance) and site.node.data:
        return before.layered(lambda name: _attribute_after(before, name, site, after))
    return after()


def _attribute_after(before: Instance, name: str, loop: Site, after: Callable[[], Value]) -> Value | None:
    is_handed_on = loop.operand_site(0).node.data in all_matches(_GIVEN_TO_A_HOOK, loop.text)
    if not (is_handed_on or may_write(loop.text, before, name)):
        return before.lookup(name)
    made = after()
    return made.lookup(name) if isinstance(made, Instance) else before.lookup(name)
