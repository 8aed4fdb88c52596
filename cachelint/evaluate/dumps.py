"""`json.dumps` and its kin: the text, and whether anything fixes the order of its keys."""

import re

from cachelint.evaluate.constants import truth
from cachelint.evaluate.frames import Site
from cachelint.evaluate.guards import tests_in
from cachelint.evaluate.objects import Arguments, External, Opaque, Rendered
from cachelint.evaluate.origins import ORDERS, origins_of
from cachelint.evaluate.sequences import leaves, map_items, unordered
from cachelint.evaluate.strings import structure_text
from cachelint.knowledge.names import is_named
from cachelint.knowledge.spellings import any_spelling
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Edit, EditKind
from cachelint.model.places import Step
from cachelint.model.values import Choice, Group, Items, Lazy, Origin, Record, Tag, Text, Unknown, Value, force
from cachelint.syntax.graph import NO_NODE, Op

MAX_DEPTH = 6
_QUERY = re.compile(rf"\.{any_spelling('store-reads')}\(")
_ORDERED = re.compile(r"order.by|sort", re.I)
_OF_A_VARIABLE = re.compile(r"dumps\((\w+)[,)]")
_METHOD_CALL = re.compile(r"(?:await )?[\w.]+\.(\w+)\(")


def dumped(name: str, arguments: Arguments, site: Site) -> Value:
    """Without a `name`, the function is one that sorts keys by itself."""
    source = arguments.get(0, "obj") or Unknown()

    def text() -> Value:
        steady = _with_sorted_keys(source, 0, _may_sort_sets(arguments))
        if not name or _sorts_keys(arguments, site) or _is_a_last_resort(site) or _may_be_text(source, site):
            return Text(structure_text(steady, site))
        origin = _key_order(source, site, 0)
        origins = (origin._replace(edit=Edit(EditKind.SORT_KEYS, site.place, name)),) if origin else ()
        return Text((Group(structure_text(steady, site), origins=origins),))

    made = Lazy(text)
    return Rendered(source, made, lambda: origins_of(made), site)


def _is_a_last_resort(dump: Site) -> bool:
    """Code that flattens any message dumps the blocks that are no text, and a system prompt has none."""
    given = _OF_A_VARIABLE.search(dump.text) if dump.node.scope != NO_NODE else None
    if given is None:
        return False
    # Unless its name shows it to be a block, the loop must take the text of this very variable where it has one.
    owner = "" if is_named(given[1], "block") else rf"\b{given[1]}(?:\[|\.get\()"
    return re.search(rf"""{owner}["']text["']""", dump.frame.at(dump.node.scope).text) is not None


def _may_be_text(source: Value, dump: Site) -> bool:
    """Whether it is dumped only if it is no string, and nothing shows that it ever is a mapping."""
    is_open = type(source) in (Unknown, Opaque) and not getattr(source, "shape", "")
    tests = tests_in(dump.frame, dump.node.guard) if is_open and dump.node.op == Op.CALL else ()
    kinds = [test.text.rpartition(", ")[2] for test in tests if test.text.startswith("isinstance(")]
    return "str)" in kinds and "dict" not in "".join(kinds)


def _sorts_keys(arguments: Arguments, site: Site) -> bool:
    option = arguments.get(None, "sort_keys")
    if option is not None:
        return truth(option) is not False
    flags = arguments.get(None, "option")
    return arguments.may_hold_more or "SORT_KEYS" in site.text or "SORT_KEYS" in getattr(flags, "label", "")


def _may_sort_sets(arguments: Arguments) -> bool:
    encoder = arguments.get(None, "default", "cls")
    return encoder is not None and getattr(encoder, "name", "") not in ("list", "tuple", "str", "repr")


def _with_sorted_keys(value: Value, depth: int, sorts_sets: bool) -> Value:
    value = force(value)
    if depth > MAX_DEPTH:
        return value
    if isinstance(value, Record):
        fields = {key: _with_sorted_keys(held, depth + 1, sorts_sets) for key, held in value.fields.items()}
        return Record(fields, value.place, value.places, unordered(value.rest))
    if isinstance(value, Items):
        items = map_items(value.items, lambda item: _with_sorted_keys(item, depth + 1, sorts_sets))
        return Items(items, "list" if sorts_sets else value.kind, value.place)
    return value


def _key_order(value: Value, site: Site, depth: int) -> Origin | None:
    """The cause for the least steady mapping inside a value; None if it holds no mapping."""
    value = force(value)
    fixed = site.origin(Change.KEY_ORDER, Cadence.CONSTANT)
    inner: list[Value] = []
    if isinstance(value, Record):
        groups = [origin for part in value.rest if isinstance(part, Group) for origin in part.origins]
        if order := next((o for o in (*value.origins, *groups) if o.change in ORDERS[:2]), None):
            return _unfixed(site, "its keys are inserted in an order that varies", order)
        if any(origin.tag == Tag.LOOP and _walks_rows(origin.label) for origin in groups):
            return _unfixed(site, "its keys are inserted in the order in which a store returns them")
        inner = [*value.fields.values(), *(part for part in value.rest if isinstance(part, Unknown))][:40]
    elif isinstance(value, Items | Choice):
        inner = list(leaves(value.items))[:20] if isinstance(value, Items) else list(value.options)
    elif isinstance(value, Unknown):
        return _of_unknown(value, site, depth, fixed)
    found = [origin for item in inner if depth < MAX_DEPTH and (origin := _key_order(item, site, depth + 1))]
    return max(found, key=lambda origin: origin.cadence or 0, default=fixed if isinstance(value, Record) else None)


def _of_unknown(value: Unknown, site: Site, depth: int, fixed: Origin) -> Origin | None:
    shape = value.shape if isinstance(value, Opaque) else ""
    if shape == "fixed" or (isinstance(value, External) and value.name.endswith(("schema()", "dump()", "dict()"))):
        return fixed
    is_lost = value.lost and not _is_fetched(value, site)
    if is_lost or (shape != "mapping" and (depth or shape)):
        return fixed if depth == 0 and is_lost else None
    symbols = [origin for origin in value.origins if origin.change is None and origin.moment is not None]
    has_callers = any(site.evaluator.callers.has_callers(origin.moment) for origin in symbols)
    if has_callers or (type(value) is Unknown and not value.origins and shape != "mapping" and value.label == ""):
        return fixed
    return _unfixed(
        site, f"`{value.label}` is a mapping whose key order can differ, since nothing in the project fixes it"
    )


def _walks_rows(iterable: str) -> bool:
    """Whether a loop asks a store for rows in no stated order."""
    return _QUERY.search(iterable) is not None and _ORDERED.search(iterable) is None


def _is_fetched(value: Unknown, site: Site) -> bool:
    """Whether it is the result of a method that the project does not define, as those of a store or a service."""
    call = _METHOD_CALL.match(value.label)
    return call is not None and "schema" not in call[1] and not site.evaluator.methods_named(call[1])


def _unfixed(site: Site, why: str, order: Origin | None = None) -> Origin:
    via = (Step(order.place, "the keys take their order from this"),) if order else ()
    return site.origin(Change.KEY_ORDER, Cadence.PROCESS)._replace(assumption=why, via=via)
