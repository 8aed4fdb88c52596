"""Holds the state of one unit of analysis, and gives each kind of node its meaning."""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from cachelint.evaluate import (
    calls,
    displays,
    edits,
    effects,
    instances,
    loops,
    operators,
    parameters,
    sources,
    special_methods,
    subscripts,
)
from cachelint.evaluate.callers import Callers
from cachelint.evaluate.effort import Effort
from cachelint.evaluate.frames import Code, Frame, Site, code_of
from cachelint.evaluate.hierarchy import member
from cachelint.evaluate.kept_lists import as_its_reader_leaves_it
from cachelint.evaluate.latches import Latch
from cachelint.evaluate.memos import made_once
from cachelint.evaluate.object_data import printed
from cachelint.evaluate.objects import MISSING, Arguments, Class, External, Function, Instance, options_of
from cachelint.evaluate.origins import derived, origins_of
from cachelint.evaluate.scopes import Scope, imported
from cachelint.evaluate.sequences import items_of
from cachelint.evaluate.stores import aged, as_spent
from cachelint.evaluate.tool_state import as_a_to_do_list, as_tools_leave_it
from cachelint.evaluate.writers import CONSTRUCTORS
from cachelint.knowledge.library import Library
from cachelint.knowledge.sdks import Sdks
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import BadFile, Problem
from cachelint.model.values import FALSE, Const, Group, Items, Origin, Tag, Unknown, Value, force
from cachelint.project.index import Definitions, Index
from cachelint.project.outline import Outline, Statement
from cachelint.project.searches import occurs
from cachelint.syntax.graph import NO_NODE, Graph, Op
from cachelint.syntax.parsing import Parser


class Knowledge(NamedTuple):
    library: Library
    sdks: Sdks


class Evaluator:
    """Units share no values, only parsed text, so the order in which they run changes nothing."""

    def __init__(self, index: Index, parser: Parser, knowledge: Knowledge) -> None:
        self.index = index
        self.parser = parser
        self.library, self.sdks = knowledge
        self.operations = _OPERATIONS
        self.callers = Callers(self)
        self.effort = Effort()
        self.problems: set[Problem] = set()
        self.loaded: set[str] = set()  # the files that the code reads
        self.clearings: set[bool] = set()  # for the places that take a marker off: whether off every element
        self.trims_markers = False  # one of those places spares the last few
        self.enum_members: set[Value] = set()  # each is held as its value, but may not be sortable as that is
        self._scopes: dict[object, Scope] = {}
        self._parsed: dict[tuple[str, int], tuple[Code, Graph] | None] = {}
        self._sites: dict[tuple[Hashable, int], int] = {}
        self._externals: dict[str, External] = {}
        self._templates: dict[Hashable, Graph] = {}
        self._entries: dict[Function, Frame | None] = {}
        self.settings_read: dict[object, Value] = {}
        self.namespace_values: dict[object, Value] = {}
        self.windows: dict[Function, tuple[Origin, ...]] = {}  # on the lists that each getter hands out
        self.latches: dict[Function, list[Latch]] = {}
        self.on_the_way_to_a_window: set[Function] = set()
        self._selves: dict[Class, Instance] = {}

    def site_of(self, outer: Hashable, position: int) -> int:
        return self._sites.setdefault((outer, position), len(self._sites) + 1)

    def parse(self, outline: Outline, statement: Statement) -> tuple[Code, Graph] | None:
        key = (outline.path, statement.start)
        if key not in self._parsed:
            self.effort.spend(
                0 if statement.kind == "class" else outline.code.count("\n", statement.start, statement.end)
            )
            code = outline.once(code_of, statement)
            snippet = code.snippet
            try:
                self._parsed[key] = (code, self.parser.graph(snippet.text))
            except BadFile as error:
                offset = sum(len(line) + 1 for line in snippet.text.split("\n")[: max((error.line or 1) - 1, 0)])
                at = min(snippet.source_offset(offset), statement.end - 1)
                self.problems.add(Problem(outline.path, str(error), outline.place(at, at).line))
                self._parsed[key] = None
        return self._parsed[key]

    def template_graph(self, key: Hashable, lower: Callable[[], Graph]) -> Graph:
        if key not in self._templates:
            self._templates[key] = lower()
        return self._templates[key]

    def scope(self, path: str) -> Scope:
        if path not in self._scopes:
            self._scopes[path] = Scope(self, self.index.outline(path))
        return self._scopes[path]

    def class_scope(self, cls: Class) -> Scope:
        if cls not in self._scopes:
            self._scopes[cls] = Scope(self, cls.outline, cls)
        return self._scopes[cls]

    def scope_of(self, outline: Outline, statement: Statement) -> Scope:
        owner = self.definition(outline, statement.owner) if statement.owner else None
        return self.class_scope(owner) if isinstance(owner, Class) else self.scope(outline.path)

    def definition(self, outline: Outline, statement: Statement) -> Function | Class:
        return self.scope_of(outline, statement).definition(statement)

    def methods_named(self, name: str) -> Definitions:
        return self.index.definitions(name)

    def functions_at(self, positions: Definitions) -> list[Function]:
        statements = [(outline := self.index.outline(path), outline.at(offset)) for path, offset in positions]
        found = [
            self.definition(outline, statement)
            for (outline, statement), (_, offset) in zip(statements, positions, strict=True)
            if statement and statement.kind == "def" and "\n" not in outline.code[statement.header : offset]
        ]
        return [function for function in found if isinstance(function, Function)]

    def new_frame(
        self, function: Function, call: Site | None = None, outer: Mapping[str, Value] | None = None
    ) -> Frame | None:
        if function.parsed is None:
            return None
        closure, module = function.closure, function.scope.module

        def free(name: str) -> Value:
            if outer and name in outer:
                return outer[name]
            if closure is None:
                return module.resolve(name)
            if (
                call
                and call.node.op == Op.CALL
                and call.frame.nodes is closure.frame.nodes
                and name in call.node.data[3]
            ):
                return call.frame.value(call.node.data[3][name])
            if name in closure.node.data[1]:
                return closure.operand(closure.node.data[1].index(name))
            return (
                closure.frame.free(name)
                if closure.frame.function or not closure.frame.code.statement
                else module.resolve(name)
            )

        frame = Frame(self, *function.parsed, free)
        frame.function = function
        frame.span = Cadence.CONVERSATION if function.name in CONSTRUCTORS else Cadence.CALL
        return frame

    def root_frame(
        self, function: Function, receiver: Value | None, outer: Mapping[str, Value] | None = None
    ) -> Frame | None:
        """A function run by no known caller."""
        frame = self.new_frame(function, None, outer)
        if frame:
            frame.site = self.site_of(function.scope.outline.path, function.statement.start)
            if receiver and frame.graph.parameters:
                frame.memo[frame.graph.parameters[0][1]] = receiver
        return frame

    def entry_frame(self, function: Function) -> Frame | None:
        """The root frame of a function, with any object of its class as `self`."""
        if function not in self._entries:
            owner, receiver = function.owner, None
            frame = self._entries[function] = self.root_frame(function, None)
            if frame and owner and frame.graph.parameters and "staticmethod" not in function.decorators:
                first = frame.graph.parameters[0][1]
                receiver = owner if "classmethod" in function.decorators else self.some_instance(owner, frame.at(first))
                frame.memo[first] = receiver
        return self._entries[function]

    def some_instance(self, cls: Class, site: Site, outside: Value | None = None) -> Instance:
        """An object of a class or of a subclass, made and used in ways that are not known."""

        def make(outside: Value | None) -> Instance:
            made = instances.instantiate(cls, None, site, outside)
            assert isinstance(made, Instance)
            return aged(made, self)

        if cls not in self._selves:
            self._selves[cls] = make(None)
        if outside is None or isinstance(member(cls, "__init__"), Function):
            return self._selves[cls]
        return make(outside)

    def narrowed(self, instance: Instance, cls: Class, site: Site) -> Instance:
        """The object, now known to be of a subclass."""
        return instance if instance.cls is cls else self.some_instance(cls, site, instance.outside)

    def aged(self, instance: Instance) -> Instance:
        return aged(instance, self)

    def external(self, name: str, parent: External | None = None, site: Site | None = None) -> Value:
        if parent and site and (parent.parent or parent.arguments or parent.site):
            return External(name, parent, None, site, lambda: parent.origins or self._source_value(parent, site))
        if parent and site and (found := self._source_value(parent, site)):
            return External(name, parent, None, site, found)
        if name not in self._externals:
            self._externals[name] = External(name)
        return self._externals[name]

    def inherited(self, name: str, site: Site) -> External:
        """A member that a class of the project has from a library's."""
        return External(name, None, None, site, self._source_value(External(name), site))

    def _source_value(self, value: External, site: Site) -> tuple[Origin, ...]:
        source = self.library.source_values.get(value.name)
        return (sources.source_origin(source, site),) if source else ()

    def attribute(self, owner: Value, name: str, site: Site) -> Value:
        return instances.attribute(owner, name, site)

    def call(self, callee: Value, arguments: Arguments, site: Site, key: object = None) -> Value:
        return calls.call(callee, arguments, site, key)

    def call_method(self, instance: Instance, name: str, site: Site) -> Value | None:
        if instance.cls is None or not isinstance(member(instance.cls, name), Function):
            return None
        return calls.call(instances.attribute(instance, name, site), Arguments(), site)

    arguments = staticmethod(calls.arguments_from)
    enter = staticmethod(calls.enter)
    targets = staticmethod(calls.targets)
    printed = staticmethod(printed)

    def is_send(self, name: str) -> bool:
        return self.sdks.send_named(name) is not None

    def sends_itself(self, function: Function) -> bool:
        """What such a function returns is a model's answer, and reading it would tell nothing more."""
        return occurs(self.sdks.called, function.source) and not function.is_factory

    def is_client_type(self, name: str) -> bool:
        return name.startswith(self.sdks.client_types) and ".types." not in name

    def describe(self, function: Function, name: str) -> Value:
        return Const(function.name if name == "__name__" or not function.parsed else function.parsed[1].docstring)

    def shuffled(self, value: Value, call: Site) -> Value | None:
        callee = call.operand(0)
        source = self.library.source_calls.get(callee.name) if isinstance(callee, External) else None
        if source is None or sources.is_seeded(callee, call):
            return None
        return Items((Group(items_of(value, call), origins=(call.origin(Change.RANDOM, tag=Tag.SHUFFLE),)),))


def _free(site: Site) -> Value:
    return site.frame.free(site.node.data)


def _function(site: Site) -> Value:
    code = site.frame.code
    home = next((frame for frame in site.frame.outwards() if frame.code.statement), site.frame)
    assert home.code.statement is not None
    return Function(
        site.evaluator.scope_of(home.code.outline, home.code.statement), code.statement or home.code.statement, site
    )


def _class(site: Site) -> Value:
    code = site.frame.code
    statement = code.outline.at(code.snippet.source_offset(site.node.start))
    return site.evaluator.definition(code.outline, statement) if statement and statement.kind == "class" else Unknown()


def _typed(site: Site) -> Value:
    value = site.operand(0) if site.node.args[0] != NO_NODE else Unknown(label=site.label, place=site.place)
    return parameters.typed(value, site, site.operand_site(1))


def _attribute(site: Site) -> Value:
    owner, name = site.frame.value(site.node.args[0]), site.node.data
    value = instances.attribute(owner, name, site)
    for option in options_of(owner):
        if isinstance(option, Instance) and option.aged:
            is_own = site.text.startswith("self." + name)
            if is_own:
                return as_spent(value, name, site)
            return as_its_reader_leaves_it(as_tools_leave_it(value, option, name, site), site)
    return as_a_to_do_list(value, site)


def _opaque(site: Site) -> Value:
    return Unknown(lambda: origins_of(*map(site.frame.value, site.node.args)), site.label, site.place)


_OPERATIONS: dict[int, Callable[[Site], Value]] = {
    Op.CONST: displays.constant,
    Op.FREE: _free,
    Op.PARAMETER: parameters.parameter,
    Op.IMPORT: lambda site: imported(site.evaluator, site.node.data, site.frame.code.path),
    Op.FUNCTION: _function,
    Op.CLASS: _class,
    Op.ATTR: _attribute,
    Op.INDEX: subscripts.index,
    Op.SLICE: subscripts.slice_,
    Op.CALL: calls.call_node,
    Op.TEXT: displays.text,
    Op.HOLE: displays.hole,
    Op.LIST: displays.sequence,
    Op.USE: lambda site: site.frame.value(site.node.args[0]),
    Op.STAR: lambda site: derived(site, site.operand(0)),
    Op.DICT: displays.mapping,
    Op.COLLECT: displays.collect,
    Op.BINARY: operators.binary,
    Op.COMPARE: operators.compare,
    Op.AND: operators.both,
    Op.OR: operators.either,
    Op.NOT: operators.negation,
    Op.OPAQUE: _opaque,
    Op.RARE: lambda _: FALSE,
    Op.UNPACK: displays.unpack,
    Op.TYPED: _typed,
    Op.ONCE: lambda site: made_once(site.operand(0)),
    Op.ONE_OF: operators.one_of,
    Op.ENTERED: special_methods.entered,
    Op.BRANCH: operators.branch,
    Op.LOOP: lambda _: MISSING,
    Op.ELEMENT: lambda site: force(site.frame.element),
    Op.CARRIED: loops.carried,
    Op.AFTER: loops.after_loop,
    Op.EDITED: edits.edited_elements,
    Op.SET_ATTR: edits.set_attribute,
    Op.SET_ITEM: edits.set_item,
    Op.MUTATE: edits.mutate,
    Op.EFFECT: effects.effect,
    Op.ADOPT: edits.adopt_edits,
}
