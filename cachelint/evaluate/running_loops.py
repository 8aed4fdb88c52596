"""A loop as a send inside it finds it: after any number of passes, with a new element each time."""

from functools import partial, reduce

from cachelint.evaluate.constants import integer
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.loops import MAX_UNROLLED, State, once_each
from cachelint.evaluate.merging import MAX_OPTIONS, Growth, Run, is_same, is_spliced, join, prime
from cachelint.evaluate.objects import Instance, options_of
from cachelint.evaluate.opening import finish_turns
from cachelint.evaluate.origins import origins_of
from cachelint.evaluate.sequences import any_item, items_of, leaves
from cachelint.knowledge.library import marker_fields
from cachelint.model.cadence import Change
from cachelint.model.values import (
    Choice,
    Const,
    Count,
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
from cachelint.project.sources import is_module
from cachelint.syntax.graph import NO_NODE, YIELDED, Op, edit_behind

MAX_CELL = 2000  # characters; a longer text is a prompt of its own
_PLAIN = ("Unknown", "Opaque", "Position", "External", "FilePath")


def running_pass(frame: Frame, loop: int) -> Frame:
    """A pass of a loop that has been running for a while: the frame of a send inside it."""
    if ("running", loop) in frame.children:
        known: Frame = frame.children["running", loop]
        return known
    site = frame.at(loop)

    def start(index: int) -> Value:
        return as_one_list(frame.nodes[index].args[0])

    @once_each
    def as_one_list(before: int) -> Value:
        """Only a list can be widened, so a choice between lists becomes a list of that choice."""
        value = frame.value(before)
        if type(value) is Choice and all(type(one) is Items and one.kind == "list" for one in options_of(value)):
            return reduce(lambda one, other: join([one, other]), options_of(value))
        return value

    def step(state: State) -> State:
        inner = new_pass(state)
        return lambda index: inner.value(back) if (back := frame.nodes[index].args[1]) != NO_NODE else state(index)

    def new_pass(state: State) -> Frame:
        inner = frame.loop_pass(loop, Unknown(), state)
        inner.element = _running_element(site, inner)
        return inner

    def growth(index: int) -> Growth:
        node = frame.nodes[index]
        if node.data == YIELDED:  # no pass can read what the earlier ones yielded
            return Growth(Count.MANY, ())
        changed = frame.at(edit_behind(frame.nodes, node.args[1])) if node.args[1] != NO_NODE else site
        return Growth(Count.MANY, (Origin(Change.STATE, changed.place, node.data, steady, tag=Tag.PASS),))

    growth_of = once_each(growth)
    once = step(start)
    primed = once_each(lambda index: prime(start(index), once(index), growth_of(index)))

    def second(index: int) -> Value:
        """A flag that every pass sets, such as "this is the first turn", is known in the second pass."""
        is_flag = isinstance(getattr(start(index), "value", None), bool) and type(once(index)) is Const
        return once(index) if is_flag else primed(index)

    twice = step(second)

    def is_spent(index: int) -> bool:
        """Whether a flag that decides a marker stays set from the second pass on."""
        is_flag = type(start(index)) is Const and _decides_a_marker(frame, index)
        return is_flag and type(second(index)) is Const and is_same(second(index), twice(index))

    @once_each
    def settled(index: int) -> Value:
        value = primed(index)
        if not isinstance(value, Items):
            return second(index) if is_spent(index) else value
        return finish_turns(site.text, start(index), once(index), value, twice(index), growth_of(index))

    steady = frame.children["running", loop] = new_pass(start if site.node.data[0] else settled)
    return steady


def _decides_a_marker(frame: Frame, flag: int) -> bool:
    tests = [flag]
    for test in tests:
        tests += frame.graph_index.takers(test, Op.NOT)
    guarded = (site for op in (Op.DICT, Op.SET_ITEM) for site in frame.sites(op) if site.node.guard in tests)
    return any(name in site.text for site in guarded for name in marker_fields())


def _running_element(loop: Site, frame: Frame) -> Value:
    """The loop's variable, which differs from one send to the next."""
    if loop.node.args[0] == NO_NODE:
        return Unknown()
    iterable = loop.operand_site(0)

    def element() -> Value:
        items = items_of(loop.operand(0), iterable)
        if loop.node.data[0] or (len(items) < 3 and not any(map(is_spliced, items))):
            return any_item(items)
        first = force(next(leaves(items), Unknown()))
        change = Change.COUNTER if _is_a_count(first) else Change.DATA
        origin = Origin(change, iterable.place, iterable.label, frame, tag=Tag.PASS)
        return _row(items, origin, iterable) or _varying(any_item(items), origin, iterable)

    return Lazy(element)


def _is_a_count(element: Value) -> bool:
    """What a count only filters, or what an unread call makes of one, is data."""
    own = element.origins[:1] if isinstance(element, Unknown) else ()
    return integer(element) is not None or any(one.change == Change.COUNTER and not one.assumption for one in own)


def _row(items: Run, origin: Origin, site: Site) -> Record | None:
    """One of the rows of a table. A column with mostly distinct short texts is data; any other is a fixed choice."""
    rows = [row for row in map(force, items[:MAX_UNROLLED]) if isinstance(row, Record)]
    if len(rows) < min(len(items), MAX_UNROLLED) or len(rows) < 3 or "role" in rows[0].fields:
        return None
    if len(rows) <= MAX_OPTIONS and (rows[0].place is None or is_module(rows[0].place.path)):
        return None

    def column(key: str) -> Value:
        cells = [cell for row in rows if (cell := row.get(key))]
        texts = {str(cell.value) for cell in cells if type(cell) is Const and len(str(cell.value)) < MAX_CELL}
        is_data = 2 * len(texts) > len(rows) and "model" not in key
        return Unknown((origin,), site.label, site.place) if is_data else join(cells)

    return Record({key: Lazy(partial(column, key)) for row in rows for key in row.fields}, rows[0].place)


def _varying(value: Value, origin: Origin, site: Site) -> Value:
    if isinstance(value, Text) and len(whole := list(leaves(value.parts))) == 1 and type(whole[0]) is Const:
        value = whole[0]  # a file's text stands for each of its lines
    if isinstance(value, Items) and value.kind == "tuple":
        return Items(tuple(_varying(force(item), origin, site) for item in value.items), "tuple")
    if isinstance(value, Choice) and all(isinstance(option, Items) for option in value.options):
        return _varying(value.options[-1], origin, site)
    if isinstance(value, Instance) and value.cls and not value.exact:
        return site.evaluator.some_instance(value.cls, site, Unknown((origin,), site.label, site.place))
    if isinstance(value, Choice) and not all(type(option) is Const for option in value.options):
        return value
    if type(value) in (Const, Choice) or (isinstance(value, Unknown) and type(value).__name__ in _PLAIN):
        own = origin._replace(change=Change.COUNTER) if _is_a_count(value) else origin
        return Unknown(lambda: (own, *(o for o in origins_of(value) if o.change is None)), site.label, site.place)
    return value
