"""What a call leaves in the objects that it is given."""

import re
from functools import cache

from cachelint.evaluate.frames import Site
from cachelint.evaluate.list_classes import ELEMENTS, first_elements, is_a_list
from cachelint.evaluate.merging import join
from cachelint.evaluate.objects import Arguments, Function, Instance, Opaque, options_of
from cachelint.evaluate.writers import find_write, may_write, writes
from cachelint.knowledge.library import marker_fields
from cachelint.knowledge.names import mentions
from cachelint.model.values import (
    Items,
    Record,
    Unknown,
    Value,
)
from cachelint.project.searches import occurs

_EDITABLE = frozenset((Items, Record, Unknown, Opaque))
MAX_RELAY_LINES = 25  # a function that only hands its argument on to one that edits it
_FOR_EFFECT = re.compile(r"\n[ \t]+(?:await )?[\w.]+\(([^()\n]*)\)(?=\n)")
_MAY_EDIT = re.compile(r"\]\s*[-+|]?=(?!=)|\.(?:append|insert|extend|pop|update|setdefault|sort)\(|\bdel ")


def effect(site: Site) -> Value:
    value = site.operand(0)
    return after_call(value, site.operand_site(1), site.node.data)


def after_call(value: Value, call: Site, slot: int | str) -> Value:
    """What a call leaves in one of its arguments, in its receiver, or in a variable that it captured."""
    if isinstance(value, Instance):
        return value.layered(lambda name: _attribute_after_call(value, name, call, slot))
    if isinstance(slot, str):
        return _left_in(value, call, slot, None)
    if slot == 0 or _EDITABLE.isdisjoint(map(type, options_of(value))):
        return value
    if getattr(value, "shape", "") == "text":
        return value
    if call.operand_site(0).text.endswith("shuffle") and (shuffled := call.evaluator.shuffled(value, call)):
        return shuffled
    return _left_in(value, call, slot, None)


def _attribute_after_call(instance: Instance, name: str, call: Site, slot: int | str) -> Value | None:
    if (
        name == ELEMENTS
        and instance.cls
        and is_a_list(instance.cls)
        and type(slot) is int
        and _runs_the_base_constructor(call)
    ):
        keywords, nodes = call.node.data[0], call.node.args[1:]
        return first_elements(instance.cls, call.evaluator.arguments(call.frame, nodes[slot:], keywords[slot:]), call)
    if slot == 0 and not may_write(call.operand_site(0).text + "(", instance, name):
        return instance.lookup(name)
    after = _left_in(instance, call, slot, name)
    objects = [option for option in options_of(after) if isinstance(option, Instance)]
    if slot == 0 and ")." in call.operand_site(0).text:  # a chain of calls may have led to another object
        objects = [one for one in objects if one.same is instance.same]
    found = [one.lookup(name) for one in objects]
    present = [value for value in found if value is not None]
    return join(present) if present else instance.lookup(name)


def _runs_the_base_constructor(call: Site) -> bool:
    return call.operand_site(0).node.data == "__init__" and not call.evaluator.targets(call)


def _left_in(value: Value, call: Site, slot: int | str, attribute: str | None) -> Value:
    evaluator = call.evaluator
    results = []
    is_relayed = isinstance(value, Items) and call.node.data[2] == "statement"
    for function, arguments, assumption in evaluator.targets(call):
        may_edit = is_relayed or _may_edit(function, call, slot, attribute)
        if not (may_edit or (isinstance(value, Items) and _hands_on_a_parameter(function.source))):
            results.append(value)
            continue
        frame = evaluator.enter(call, function, arguments, assumption=assumption)
        name = frame and _parameter_at(frame.graph.parameters, call, slot, arguments)
        left = (frame.left_in(name) if frame and name else None) or value
        is_same_kind = not isinstance(value, Items | Record) or not isinstance(left, Unknown)
        results.append(left if is_same_kind else value)
    return join(results) if results else value


def _may_edit(function: Function, call: Site, slot: int | str, attribute: str | None) -> bool:
    if slot == 0 or isinstance(slot, str):
        return True
    is_statement = call.node.data[2] == "statement"
    if attribute is not None:
        return writes(function, "." + attribute) or (is_statement and call.frame.depth < 2)
    if is_statement:
        return occurs(_MAY_EDIT, function.source) or function.line_count < MAX_RELAY_LINES
    text = function.unmasked
    return any(name in text for name in marker_fields()) or _edits_a_parameter(function.source)


@cache
def _edits_a_parameter(code: str) -> bool:
    writes = (find_write(code, gap + name, 0, len(code), False) for name in _parameters_of(code) for gap in " \t")
    return occurs(_MAY_EDIT, code) and any(writes)


@cache
def _hands_on_a_parameter(code: str) -> bool:
    """Whether a function passes a list of messages that it is given to a call that is made only for its effect."""
    lists = {name for name in _parameters_of(code) if mentions(name, "message-list") or f"messages={name}" in code}
    return bool(lists) and any(not lists.isdisjoint(re.split(r"[ ,=]+", given)) for given in _FOR_EFFECT.findall(code))


def _parameters_of(code: str) -> list[str]:
    return re.findall(r"[(,]\s*(\w+)\s*(?=[:,=)])", code.partition(":\n")[0])


def _parameter_at(parameters: list[tuple[str, int]], call: Site, slot: int | str, arguments: Arguments) -> str | None:
    if isinstance(slot, str):
        return slot
    keywords = call.node.data[0]
    if slot and keywords[slot - 1]:
        return None if keywords[slot - 1].startswith("*") else str(keywords[slot - 1])
    position = slot - 1 + len(arguments.positional) - keywords.count("")
    return parameters[position][0] if 0 <= position < len(parameters) else None
