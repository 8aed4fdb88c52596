"""Builds text: concatenation, formatting, joining and replacing."""

import json
import re
from collections.abc import Callable
from itertools import accumulate
from string import Formatter

from cachelint.documents.data import place_within
from cachelint.evaluate.clocks import formatted
from cachelint.evaluate.constants import MAX_PARTS, is_none, literal
from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import prints_its_address
from cachelint.evaluate.mappings import entries, field
from cachelint.evaluate.merging import Run, fork_of, is_spliced, is_string, parts_of
from cachelint.evaluate.objects import MISSING, Arguments, Instance, Rendered
from cachelint.evaluate.origins import derived
from cachelint.evaluate.sequences import items_of, leaves, map_items
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import ENTERS_TEXT, FILLS_TEXT, JOINS_TEXT, Place
from cachelint.model.values import ABSENT, Choice, Const, Group, Items, Record, Text, Unknown, Value, force
from cachelint.project.searches import occurs

MAX_TEXT = 4_000_000
MAX_SECTIONS = 8
_PERCENT = re.compile(r"%(?:\((\w+)\))?[-#0 +]*\d*(?:\.\d+)?([a-zA-Z%])")
# Behind such a test, the branch that prints a value may never be given an object.
_TESTS_A_TYPE = re.compile(r"\b(?:isinstance|hasattr|getattr|callable|type)\(|\bcase ")
_DOLLAR = re.compile(r"\$(?:\{(\w+)\}|([A-Za-z_]\w*))")


def text_of(value: Value, site: Site) -> Value:
    """What `str` gives."""
    value = force(value)
    if type(value) is Const:
        return value if isinstance(value.value, str) else Const(str(value.value), value.place)
    if isinstance(value, Rendered):
        return value.text.get()
    if isinstance(value, Choice):
        return Choice(tuple(text_of(option, site) for option in value.options), *fork_of(value))
    if isinstance(value, Items | Record):
        return Text(structure_text(value, site))
    if isinstance(value, Instance) and value.cls:
        return site.evaluator.printed(value, site)
    return value


def shown(value: Value, site: Site) -> Value:
    """A value as an f-string prints it. With no text of its own, an object or a function prints its address."""
    members = value.items if isinstance(value, Items) else (value,)
    if not any(map(prints_its_address, members)) or occurs(_TESTS_A_TYPE, site.frame.code.snippet.text):
        return value
    return Unknown((site.origin(Change.RANDOM, Cadence.PROCESS),), site.label, site.place)


def structure_text(value: Value, site: Site, budget: list[int] | None = None) -> Run:
    """A list or a dict as JSON-like text, with the groups that say what orders it."""
    budget = budget or [MAX_PARTS]
    budget[0] -= 1
    value = force(value)
    if budget[0] < 0:
        return (Unknown(label=site.label, place=site.place, lost=True),)
    if type(value) is Const:
        return (Const(json.dumps(value.value, ensure_ascii=False), value.place),)
    if isinstance(value, Choice):
        options = tuple(Group(structure_text(option, site, budget)) for option in value.options)
        return (Choice(options, *fork_of(value)),)

    def member(item: Value) -> Value:
        if isinstance(value, Record) and isinstance(item, Items) and len(item.items) == 2:
            key, held = (structure_text(part, site, budget) for part in item.items)
            return Group((*key, Const(": "), *held, Const(", ")))
        return Group((*structure_text(item, site, budget), Const(", ")))

    if isinstance(value, Record):
        return (Const("{"), *map_items(entries(value), member), Const("}"))
    if isinstance(value, Items):
        return (Const("["), *map_items(items_of(value, site), member), Const("]"))
    return (text_of(value, site),)


def embedded(value: Value, site: Site, place: Place | None = None, spec: str = "") -> Run:
    """The parts that a value adds to a text, with a step of the trace if it may change."""
    value = force(value)
    text = text_of(formatted(value, spec) if "%" in spec else value, site)
    if type(text) is Const:
        return parts_of(text)
    hole = place if place and place[:2] != site.place[:2] else None
    group = Group(parts_of(text), step=site.passage(ENTERS_TEXT, hole))
    return (Group((group,), step=site.passage(FILLS_TEXT)) if hole else group,)


def text_from(parts: Run, site: Site) -> Value:
    if len(parts) > MAX_PARTS:
        return derived(site, *parts[:20], lost=True)
    return Text(parts) if len(parts) != 1 or type(parts[0]) is not Const else parts[0]


def concatenated(left: Value, right: Value, site: Site) -> Value:
    """The left side keeps its parts as they are, so that a text that grows can be lined up with its old self."""
    left = text_of(left, site)
    start = parts_of(left) if not isinstance(left, Unknown) or site.node.data == "+=" else embedded(left, site)
    return text_from(start + embedded(right, site), site)


def repeated(text: Value, times: int, site: Site) -> Value:
    plain = literal(text)
    if plain is not None and len(plain) * times <= MAX_TEXT:
        return Const(plain * times, site.place)
    return derived(site, text, lost=plain is not None)


def joined(separator: Value, iterable: Value, site: Site, iterated_at: Site) -> Value:
    items = items_of(iterable, iterated_at)
    gap = parts_of(separator)
    if not any(map(is_spliced, items)):
        parts = [part for item in items for part in (*gap, *_element_text(item, site))]
        return text_from(tuple(parts[len(gap) :]), site) if parts else Const("")
    run = map_items(items, lambda item: Group((*_element_text(item, site), *gap)))
    return Text((Group(run, step=site.passage(JOINS_TEXT)),))


def _element_text(item: Value, site: Site) -> Run:
    item = force(item)
    return parts_of(item) if is_string(item) else () if is_none(item) else embedded(item, site)


def map_literals(value: Value, change: Callable[[Const], Run], depth: int = 0) -> Value:
    """The text with each literal part replaced."""

    def run(parts: Run) -> Run:
        changed: list[Value] = []
        for part in parts:
            is_literal = type(part) is Const and isinstance(part.value, str)
            changed += change(part) if is_literal and type(part) is Const else [map_literals(part, change, depth + 1)]
        return tuple(changed)

    if type(value) is Const and isinstance(value.value, str):
        parts = run((value,))
        return parts[0] if len(parts) == 1 and type(parts[0]) is Const else Text(parts)
    if depth > 10:
        return value
    if isinstance(value, Text):
        return Text(run(value.parts))
    if isinstance(value, Group):
        return Group(run(value.items), value.count, value.origins, value.step, value.limit)
    if isinstance(value, Choice):
        return Choice(tuple(map_literals(option, change, depth + 1) for option in value.options), *fork_of(value))
    return value


def substituted(
    template: Value, pattern: re.Pattern[str], fill: Callable[[re.Match[str]], Value | None], site: Site
) -> Value:
    """The text with a value at each match of `pattern` for which `fill` gives one."""

    def split(const: Const) -> Run:
        text = str(const.value)
        parts: list[Value] = []
        done = 0
        for found in pattern.finditer(text):
            if len(parts) < MAX_PARTS and (value := fill(found)) is not None:
                parts.append(Const(text[done : found.start()], place_within(const, done, found.start())))
                parts += embedded(value, site, place_within(const, *found.span()))
                done = found.end()
        return (*parts, Const(text[done:], place_within(const, done, len(text)))) if done else (const,)

    return _filled(template, split, site)


def _filled(template: Value, split: Callable[[Const], Run], site: Site) -> Value:
    filled = map_literals(template, split)
    parts = filled.parts if isinstance(filled, Text) else ()
    too_long = sum(len(str(part.value)) for part in parts if type(part) is Const) > MAX_TEXT
    return derived(site, template, lost=True) if too_long or len(parts) > MAX_PARTS else filled


def replaced(text: Value, old: Value, new: Value, site: Site) -> Value:
    target, plain, replacement = literal(old), literal(text) if type(text) is Const else None, None
    if not target:
        return text
    if plain is not None and len(plain) < 200 and (replacement := literal(force(new))) is not None:
        return Const(plain.replace(target, replacement[:2000]), site.place)
    return substituted(text, re.compile(re.escape(target)), lambda _: new, site)


def sections(text: Value, method: str, separator: str, limit: int) -> Value | None:
    """`split` or `partition` of one long literal, such as a file, into a few parts that keep their places."""
    literals = list(leaves(parts_of(text)))
    whole = literals[0] if len(literals) == 1 else None
    if type(whole) is not Const or not isinstance(whole.value, str):
        return None
    is_split = method == "split"
    cut = whole.value.split(separator, limit) if is_split else whole.value.partition(separator)
    if len(cut) > MAX_SECTIONS:
        return None

    def section(start: int, part: str) -> Value:
        return map_literals(text, lambda _: (Const(part, place_within(whole, start, start + len(part))),))

    starts = accumulate((len(part) + len(separator) * is_split for part in cut), initial=0)
    return Items(tuple(map(section, starts, cut, strict=False)))


def percent_formatted(template: Value, values: Value, site: Site) -> Value:
    is_tuple = isinstance(values, Items) and values.kind == "tuple"
    queue = list(values.items) if isinstance(values, Items) and is_tuple else [values]

    def fill(found: re.Match[str]) -> Value | None:
        if found[2] == "%":
            return Const("%")
        if found[1]:
            return field(values, found[1], site) if isinstance(values, Record) else derived(site, values)
        return queue.pop(0) if queue and not is_spliced(queue[0]) else derived(site, values)

    return substituted(template, _PERCENT, fill, site)


def dollar_formatted(template: Value, values: Record, site: Site) -> Value:
    def fill(found: re.Match[str]) -> Value | None:
        value = field(values, found[1] or found[2], site)
        return None if value is MISSING else value

    return substituted(template, _DOLLAR, fill, site)


def brace_formatted(template: Value, arguments: Arguments, site: Site) -> Value:
    counter = iter(range(MAX_PARTS))

    def value_of(name: str) -> Value | None:
        head, *path = re.split(r"[.\[]", name.replace("]", ""))
        value = arguments.get(int(head) if head else next(counter, 0)) if not head or head.isdecimal() else None
        value = value or arguments.get(None, head)
        if value is None or value is ABSENT:
            return derived(site, *arguments.keywords().rest) if arguments.may_hold_more else None
        for key in path:
            value = field(value, key, site) if isinstance(value, Record) else site.evaluator.attribute(value, key, site)
        return value

    def split(const: Const) -> Run:
        text = str(const.value)
        try:
            fields = list(Formatter().parse(text))
        except ValueError:
            return (const,)
        parts: list[Value] = []
        at = 0
        for before, name, spec, _ in fields:
            parts += [Const(before, place_within(const, at, at + len(before)))] if before else []
            if name is not None:
                at = max(text.find("{" + name, at), at)
                place = place_within(const, at, at + len(name) + 2)
                value = value_of(name)
                parts += embedded(value, site, place, spec or "") if value else [Const(f"{{{name}}}", place)]
                at += len(name) + 2
        return tuple(parts)

    return _filled(template, split, site)
