"""Attributes and globals as they are once the functions that write them have run any number of times."""

import re
from collections.abc import Callable
from functools import partial

from cachelint.evaluate.constants import truth
from cachelint.evaluate.frames import Site
from cachelint.evaluate.latches import latches_in
from cachelint.evaluate.merging import Growth, join_optional, settle
from cachelint.evaluate.objects import MISSING, Bound, Class, External, Function, Instance, options_of
from cachelint.evaluate.opening import finish_turns
from cachelint.evaluate.origins import capped, origins_of
from cachelint.evaluate.properties import names_of
from cachelint.evaluate.sequences import map_items
from cachelint.evaluate.writers import edited_members, main_writers, place_of_write, writers_of, writes
from cachelint.knowledge.names import mentions, opens_with
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import (
    Choice,
    Const,
    Count,
    Group,
    Items,
    Lazy,
    Origin,
    Record,
    Tag,
    Text,
    Unknown,
    Value,
    force,
)
from cachelint.syntax.graph import NO_NODE, RESULT
lazy from cachelint.evaluate.evaluator import Evaluator
lazy from cachelint.evaluate.scopes import Scope

_TAKEN_BACK = re.compile(r"finally:\s+self\.(\w+)\.(?:discard|remove)\(")
_PLAIN_DATA = (Items, Record, Const)
_GLOBAL = re.compile(r"global ([\w, ]*)")


def aged(instance: Instance, evaluator: Evaluator) -> Instance:
    """The object as a method finds it in a long-running program."""
    if instance.aged or instance.cls is None:
        return instance
    cls = instance.cls

    def lookup(name: str) -> Value | None:
        value = instance.lookup(name)
        for writer in writers_of(cls, name):
            value = _after_method(evaluator, result, name, value, writer)
        if value and name in edited_members(cls):
            return _each_object(value, partial(as_its_holder_leaves_it, name))
        return _aged_value(value, evaluator) if value else None

    def as_its_holder_leaves_it(name: str, held: Instance) -> Instance:
        """Only plain data is followed, and not through what seldom runs. The rest is wiring, and costly."""
        held = aged(held, evaluator)

        def field_of(field: str) -> Value | None:
            value = held.lookup(field)
            for writer in writers_of(cls, f"{name}.{field}") if isinstance(value, _PLAIN_DATA) else ():
                if not opens_with(writer.name, "setter") and not mentions(writer.name, "compaction"):
                    value = _after_method(evaluator, result, f"{name}.{field}", value, writer)
            return value

        return held.layered(field_of)

    result = instance.layered(lookup)
    result.aged = True
    return result


def as_spent(value: Value, name: str, read: Site) -> Value:
    """An attribute of an aged object. Where a flag guards a first run, that run is over."""
    for latch in latches_in(read.frame.function):
        if latch.spent is not None and latch.name == "self." + name and latch.test.line == read.place.line:
            return Const(latch.spent)
    return value


def _aged_value(value: Value, evaluator: Evaluator) -> Value:
    if isinstance(value, Record) and value.rest:
        rest = map_items(value.rest, partial(_aged_entry, evaluator))
        return Record(value.fields, value.place, value.places, rest, value.origins, value.same)
    return _each_object(value, evaluator.aged)


def _aged_entry(evaluator: Evaluator, entry: Value) -> Value:
    """An object that a table keeps under a computed key, such as a session, outlives the call that made it."""
    if not (isinstance(entry, Items) and len(entry.items) == 2):
        return entry
    key, kept = entry.items
    return Items((key, Lazy(lambda: _each_object(force(kept), evaluator.aged))), entry.kind)


def _each_object(value: Value, change: Callable[[Instance], Instance]) -> Value:
    if isinstance(value, Choice) and value.size < 4:
        options = tuple(_each_object(option, change) for option in value.options)
        return value if options == value.options else Choice(options, value.key, lambda: value.origins, value.place)
    return change(value) if isinstance(value, Instance) else value


def _value_at(owner: Value | None, path: str) -> Value | None:
    name, _, rest = path.partition(".")
    found = join_optional([one.lookup(name) for one in options_of(owner or MISSING) if isinstance(one, Instance)])
    return _value_at(found, rest) if rest else found


def _with_value_at(owner: Instance, path: str, value: Value | None) -> Instance:
    name, _, rest = path.partition(".")
    if rest and (held := owner.lookup(name)):
        value = _each_object(held, lambda one: _with_value_at(one, rest, value))
    return owner.layered(lambda asked: value if asked == name else owner.lookup(asked))


def _after_method(
    evaluator: Evaluator, owner: Instance, name: str, value: Value | None, writer: Function
) -> Value | None:
    """`name` is an attribute, or a field of one, as in `state.notes`."""
    flags = {latch.name: Const(not latch.spent) for latch in latches_in(writer) if latch.spent is not None}

    def run(before: Value | None, is_first: bool = False) -> Value | None:
        unspent = flags if is_first else {}
        found = _with_value_at(owner, name, before)
        receiver = found.layered(lambda n: unspent.get("self." + n) or found.lookup(n))
        receiver.aged = not unspent
        frame = evaluator.root_frame(writer, receiver)
        return (frame and _value_at(frame.left_in("self"), name)) or before

    if value is None:
        return run(None, is_first=True)
    if name in _TAKEN_BACK.findall(writer.source):
        return value
    if isinstance(value, Function | Class | Bound | External) and not writes(writer, f"self.{name} ="):
        return value
    if "self." + name in flags and type(getattr(value, "value", None)) is bool:
        return Choice((Const(False), Const(True)))
    if flags:
        first = run(value, is_first=True) or value
        value = value if first is value else capped(first, Cadence.CONVERSATION)
    growth = _growth(writer, "self." + name)
    if new := filled_in(value, writer, ["self." + one for one in names_of(writer.owner, name)], run):
        return new
    text = writer.unmasked
    return settle(value, lambda before: run(before) or before, growth, partial(finish_turns, text))


def filled_in(
    value: Value, writer: Function, spellings: list[str], run: Callable[[Value], Value | None]
) -> Value | None:
    """What takes the place of an empty value, if the writer keeps none of what it finds and always makes the same."""
    code = _GLOBAL.sub("", writer.source) if truth(value) is False else None
    if code is None or any(code.count(one) > code.count(one + " = ") for one in spellings):
        return None
    return new if _is_of_fixed_make(new := run(value)) else None


def _is_of_fixed_make(value: Value | None) -> bool:
    """Whether a text or a list is the same whenever it is made, but for sources that are reported by themselves."""
    if not isinstance(value, Text | Items) or truth(value) is False:
        return False
    return all(origin.change in (Change.CLOCK, Change.RANDOM, Change.REREAD) for origin in origins_of(value))


def _growth(writer: Function, name: str) -> Growth:
    return Growth(Count.MANY, (Origin(Change.STATE, place_of_write(writer, name), name, writer, tag=Tag.STORED),))


def aged_global(scope: Scope, name: str, value: Value) -> Value:
    if isinstance(value, Instance):
        held = aged(value, scope.evaluator)
        return held.layered(partial(_field_of_a_global, scope, name, held))
    is_mutable = isinstance(value, Items | Record)
    if not is_mutable and "global " not in scope.outline.code:
        return value
    writers = [
        function
        for function in scope.functions
        if name in function.source
        and ((is_mutable and writes(function, name, False)) or name in _globals_in(function.source))
    ]
    for writer in main_writers(writers, name):

        def run(before: Value, writer: Function = writer, given: Value | None = None) -> Value:
            frame = scope.evaluator.root_frame(writer, given, {name: before})
            return (frame and frame.left_in(name)) or before

        registered = [one for one in scope.functions if one.decorators.strip().partition("(")[0] == "@" + writer.name]
        for function in registered:
            value = run(value, _as_decorator(writer) if "(" in function.decorators else writer, function)
        if not registered:
            value = filled_in(value, writer, [name], run) or settle(value, run, _growth(writer, name))
    if isinstance(value, Items) and not value.items and value.kind != "tuple":
        # Something that was not followed fills it, such as a decorator in another module.
        return Items((Group((Unknown(label=name, place=value.place),), Count.FEW),), value.kind, value.place)
    return _aged_value(value, scope.evaluator)


def _field_of_a_global(scope: Scope, name: str, held: Instance, field: str) -> Value | None:
    value, path = held.lookup(field), f"{name}.{field}"
    if not isinstance(value, _PLAIN_DATA) or path not in scope.outline.code:
        return value

    def run(writer: Function, before: Value) -> Value:
        frame = scope.evaluator.root_frame(writer, None, {name: held.with_attribute(field, before)})
        return (frame and _value_at(frame.left_in(name), field)) or before

    for writer in main_writers([function for function in scope.functions if writes(function, path)], path):
        step = partial(run, writer)
        value = filled_in(value, writer, [path], step) or settle(value, step, _growth(writer, path))
    return value


def _as_decorator(factory: Function) -> Function:
    frame = factory.scope.evaluator.root_frame(factory, None)
    made = frame.value(frame.graph.exits.get(RESULT, NO_NODE)) if frame else None
    return made if isinstance(made, Function) else factory


def _globals_in(code: str) -> list[str]:
    return " ".join(_GLOBAL.findall(code)).replace(",", " ").split()
