"""Works out what a call calls, and enters functions of the project."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from cachelint.evaluate.agent_notes import SUBJECTS, notes_read_by
from cachelint.evaluate.chains import method_result, trimmed_now
from cachelint.evaluate.constants import is_none
from cachelint.evaluate.decorators import builds_text, wrapper_of
from cachelint.evaluate.dispatch import dispatched
from cachelint.evaluate.dumps import dumped
from cachelint.evaluate.effort import MAX_DEPTH, remembered
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.hierarchy import bases_of, inherits, member, subclasses
from cachelint.evaluate.instances import attribute, instantiate
from cachelint.evaluate.libraries import call_external, reply, with_fields
from cachelint.evaluate.mappings import merged
from cachelint.evaluate.memos import as_remembered
from cachelint.evaluate.merging import each_option, is_spliced, is_string, join
from cachelint.evaluate.methods import BUILT_IN_NAMES, call_method
from cachelint.evaluate.object_data import model_dumped
from cachelint.evaluate.objects import (
    MISSING,
    Arguments,
    Bound,
    Class,
    External,
    Function,
    Instance,
    Module,
    Opaque,
    Super,
    options_of,
)
from cachelint.evaluate.origins import ORDERS, VOLATILE, capped, guessed, origins_of, rewritten
from cachelint.evaluate.parameters import typed
from cachelint.evaluate.queries import newest_rows, query_behind
from cachelint.evaluate.retrieval import asks_a_store, found_with
from cachelint.evaluate.schemas import schema_of
from cachelint.evaluate.sequences import items_of
from cachelint.evaluate.signatures import fits, handed_back, used_arguments
from cachelint.evaluate.sources import from_source
from cachelint.evaluate.suspects import first_and_likeliest, promise, suspicion_of_member
from cachelint.evaluate.tables import table_writes
from cachelint.evaluate.templates import TemplateCall, template_call
from cachelint.knowledge.frameworks import evaluated_methods
from cachelint.knowledge.names import mentions, opens_with
from cachelint.knowledge.spellings import any_spelling, spellings
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place
from cachelint.model.values import Choice, Items, Lazy, Record, Text, Unknown, Value, force
from cachelint.syntax.graph import RESULT, Op, edit_behind

ON_ROUTE = "route"
MAX_TARGETS = 4
MAX_NAMESAKES = 2
MAX_PREDICATE_LINES = 15
_CALLABLES = (Function, Bound, External, Class)
_SCALAR = re.compile(r"-> (?:bool|int|float|None):")
_MEMOISED = re.compile(rf"(?=@)[@\w.]*{any_spelling('memoisers')}\b")


class Target(NamedTuple):
    function: Function
    arguments: Arguments
    assumption: str | None


def arguments_from(frame: Frame, nodes: Sequence[int], keywords: Sequence[str]) -> Arguments:
    if not any(keywords):
        return Arguments(list(map(frame.lazy, nodes)))
    positional: list[Value] = []
    starred: list[Value] = []
    named, places, spreads = {}, {}, []
    for node, keyword in zip(nodes, keywords, strict=True):
        if keyword == "**":
            spreads.append(node)
        elif keyword == "*":
            for item in items_of(frame.value(node), frame.at(node)):
                (starred if starred or is_spliced(item) else positional).append(item)
        elif keyword:
            named[keyword], places[keyword] = frame.lazy(node), _place_of_argument(frame, node)
        else:
            (starred if starred else positional).append(frame.lazy(node))
    return Arguments(positional, named, Lazy(partial(_spread, frame, spreads)) if spreads else None, starred, places)


def _place_of_argument(frame: Frame, index: int) -> Place:
    """A variable's node stands where it was set. After an `if` that is the test, so a side is taken instead."""
    node = frame.nodes[index]
    is_merged = node.op == Op.BRANCH and node.data is not None
    return frame.at(edit_behind(frame.nodes, index) if is_merged else index).place


def _spread(frame: Frame, nodes: list[int]) -> Value:
    record = Record({})
    for node in nodes:
        record = merged(record, frame.value(node))
    return record


def arguments_at(site: Site) -> Arguments:
    found: Arguments | None = site.frame.children.get(site.index)
    if found is None:
        found = site.frame.children[site.index] = arguments_from(site.frame, site.node.args[1:], site.node.data[0])
    return found


def call_node(site: Site) -> Value:
    frame, called = site.frame, site.node.args[0]
    function = frame.nodes[called]
    if function.op != Op.ATTR:
        return call(frame.value(called), arguments_at(site), site)
    if len(site.node.args) > 1 and asks_a_store(site):
        return Unknown(found_with([Unknown(), *arguments_at(site).values()], site), site.label, site.place)
    receiver = frame.value(query_behind(frame, function) or function.args[0])
    if receiver is MISSING or is_none(receiver):
        # The program would fail here, so something that was not followed has set it.
        receiver = Unknown(label=frame.at(function.args[0]).label, place=frame.at(called).place, lost=True)
    return _call_on(receiver, function.data, arguments_at(site), site)


def _call_on(receiver: Value, name: str, arguments: Arguments, site: Site) -> Value:
    if name in evaluated_methods() and (made := method_result(receiver, name, arguments, site)):
        return made
    if isinstance(receiver, Choice):
        few = receiver if receiver.size <= MAX_TARGETS else _few_receivers(receiver, name)
        return each_option(few, lambda option: _call_on(option, name, arguments, site))
    if is_string(receiver) and not hasattr(str, name) and (method := _enum_method(name, site)):
        return call(method, arguments.after(receiver), site)
    if (found := call_method(receiver, name, arguments, site)) is not None:
        return found
    if isinstance(receiver, Instance) and receiver.cls and member(receiver.cls, name) is MISSING:
        if name in spellings("object-to-dict"):
            return model_dumped(receiver, arguments, site)
        if name in spellings("object-to-json"):
            return dumped("", Arguments([model_dumped(receiver, arguments, site)]), site)
        if name in spellings("object-copiers"):
            changes = arguments.get(None, "update")
            return (
                with_fields(receiver, changes if isinstance(changes, Record) else arguments.keywords(), site)
                or receiver
            )
    if isinstance(receiver, Class) and member(receiver, name) is MISSING:
        if name == "__subclasses__":
            return Items(tuple(child for child in subclasses(receiver) if receiver in bases_of(child)))
        if name in spellings("class-to-schema"):
            return Opaque(lambda: origins_of(schema_of(receiver)), site, None, "fixed")
        if name in spellings("dict-to-object") and (data := arguments.get(0)):
            return instantiate(receiver, Arguments(spread=data), site)
    return call(method_on(receiver, name, site), arguments, site)


def _few_receivers(receiver: Choice, method: str) -> Choice:
    def rank(option: Value) -> int:
        return suspicion_of_member(option.cls, method) if isinstance(option, Instance) else promise(option)

    return Choice(tuple(first_and_likeliest(options_of(receiver), MAX_TARGETS, rank)))


def _enum_method(name: str, site: Site) -> Function | None:
    """A member of an enum is held as its value, so a method that strings lack is the enum's."""
    namesakes = site.evaluator.methods_named(name)
    methods = site.evaluator.functions_at(namesakes) if len(namesakes) <= MAX_TARGETS else []
    return next((method for method in methods if method.owner and inherits(method.owner, "Enum")), None)


def is_spelled_as_a_send(site: Site) -> bool:
    """A call that ends as an SDK's does, in its resource and its method, is not to a namesake in the project."""
    spelling = site.operand_site(0).text
    send = site.evaluator.sdks.send_ending(spelling)
    return send is not None and any("." in ending and spelling.endswith(ending) for ending in send["endings"])


def method_on(receiver: Value, name: str, site: Site) -> Value:
    """The method that `receiver.name(...)` calls, matched by its name alone if the receiver's type is unknown."""
    found = attribute(receiver, name, site.operand_site(0))
    if type(found) is not Unknown or name in BUILT_IN_NAMES or len(name) < 5:
        return found
    if isinstance(receiver, (External, Module, Class, Super)) or getattr(receiver, "cls", None):
        return found
    evaluator = site.evaluator
    if evaluator.library.retrieval.match(name) or name in evaluator.library.source_methods:
        return found
    namesakes = evaluator.methods_named(name)
    if not namesakes or len(namesakes) > MAX_NAMESAKES or is_spelled_as_a_send(site):
        return found
    methods = []
    for function in evaluator.functions_at(namesakes):
        if function.owner and function is not site.frame.function and fits(function, arguments_at(site)):
            owner = evaluator.some_instance(function.owner, site, receiver)
            given = Arguments([] if "staticmethod" in function.decorators else [owner])
            note = f"`{site.operand_site(0).label}` is `{function.owner.label}.{name}`, the only method of that name"
            methods.append(Bound(function, given, note))
    return join(methods) if methods else found


def call(callee: Value, arguments: Arguments, site: Site, key: object = None, assumption: str | None = None) -> Value:
    if isinstance(callee, Function):
        return _invoke(callee, arguments, site, key, assumption)
    if isinstance(callee, Bound):
        return call(callee.function, _with_bound(callee, arguments), site, key, callee.assumption or assumption)
    if isinstance(callee, External):
        return trimmed_now(call_external(callee, arguments, site), site)
    if isinstance(callee, Class):
        return instantiate(callee, arguments, site)
    if isinstance(callee, Choice):
        return join(
            [
                call(option, arguments, site, key)
                for option in first_and_likeliest(options_of(callee), MAX_TARGETS, promise)
            ]
        )
    if isinstance(callee, Opaque) and isinstance(usual := callee.default and force(callee.default), _CALLABLES):
        return call(usual, arguments, site, key)
    if isinstance(callee, TemplateCall):
        return template_call(callee, arguments, site)
    if isinstance(callee, Instance) and callee.cls and member(callee.cls, "__call__") is not MISSING:
        return call(attribute(callee, "__call__", site), arguments, site, key)
    return MISSING if not isinstance(callee, Unknown) else _unread(callee, arguments, site)


def _with_bound(bound: Bound, arguments: Arguments) -> Arguments:
    given = bound.arguments
    if not given.named and not given.spread:
        return arguments.after(*given.positional)
    spread = Lazy(lambda: merged(given.keywords(), arguments.keywords()))
    return Arguments(
        [*given.positional, *arguments.positional], arguments.named, spread, arguments.starred, arguments.places
    )


def _unread(callee: Unknown, arguments: Arguments, site: Site, name: str | None = None) -> Value:
    evaluator = site.evaluator
    spelling = site.operand_site(0).text if site.node.op == Op.CALL else ""
    name = name or spelling.rpartition(".")[2]
    source = evaluator.library.source_methods.get(name)
    if source and (not source.get("awaited") or site.frame.code.snippet.text.endswith("await ", 0, site.node.start)):
        return from_source(source, callee, arguments, site)
    if evaluator.sdks.send_ending(spelling):
        return reply(site)
    if rows := newest_rows(name, arguments, site):
        return rows
    if writes := table_writes(name, arguments, site):
        return Unknown(writes, site.label, site.place)
    inputs = [callee, *arguments.values()]
    if evaluator.library.retrieval.match(name):
        return Unknown(found_with(inputs, site), site.label, site.place)
    if arguments.spread and not mentions(name, "text-maker"):
        # A context that is handed to whatever is called says nothing of the order of its result.
        inputs[-1] = rewritten(inputs[-1], lambda origin: None if origin.change in ORDERS else origin)
    return _not_followed(site, lambda: inputs)


def _not_followed(call: Site, inputs: Callable[[], list[Value]]) -> Value:
    return Unknown(lambda: guessed(call, inputs())() + notes_read_by(call), call.label, call.place, lost=True)


def _invoke(function: Function, arguments: Arguments, site: Site, key: object, assumption: str | None) -> Value:
    evaluator = site.evaluator
    if "singledispatch" in function.decorators:
        function = dispatched(function, arguments)
    if evaluator.library.has_own_sources and (source := evaluator.library.source_calls.get(function.dotted_name)):
        return from_source(source, function, arguments, site)
    if evaluator.library.retrieval.match(function.name) and len(arguments.values()) > (function.owner is not None):
        return _unread(function, arguments, site, function.name)
    is_long = function.line_count > MAX_PREDICATE_LINES
    if is_long and site.node.op == Op.CALL and site.node.data[2] == "test":
        return Unknown(label=site.label, place=site.place)
    if evaluator.sends_itself(function):
        return handed_back(function, arguments) or reply(site)
    if running := _running(function, site.frame):
        if running.depth == 0:
            return reply(site)  # it is on the way to the send
        # A function that calls itself walks a structure, and is taken to keep its shape.
        given = arguments.get(int(function.owner is not None and "static" not in function.decorators))
        return given or Unknown(label=site.label, place=site.place, lost=True)
    if is_long and _SCALAR.search(function.header):
        return Unknown(label=site.label, place=site.place)
    setting = _setting_key(function, arguments, site)
    if setting in evaluator.settings_read:
        return evaluator.settings_read[setting]
    if function.decorators and (wrapper := wrapper_of(function, site, builds_text)):
        return call(wrapper, arguments, site, key)
    frame = enter(site, function, arguments, key, assumption)
    if frame is None:
        return _out_of_reach(function, arguments, site)
    result = frame.left_in(RESULT) or MISSING
    if result is MISSING:
        result = Unknown(label=site.label, place=site.place, lost=True)
    result = typed(result, site, frame.at(frame.graph.returns)) if frame.graph.returns >= 0 else result
    if setting and _is_steady_scalar(result, site):
        evaluator.settings_read[setting] = result
    result = as_remembered(result, frame)
    return _as_decorated(result, function, frame) if function.decorators else result


def _out_of_reach(function: Function, arguments: Arguments, site: Site) -> Value:
    """Most functions only log a time, a count or an id. One that is named for a text may print it."""
    result = _not_followed(site, partial(used_arguments, function, arguments))
    is_no_builder = opens_with(function.name, "handling") or mentions(function.name, "compaction")
    if mentions(function.name, "text-maker") and not is_no_builder:
        return result
    return rewritten(result, lambda origin: None if origin.change in VOLATILE else origin)


def _as_decorated(result: Value, function: Function, frame: Frame) -> Value:
    if "cached_property" in function.decorators:
        return capped(result, Cadence.CONVERSATION)
    if _MEMOISED.search(function.decorators):
        if isinstance(result, Instance):
            return frame.evaluator.aged(result)
        return capped(result, Cadence.PROCESS, made_in=frame)
    if "contextmanager" in function.decorators and isinstance(result, Items) and result.items:
        return join([option for option in result.items if not is_spliced(option)][:1] or [result])
    return result


def _running(function: Function, frame: Frame) -> Frame | None:
    return next((one for one in frame.outwards() if one.function is function and one.arguments is not None), None)


def _setting_key(function: Function, arguments: Arguments, site: Site) -> object:
    """Getters of configuration are called from everywhere with literals, and need be read only once."""
    if site.node.op != Op.CALL or function.closure or len(arguments.values()) != len(site.node.args) - 1:
        return None
    nodes = site.frame.nodes
    literals = [nodes[index].data for index in site.node.args[1:] if nodes[index].op == Op.CONST]
    return (function, *literals) if len(literals) == len(site.node.args) - 1 else None


def _is_steady_scalar(value: Value, site: Site) -> bool:
    if any(isinstance(option, Items | Record | Text | Instance | Function) for option in options_of(value)):
        return False
    origins = site.evaluator.effort.glance(lambda: origins_of(value), 40)
    return origins is not None and all(origin.change == Change.REREAD for origin in origins)


def enter(
    site: Site, function: Function, arguments: Arguments | None, key: object = None, assumption: str | None = None
) -> Frame | None:
    """The frame of a call. The call's result and its effects share it."""
    caller = site.frame
    receiver = arguments.positional[0] if arguments and arguments.positional else None
    memo = (site.index, function, key, receiver.same if isinstance(receiver, Instance) else None)
    if memo in caller.children:
        known: Frame = caller.children[memo]
        return known
    is_recursive = _running(function, caller) is not None
    is_too_deep = caller.depth >= site.evaluator.effort.depth and key != ON_ROUTE
    is_out_of_reach = is_recursive or (is_too_deep and not (caller.depth < MAX_DEPTH and _is_worth_entering(function)))
    frame = None if is_out_of_reach else site.evaluator.new_frame(function, site)
    if frame:
        frame.arguments, frame.assumption = arguments, assumption
        frame.caller, frame.call, frame.depth, frame.aged = caller, site.index, caller.depth + 1, caller.aged
        frame.site = site.evaluator.site_of(caller.site, site.index)
        caller.children[memo] = frame
    return frame


def _is_worth_entering(function: Function) -> bool:
    """A longer route has fewer steps, and must not lose by that what a shorter one found."""
    return function in function.scope.evaluator.on_the_way_to_a_window or _may_print_a_source(function)


def _may_print_a_source(function: Function) -> bool:
    """Whether a maker of text, or a helper beside it, reads a clock or draws a value, or gives an agent's notes.

    It is worth the last steps.
    """
    if "-> str" not in function.header:
        return False
    if mentions(function.scope.outline.qualified_name(function.statement), *SUBJECTS):
        return True
    scope = function.scope
    helpers = (one for one in (*scope.functions, *scope.module.functions) if one.name in function.called_names)
    library = scope.evaluator.library
    return any(library.may_generate(library.slow_calls.sub("", one.unmasked)) for one in (function, *helpers))


def callees(site: Site) -> list[Value]:
    """Everything that a CALL node may call."""
    function = site.operand_site(0)
    if function.node.op != Op.ATTR:
        return options_of(site.operand(0))
    receivers = [option for option in options_of(function.operand(0)) if isinstance(option, Unknown)]
    found = [method_on(receiver, function.node.data, site) for receiver in receivers[: 3 * MAX_TARGETS]]
    return [option for method in found for option in options_of(method)]


def unwrapped(callee: Value, arguments: Arguments) -> tuple[Value, Arguments, str | None]:
    assumption = None
    while isinstance(callee, Bound):
        arguments, assumption = _with_bound(callee, arguments), callee.assumption or assumption
        callee = callee.function
    return callee, arguments, assumption


def targets(site: Site) -> list[Target]:
    """The project's functions that a CALL node may call."""

    def find() -> list[Target]:
        found = (unwrapped(callee, arguments_at(site)) for callee in callees(site))
        return [Target(one, arguments, note) for one, arguments, note in found if isinstance(one, Function)]

    known: list[Target] = remembered(site.frame.children, ("targets", site.index), [], find)
    return known[:MAX_TARGETS]
