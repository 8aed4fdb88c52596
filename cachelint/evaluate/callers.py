"""Finds the calls that lead to a function, and builds the frames along one such route."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

from cachelint.evaluate.calls import ON_ROUTE, arguments_at, callees, enter, is_spelled_as_a_send, targets, unwrapped
from cachelint.evaluate.closures import aged_closure
from cachelint.evaluate.conditions import outcome
from cachelint.evaluate.decorators import changes_arguments, wrapper_of
from cachelint.evaluate.effort import remembered
from cachelint.evaluate.frames import Frame, Site, code_of
from cachelint.evaluate.hierarchy import are_related, bases_of, body_of, is_protocol, lineage, member, subclasses
from cachelint.evaluate.latches import latch_around
from cachelint.evaluate.methods import BUILT_IN_NAMES
from cachelint.evaluate.objects import Arguments, Class, External, Function, Instance, Module, options_of
from cachelint.evaluate.origins import capped
from cachelint.evaluate.running_loops import running_pass
from cachelint.evaluate.signatures import fits
from cachelint.evaluate.spots import Definition, Route, Spot
from cachelint.evaluate.suspects import Suspicion, suspicion
from cachelint.knowledge.spellings import spellings
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Lazy, Origin, Unknown, Value
from cachelint.project.outline import Outline
from cachelint.syntax.graph import NO_NODE, Graph, Op
lazy from cachelint.evaluate.evaluator import Evaluator

MAX_CONSTRUCTIONS = 3
MAX_SUSPECTS = 2
STEPS_PER_ARGUMENT = 800
_SUPER_INIT = "super().__init__"
_DICT_VALUE = re.compile(r": [\w.]*$")
_WORD = re.compile(r"\w+")


class Callers:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self._mentions: dict[Function | Class, list[tuple[Outline, int]]] = {}
        self._sites: dict[Route, Site | None] = {}
        self._supplied: dict[tuple[Function | Class, str], list[Value]] = {}

    def graph_of(self, definition: Definition) -> Graph | None:
        parsed = self.evaluator.parse(definition.outline, definition.statement)
        if parsed is None or (definition.statement.kind == "def" and not parsed[1].children):
            return None
        graph = parsed[1].children[-1] if definition.statement.kind == "def" else parsed[1]
        for node in definition.nesting:
            graph = graph.children[graph.nodes[node].data[0]]
        return graph

    def innermost(self, definition: Definition, offset: int, ops: Collection[int]) -> Spot | None:
        """The smallest node of these kinds around an offset of the definition's text, nested functions included."""
        graph = self.graph_of(definition)
        if graph is None:
            return None
        nodes, index = graph.nodes, definition.outline.once(code_of, definition.statement).index_of(graph)
        for at in sorted(index.around(offset), key=lambda at: nodes[at].end - nodes[at].start):
            if nodes[at].op == Op.FUNCTION:
                inner = self.innermost(definition._replace(nesting=(*definition.nesting, at)), offset, ops)
                if inner:
                    return inner
            elif nodes[at].op in ops:
                return Spot(definition, at)
        return None

    def calls_naming(self, outline: Outline, end: int) -> Iterator[Spot]:
        """The call whose function, or one of whose arguments, is a name that ends at an offset."""
        yield from filter(None, [self.spot_around(outline, end, Op.CALL)])

    def spot_around(self, outline: Outline, end: int, op: int) -> Spot | None:
        """The smallest node of a kind around the text that ends at an offset."""
        statement = outline.at(end - 1)
        parsed = self.evaluator.parse(outline, statement) if statement and statement.kind != "class" else None
        if not (parsed and statement):
            return None
        return self.innermost(Definition(outline, statement), parsed[0].snippet.own_offset(end - 1), (op,))

    def mentions(self, callee: Function | Class) -> list[tuple[Outline, int]]:
        """Where a function's name is used, or a class is called, the likeliest callers first."""
        if callee not in self._mentions:
            self._mentions[callee] = (
                self._uses([callee.label], r"(?<!\w)", r"\(", callee.outline.path, callee)
                if isinstance(callee, Class)
                else self._find_mentions(callee)
            )
        return self._mentions[callee]

    def _find_mentions(self, function: Function) -> list[tuple[Outline, int]]:
        owner = function.owner
        names, lead = [function.name], r"\." if owner else r"(?<!\w)"
        if function.name == "__init__" and owner:
            names, lead = (
                [cls.label for cls in (owner, *subclasses(owner)[:3]) if member(cls, "__init__") is function],
                r"(?<!\w)",
            )
        elif function.name == "__call__" and owner:
            names, lead = self._other_names(rf"(\w+) = {owner.label}\(", owner.label), r"\b"
        elif function.name.startswith("__"):
            return []
        elif not owner:
            names += self._other_names(rf"{function.name} as (\w+)", function.name)
            names += self._other_names(rf"self\.(\w+) = {function.name}\n", f"= {function.name}")
        follows = r"\(" if function.name == "__init__" else r"\s*[(,)]"
        return self._uses(names, lead, follows, function.scope.outline.path, owner)

    def _uses(
        self, names: list[str], lead: str, follows: str, home: str, owner: Class | None
    ) -> list[tuple[Outline, int]]:
        found = []
        for name in names:
            pattern = re.compile(rf"{name}(?={follows})(?<={lead}{name})(?<!def {name})(?<!class {name})")
            found += [(outline, match.end()) for outline, match in self.evaluator.index.search(name, pattern)]
        found = [(outline, end) for outline, end in found if not outline.is_import(end)]
        kin = [cls.label for cls in lineage(owner)] if owner and len(found) > 1 else []

        def distance(mention: tuple[Outline, int]) -> tuple[int, int]:
            outline = mention[0]
            rank = 0 if outline.path == home else 1 if any(name in outline.text for name in kin) else 2
            return rank, -len(posixpath.commonpath([outline.path, home]))

        return sorted(found, key=distance)

    def _other_names(self, pattern: str, word: str) -> list[str]:
        found = (match[1] for _, match in self.evaluator.index.search(word, re.compile(pattern)))
        return [name for name in dict.fromkeys(found) if len(name) > 2][:MAX_CONSTRUCTIONS]

    def _tables_with(self, name: str) -> Iterator[str]:
        for outline, match in self.evaluator.index.search(name, re.compile(rf"{name}(?<!\w{name})(?=\s*[,}}])")):
            is_value = _DICT_VALUE.search(outline.code, max(match.start() - 80, 0), match.start())
            table = outline.at(match.start()) if is_value else None
            if table and table.kind == "other" and (target := _WORD.match(outline.code, table.start)):
                yield target[0]

    def _through_a_table(self, function: Function) -> Iterator[Spot]:
        """The calls of whatever is looked up in a module's dict that holds the function."""
        name = None if function.owner else next(self._tables_with(function.name), None)
        if name is None:
            return
        uses = self.evaluator.index.search(name, re.compile(rf"{name}(?:\[|\.get\()"))
        for outline, match in islice(uses, MAX_CONSTRUCTIONS):
            statement = outline.at(match.start())
            graph = self.graph_of(user := Definition(outline, statement)) if statement else None
            for at, node in enumerate(graph.nodes if graph else ()):
                if graph and node.op == Op.CALL and graph.nodes[node.args[0]].op in (Op.INDEX, Op.CALL):
                    yield Spot(user, at)

    def has_callers(self, frame: object) -> bool:
        function = frame.function if isinstance(frame, Frame) else None
        return function is not None and (function.closure is not None or bool(self.mentions(function)))

    def function_of(self, definition: Definition) -> Function | None:
        if definition.statement.kind != "def":
            return None
        found = self.evaluator.definition(definition.outline, definition.statement)
        return found if isinstance(found, Function) else None

    def leading_to(self, definition: Definition) -> Iterator[Spot]:
        """The calls that may reach a definition. For a nested function, the node that makes it comes last."""
        if definition.nesting:
            graph, outer = self.graph_of(definition), definition._replace(nesting=definition.nesting[:-1])
            parsed = self.evaluator.parse(definition.outline, definition.statement)
            if graph and graph.name and parsed:
                text = parsed[0].snippet.text
                for match in re.finditer(rf"(?<![\w.])(?<!def ){graph.name}(?=\s*[(,)])", text):
                    if not graph.start <= match.start() < graph.end:
                        yield from self.calls_naming(
                            definition.outline, parsed[0].snippet.source_offset(match.end() - 1) + 1
                        )
            yield Spot(outer, definition.nesting[-1])
        elif function := self.function_of(definition):
            for outline, end in self.mentions(function):
                if outline.path != definition.outline.path or outline.at(end) != definition.statement:
                    yield from self.calls_naming(outline, end)
            yield from self._through_a_table(function)

    def site(self, route: Route) -> Site | None:
        """The route's first node, in frames that the rest of the route binds. None if it does not lead there."""
        if route not in self._sites:
            spot = route[0]
            frame = self._linked(spot.definition, self.site(route[1:])) if route[1:] else self._entry(spot.definition)
            self._sites[route] = _within_loops(frame, frame.nodes[spot.node].scope).at(spot.node) if frame else None
        return self._sites[route]

    def _entry(self, definition: Definition) -> Frame | None:
        if definition.nesting:
            maker = Spot(definition._replace(nesting=definition.nesting[:-1]), definition.nesting[-1])
            return self._linked(definition, self.site((maker,)))
        if function := self.function_of(definition):
            return self.evaluator.entry_frame(function)
        return self.evaluator.scope_of(definition.outline, definition.statement).frame(definition.statement)

    def _linked(self, definition: Definition, call: Site | None) -> Frame | None:
        if call is None:
            return None
        if call.node.op == Op.FUNCTION:
            made = call.frame.value(call.index)
            return _entered(call, made, None, None) if isinstance(made, Function) else None
        graph = self.graph_of(definition)
        function = None if definition.nesting else self.function_of(definition)
        name = function.name if function else graph.name if graph else ""
        if function and name == "__init__":
            return self._constructing(function, call)
        for callee, arguments, at in _candidates(call, name):
            target, bound, assumption = unwrapped(callee, arguments)
            if isinstance(target, Function) and (
                target is function or (target.closure and target.parsed and target.parsed[1] is graph)
            ):
                relay = _relayed(call, target, bound, is_handed=at.index != call.node.args[0])
                return _entered(relay or call, target, arguments_at(relay) if relay else bound, assumption)
            if (
                function
                and function.owner
                and at.node.op == Op.ATTR
                and (frame := self._dispatched(function, call, at, arguments))
            ):
                return frame
        return None

    def _constructing(self, constructor: Function, call: Site) -> Frame | None:
        cls = next(
            (one for one in callees(call) if isinstance(one, Class) and member(one, "__init__") is constructor), None
        )
        if cls is None:
            return None
        return _entered(call, constructor, arguments_at(call).after(Instance(cls, lambda _: None)), None)

    def _dispatched(self, method: Function, call: Site, at: Site, arguments: Arguments) -> Frame | None:
        """The frame of a method that is called through a base class, or on an object of unknown type."""
        assert method.owner is not None
        receivers = options_of(at.operand(0))
        inexact = [one for one in receivers if isinstance(one, Instance) and one.cls and not one.exact]
        assumption = None
        if not any(one.cls and are_related(one.cls, method.owner) for one in inexact):
            is_open = any(
                isinstance(one, Unknown)
                and not isinstance(one, External | Module | Class)
                and not getattr(one, "cls", None)
                for one in receivers
            )
            is_telling = method.name not in BUILT_IN_NAMES and not is_spelled_as_a_send(call)
            is_telling &= bool(arguments.named or arguments.spread or len(method.name) > 6)
            is_declared = any(isinstance(one, Instance) and one.cls and is_protocol(one.cls) for one in receivers)
            if not ((is_declared or ((is_open or len(receivers) > 3) and is_telling)) and fits(method, arguments)):
                return None
            assumption = f"`{at.label}` is `{method.owner.label}.{method.name}`"
        given = [] if "staticmethod" in method.decorators else [self.evaluator.some_instance(method.owner, at)]
        return _entered(call, method, arguments.after(*given), assumption)

    def supplied_to(self, constructor: Function | Class, name: str, position: int | None) -> list[Value]:
        """What the project passes for one parameter of a constructor, or for one field of a class that has none."""

        def passed() -> list[Value]:
            found = []
            for outline, end in self._constructions(constructor):
                if not _may_pass(outline, end, name, position):
                    continue
                for spot in self.calls_naming(outline, end):
                    site = self.site((spot,))
                    if site is None or (isinstance(constructor, Class) and constructor not in callees(site)):
                        continue
                    get = partial(arguments_at(site).get, position, name)
                    if given := self.evaluator.effort.glance(get, STEPS_PER_ARGUMENT):
                        found.append(capped(given, Cadence.CONVERSATION))
            return found

        return remembered(self._supplied, (constructor, name), [], passed)

    def _constructions(self, constructor: Function | Class) -> list[tuple[Outline, int]]:
        """The nearest few, and the nearest of the others that may pass a breaker."""
        mentions = self.mentions(constructor)
        others = [*mentions[MAX_CONSTRUCTIONS:], *_calls_by_subclasses(constructor)]
        suspects = (one for one in others if self.suspicion_at(*one) == Suspicion.HAS_A_SOURCE)
        return [*mentions[:MAX_CONSTRUCTIONS], *islice(suspects, MAX_SUSPECTS)]

    def suspicion_at(self, outline: Outline, end: int) -> Suspicion:
        return suspicion(outline, outline.at(end), self.evaluator.library)


def _calls_by_subclasses(constructor: Function | Class) -> Iterator[tuple[Outline, int]]:
    owner = constructor.owner if isinstance(constructor, Function) else None
    for child in subclasses(owner) if owner else ():
        own = body_of(child).first_mention("__init__") if owner in bases_of(child) else None
        if own and (at := child.outline.code.find(_SUPER_INIT + "(", own.start, own.end)) >= 0:
            yield child.outline, at + len(_SUPER_INIT)


def _may_pass(outline: Outline, end: int, name: str, position: int | None) -> bool:
    """A look at a call's text, to save parsing one that passes other things."""
    text = outline.code[end : end + 3000]
    return (
        name + "=" in text or "**" in text[:300] or (position is not None and not re.match(r"\(\s*(?:\)|\w+=)", text))
    )


def _candidates(call: Site, name: str) -> Iterator[tuple[Value, Arguments, Site]]:
    """What a call may run under a given name: its function, or a function that it is handed."""
    function, arguments = call.operand_site(0), arguments_at(call)
    handed = [
        position
        for position in range(1, len(call.node.args))
        if call.operand_site(position).node.op in (Op.ATTR, Op.FUNCTION, Op.FREE, Op.CARRIED)
        and _is_named(call.operand_site(position), name)
    ]
    for position in handed[:1]:
        rest = _handed_arguments(call, position, arguments)
        yield from ((option, rest, call.operand_site(position)) for option in options_of(call.operand(position)))
    if not handed:
        for callee in callees(call):
            is_object = name == "__call__" and isinstance(callee, Instance)
            yield (call.evaluator.attribute(callee, name, call) if is_object else callee), arguments, function


def _is_named(argument: Site, name: str) -> bool:
    if argument.node.op == Op.FUNCTION:
        return bool(argument.frame.graph.children[argument.node.data[0]].name == name)
    return bool(argument.node.data == name)


def _handed_arguments(call: Site, position: int, arguments: Arguments) -> Arguments:
    rest = arguments.without(position)
    name, is_last = call.operand_site(0).text.rpartition(".")[2], "" not in call.node.data[0][position:]
    if name in spellings("row-mappers" if is_last else "mappers"):
        rows = call.operand_site(0 if is_last else position + 1)
        row = Origin(Change.DATA, rows.place, rows.label, cadence=Cadence.CALL)
        return Arguments([Unknown((row,), rows.label, rows.place)])
    if call.node.data[0][position - 1]:
        rest = Arguments(getattr(arguments.get(None, "args"), "items", ()), spread=arguments.get(None, "kwargs"))
    # Whoever runs the function may pass it more.
    return Arguments(rest.positional, rest.named, rest.spread, [Lazy(Unknown)], rest.places)


def _relayed(call: Site, function: Function, arguments: Arguments, is_handed: bool) -> Site | None:
    """Where a decorator's wrapper, or a function of the project that is handed this one, calls it in turn."""
    relay: Value | None = None
    if is_handed and not function.owner and (takers := targets(call)):
        relay, arguments, _ = takers[0]
    elif function.decorators and not is_handed:
        relay = wrapper_of(function, call, changes_arguments)
    frame = _entered(call, relay, arguments, None) if isinstance(relay, Function) else None
    for inner in frame.sites(Op.CALL) if frame else ():
        if inner.operand_site(0).node.op not in (Op.PARAMETER, Op.FREE, Op.CARRIED):
            continue
        if is_handed and any(keyword.startswith("*") for keyword in inner.node.data[0]):
            continue  # a helper for any function, which tells less than the arguments beside this one
        inner = _within_loops(inner.frame, inner.node.scope).at(inner.index)
        if _is_given(inner.operand_site(0)) and inner.operand(0) is function:
            return inner
    return None


def _is_given(callee: Site) -> bool:
    """Whether a name is a parameter of its function or of one around that, and no global."""
    while callee.node.op == Op.CARRIED:
        callee = callee.operand_site(0)
    closure = callee.frame.function.closure if callee.frame.function else None
    outer = [name for name, _ in closure.frame.graph.parameters] if closure else []
    return callee.node.op == Op.PARAMETER or (callee.node.op == Op.FREE and callee.node.data in outer)


def _entered(call: Site, function: Function, arguments: Arguments | None, assumption: str | None) -> Frame | None:
    if arguments and arguments.positional and isinstance(receiver := arguments.positional[0], Instance):
        arguments = arguments.without(1).after(
            call.evaluator.aged(receiver) if function.name != "__init__" else receiver
        )
    frame = enter(call, function, arguments, ON_ROUTE, assumption)
    if frame:
        frame.depth = 0
        if function.closure:
            frame.free = aged_closure(function, frame)
    return frame


def _within_loops(frame: Frame, scope: int) -> Frame:
    return frame if scope == NO_NODE else running_pass(_within_loops(frame, frame.nodes[scope].scope), scope)


def is_reached(call: Site) -> bool:
    """False if the values on this route rule the call out."""
    if call.node.op != Op.CALL or outcome(call.frame, call.node.guard) is not False:
        return True
    return latch_around(call.frame.function, call.place) is not None
