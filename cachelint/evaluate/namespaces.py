"""Attributes of a class or a module that code assigns to, or edits, from outside its body."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from cachelint.evaluate.effort import remembered
from cachelint.evaluate.frames import Site
from cachelint.evaluate.merging import Growth, settle
from cachelint.evaluate.objects import Class, Function, Instance, Module
from cachelint.evaluate.stores import filled_in
from cachelint.evaluate.writers import MAX_WRITERS, find_write
from cachelint.model.cadence import Change
from cachelint.model.values import Const, Count, Items, Origin, Record, Tag, Text, Value
from cachelint.project.outline import Outline, Statement
from cachelint.syntax.graph import Op

_OWN_CLASS = "cls"
_DATA = (Const, Text, Items, Record)


def as_object(namespace: Class | Module, site: Site) -> Instance:
    """The form in which a namespace takes stores. `same` leads from each edited form back to this one."""
    return Instance(None, lambda name: site.evaluator.attribute(namespace, name, site), outside=namespace)


def as_functions_leave_it(value: Value, owner: Class | Module, name: str, read: Site) -> Value:
    """Only the file that reads the attribute is searched for writers, since nearly all such values are constants."""
    if type(value) not in _DATA or read.node.op not in (Op.ATTR, Op.SET_ATTR) or read.frame.code.statement is None:
        return value
    outline = read.frame.code.outline
    root = owner.label if isinstance(owner, Class) else read.text.partition(".")[0]

    def settled() -> Value:
        result = value
        for writer, spelled, origin in islice(_writers(owner, root, name, outline, read), MAX_WRITERS):
            step = partial(run, writer, spelled)
            result = filled_in(result, writer, [origin.label], step) or settle(
                result, step, Growth(Count.MANY, (origin,))
            )
        return result

    def run(writer: Function, spelled: str, before: Value) -> Value:
        given = as_object(owner, read).with_attribute(name, before)
        frame = read.evaluator.root_frame(writer, given if spelled == _OWN_CLASS else None, {root: given})
        after = frame and frame.left_in(spelled)
        return (after.lookup(name) if isinstance(after, Instance) else None) or before

    return remembered(read.evaluator.namespace_values, (outline.path, root, name, value), value, settled)


def _writers(
    owner: Class | Module, root: str, name: str, outline: Outline, read: Site
) -> Iterator[tuple[Function, str, Origin]]:
    """Each function that writes the attribute, its name for the namespace, and the cause that it stands for."""
    regions = [(root, outline, 0, len(outline.code))]
    if isinstance(owner, Class):
        regions.append((_OWN_CLASS, owner.outline, owner.statement.start, owner.statement.end))
    for spelled, home, start, end in regions:
        label = f"{spelled}.{name}"
        for statement, at in _writing_functions(home, label, start, end):
            if isinstance(writer := read.evaluator.definition(home, statement), Function):
                place = home.place(at, at + len(label))
                yield writer, spelled, Origin(Change.STATE, place, label, writer, tag=Tag.STORED)


def _writing_functions(outline: Outline, spelling: str, start: int, end: int) -> Iterator[tuple[Statement, int]]:
    while (at := find_write(outline.code, spelling, start, end)) is not None:
        statement, start = outline.at(at), at + len(spelling)
        if statement and statement.kind == "def":
            yield statement, at
            start = statement.end
