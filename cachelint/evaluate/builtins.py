"""What Python's built-in functions return."""

from collections.abc import Callable

from cachelint.evaluate.constants import integer, literal, number, truth
from cachelint.evaluate.files import path_text
from cachelint.evaluate.frames import Site
from cachelint.evaluate.kinds import is_instance
from cachelint.evaluate.merging import is_spliced, join
from cachelint.evaluate.objects import (
    MISSING,
    Arguments,
    External,
    Opaque,
    Super,
    Test,
    options_of,
)
from cachelint.evaluate.operators import boolean
from cachelint.evaluate.origins import copy_origins, derived, origins_of, without_order
from cachelint.evaluate.ranking import by_rank
from cachelint.evaluate.sequences import (
    any_item,
    items_of,
    leaves,
    length,
    map_items,
    numbered,
    reverse,
    set_of,
    sliced,
    unordered,
)
from cachelint.evaluate.strings import embedded, text_from, text_of
from cachelint.evaluate.window_sizes import distance_from_end
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Const, Count, Group, Items, Lazy, Tag, Unknown, Value, force
from cachelint.syntax.graph import NO_NODE, Op

Builtin = Callable[[Value, Arguments, Site], Value]
MAX_RANGE = 8


def argument_site(site: Site, position: int = 0) -> Site:
    """Where an argument is written, which is the place to edit if its order is at fault."""
    return site.operand_site(position + 1) if len(site.node.args) > position + 1 else site


def _list(first: Value, _: Arguments, site: Site) -> Value:
    def noted(item: Value) -> Value:
        if type(item) is Group and (copied := copy_origins(item, site)):
            return Group(item.items, item.count, item.origins + copied, item.step, item.limit)
        return item

    return Items(tuple(map(noted, items_of(first, argument_site(site)))), "list", site.place)


def _sorted(first: Value, arguments: Arguments, site: Site) -> Value:
    items = unordered(items_of(first, site))
    if "random" in site.text and (key := arguments.get(None, "key")):
        drawn = origins_of(site.evaluator.call(key, Arguments([Unknown()]), site))
        items = (Group(items, origins=tuple(o._replace(tag=Tag.SHUFFLE) for o in drawn if o.change == Change.RANDOM)),)
    return Items(by_rank(items, arguments, site), "list", site.place)


def _enumerate(first: Value, arguments: Arguments, site: Site) -> Value:
    start = integer(arguments.get(1, "start") or Const(0))
    return Items(numbered(items_of(first, argument_site(site)), start, site))


def _zip(first: Value, arguments: Arguments, site: Site) -> Value:
    runs = [items_of(one, argument_site(site, at)) for at, one in enumerate(arguments.positional)]
    if not any(is_spliced(item) for run in runs for item in run):
        return Items(tuple(Items(row, "tuple") for row in zip(*runs, strict=False)))
    fixed = [len(run) for run in runs if not any(map(is_spliced, run))]
    leading = sliced(runs[0], None, Const(min(fixed)), site, NO_NODE) if fixed else runs[0]
    return Items(map_items(leading, lambda item: Items((item, *map(any_item, runs[1:])), "tuple")))


def _map(function: Value, arguments: Arguments, site: Site) -> Value:
    items = items_of(arguments.get(1) or Unknown(), argument_site(site, 1))
    return Items(map_items(items, lambda item: site.evaluator.call(function, Arguments([item]), site, item)))


def _range(first: Value, arguments: Arguments, site: Site) -> Value:
    bounds = [integer(force(bound)) for bound in arguments.positional]
    known = [bound for bound in bounds if bound is not None]
    if len(known) == len(bounds) <= 3 and 0 not in known[2:] and len(span := range(*known)) <= MAX_RANGE:
        return Items(tuple(map(Const, span)))
    position = Unknown((site.origin(Change.COUNTER, tag=Tag.POSITION),), site.label, site.place)
    if 1 <= len(bounds) <= 2 and (distance_from_end(argument_site(site, len(bounds) - 1)) or 0) > 1:
        return Items((Group((position,), Count.MANY, (site.origin(None, tag=Tag.OLD),)),))
    covers_a_list = len(bounds) == 1 and site.text.startswith("range(len(") and site.text.endswith("))")
    return Items((Group((position,), Count.MANY if covers_a_list else Count.FEW),))


def _is_instance(first: Value, arguments: Arguments, site: Site) -> Value:
    wanted = arguments.get(1) or Unknown()
    outcomes = {is_instance(option, wanted) for option in options_of(first)}
    return boolean(outcome) if len(outcomes) == 1 and (outcome := outcomes.pop()) is not None else Test()


def _get_attribute(first: Value, arguments: Arguments, site: Site) -> Value:
    name, default = literal(arguments.get(1)), arguments.get(2)
    if name is None:
        return derived(site, first, lost=True)
    found = site.evaluator.attribute(first, name, site)
    if default is not None and (found is MISSING or type(found) is Unknown):
        return default if found is MISSING else Opaque(lambda: origins_of(found), site, default)
    return found


def _next(first: Value, arguments: Arguments, site: Site) -> Value:
    if isinstance(first, External) and first.name in ("itertools.count()", "itertools.cycle()"):
        return Unknown((site.origin(Change.COUNTER),), site.label, site.place)
    items = items_of(first, site)
    if items and not is_spliced(items[0]):
        return force(items[0])
    return join([*list(leaves(items))[:3], *filter(None, [arguments.get(1)])])


def _length(first: Value, _: Arguments, site: Site) -> Value:
    measured = argument_site(site).node
    if measured.op == Op.CARRIED and measured.args[2] != NO_NODE and site.frame.owner(measured.scope).repeats:
        return Unknown((site.origin(None, tag=Tag.POSITION),), site.label, site.place)
    return length(first, site)


def _number(first: Value, _: Arguments, site: Site) -> Value:
    if (known := number(first)) is not None and type(first) is Const:
        return Const(int(known) if known == int(known) else known, site.place)
    return Opaque(lambda: origins_of(first), site, first)


def _extreme(choose: Callable[[list[float]], float]) -> Builtin:
    def call(first: Value, arguments: Arguments, site: Site) -> Value:
        def usually() -> Value:
            numbers = [found for given in arguments.positional if (found := number(given)) is not None]
            return Const(choose(numbers)) if len(numbers) == len(arguments.positional) else Unknown()

        return Opaque(lambda: without_order(origins_of(*arguments.positional)), site, Lazy(usually))

    return call


def _summary(first: Value, _: Arguments, site: Site) -> Value:
    return Test(lambda: without_order(origins_of(first)), site.label, site.place)


def _per_process(first: Value, _: Arguments, site: Site) -> Value:
    """`hash` of a string is salted in each process, and `id` is an address."""
    own = () if integer(first) is not None else (site.origin(Change.RANDOM, Cadence.PROCESS),)
    return Unknown(lambda: own + origins_of(first), site.label, site.place)


def _format(first: Value, arguments: Arguments, site: Site) -> Value:
    return text_from(embedded(first, site, None, literal(arguments.get(1)) or ""), site)


def _type(first: Value, arguments: Arguments, _: Site) -> Value:
    """With three arguments it makes a subclass, which is taken for its first base."""
    bases = arguments.get(1)
    return (
        force(bases.items[0]) if isinstance(bases, Items) and bases.items else getattr(first, "cls", None) or Unknown()
    )


def _bool(first: Value, _: Arguments, site: Site) -> Value:
    return first if (outcome := truth(first)) is None else boolean(outcome)


BUILTINS: dict[str, Builtin] = {
    "str": lambda first, _, site: text_of(path_text(first), argument_site(site)),
    "repr": lambda first, _, site: text_of(first, argument_site(site)),
    "format": _format,
    "list": _list,
    "tuple": _list,
    "sorted": _sorted,
    "set": lambda first, _, site: set_of(items_of(first, site), site),
    "frozenset": lambda first, _, site: set_of(items_of(first, site), site),
    "reversed": lambda first, _, site: Items(reverse(items_of(first, site))),
    "enumerate": _enumerate,
    "zip": _zip,
    "map": _map,
    "filter": lambda _, arguments, site: Items(items_of(arguments.get(1) or Unknown(), argument_site(site, 1))),
    "range": _range,
    "len": _length,
    "isinstance": _is_instance,
    "hasattr": lambda *_: Test(),
    "callable": lambda *_: Test(),
    "getattr": _get_attribute,
    "next": _next,
    "int": _number,
    "float": _number,
    "round": _number,
    "bool": _bool,
    "min": _extreme(min),
    "max": _extreme(max),
    "sum": _summary,
    "any": _summary,
    "all": _summary,
    "hash": _per_process,
    "id": _per_process,
    "type": _type,
}
_EMPTY: dict[str, Value] = {"list": Items(()), "tuple": Items((), "tuple"), "str": Const(""), "int": Const(0)}


def call_builtin(name: str, arguments: Arguments, site: Site) -> Value | None:
    if name == "super":
        return _super(site)
    if name not in BUILTINS:
        return None
    first = arguments.get(0)
    if first is None:
        return Items((), "set", site.place) if name.endswith("set") else _EMPTY.get(name)
    return BUILTINS[name](first, arguments, site)


def _super(site: Site) -> Value:
    frame = site.frame
    owner = frame.function.owner if frame.function else None
    if owner is None or not frame.graph.parameters:
        return Unknown(lost=True)
    return Super(frame.value(site.node.data[3].get("self", frame.graph.parameters[0][1])), owner)
