"""What a source of change gives: a clock, a random draw that no seed steadies, a listing."""

import re

from cachelint.evaluate.clocks import formatted
from cachelint.evaluate.constants import integer, is_none, usual_text
from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import (
    Arguments,
    External,
    FilePath,
    Opaque,
)
from cachelint.evaluate.operators import BUCKET, is_a_few
from cachelint.evaluate.origins import derived, origins_of
from cachelint.evaluate.sequences import items_of, leaves
from cachelint.knowledge.library import Entry
from cachelint.knowledge.spellings import spellings
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Count, Group, Items, Origin, Tag, Unknown, Value, force
from cachelint.syntax.graph import NO_NODE, Op

_NO_ID = re.compile(r"""not \w+(?:\.get\(["']|\[["']|\.)\w*id(?:["'][)\]])?""")
_SEEDED = re.compile(r"\bseed\(\s*[^\s)]")


def source_origin(source: Entry, site: Site) -> Origin:
    cadence = Cadence[source["cadence"].upper()] if "cadence" in source else None
    tag = Tag.USER if source.get("per-user") else Tag.NONE
    return site.origin(Change(source["change"]), cadence, tag)._replace(assumption=source.get("assumption"))


def from_source(source: Entry, callee: Value, arguments: Arguments, site: Site) -> Value:
    origin = source_origin(source, site)
    first, name = arguments.get(0), getattr(callee, "name", "")
    if "unless-given" in source and (given := arguments.get(source["unless-given"])):
        value: Value = derived(site, given)
    elif arguments.named.keys() & spellings("seed-keywords") or (source.get("seedable") and is_seeded(callee, site)):
        return derived(site, *arguments.values(), *filter(None, [_seed_of(callee)]))
    elif origin.change == Change.RANDOM and _fills_a_missing_id(site):
        return Unknown(label=site.label, place=site.place)
    elif origin.change == Change.COMPLETION_ORDER and first:
        return Items((Group(items_of(first, site), Count.ONCE, (origin._replace(cadence=None),)),))
    elif origin.change == Change.LISTING_ORDER:
        return Items((Group((FilePath(Unknown(), (), site),), Count.MANY, (origin,)),))
    elif name.endswith((".permutation", ".sample", ".choices")) and not isinstance(first, Items):
        return Items((Group((Unknown(label=site.label, place=site.place),), Count.FEW, (origin,)),))
    elif origin.change == Change.RANDOM and isinstance(first, Items):
        is_whole = name.endswith(".sample") and integer(arguments.get(1, "k")) == len(first.items)
        return _drawn(first, origin._replace(tag=Tag.SHUFFLE) if is_whole else origin, name, site)
    else:
        is_few = name.endswith((".randrange", ".randint")) and is_a_few(arguments.get(1) or first)
        value = Opaque((origin,), site, first if origin.change == Change.RANDOM else None, BUCKET if is_few else "")
    return formatted(value, usual_text(first)) if "format" in source else value


def _fills_a_missing_id(call: Site) -> bool:
    """A loop that repairs the odd element without an id leaves the usual ones as they are."""
    guard = call.node.guard if call.node.op == Op.CALL and call.frame.parent else NO_NODE
    if guard == NO_NODE:
        return False
    test = call.frame.at(guard)
    return _NO_ID.fullmatch((test.operand_site(1) if test.node.op == Op.AND else test).text) is not None


def _drawn(pool: Items, origin: Origin, name: str, site: Site) -> Value:
    if name.endswith("choice") and not any(isinstance(item, Group) for item in pool.items):
        origin = origin._replace(assumption="a choice expires from the cache before it is drawn again")
    if name.endswith("choice"):
        return Unknown((origin,), site.label, site.place)
    return Items((Group(tuple(leaves(pool.items)), Count.ONCE, (origin,)),))


def is_seeded(callee: Value, site: Site) -> bool:
    """A generator that is seeded where it is used gives the same values each time."""
    generator = callee.parent if isinstance(callee, External) else None
    if generator and generator.arguments and generator.site:
        return _is_steady(_seed_of(callee)) and generator.site.frame.site == site.frame.site
    is_once = site.frame.function is None and site.frame.parent is None
    return _SEEDED.search(site.frame.code.lines.text if is_once else site.frame.code.snippet.text) is not None


def _seed_of(draw: Value) -> Value | None:
    generator = draw.parent if isinstance(draw, External) else None
    return generator.arguments.get(0, "seed", "x") if generator and generator.arguments else None


def _is_steady(seed: Value | None) -> bool:
    """The day, or a parameter that nothing shows to vary, gives the same draws for many calls."""
    default = getattr(seed, "default", None)
    if seed is None or is_none(seed) or (default is not None and is_none(force(default))):
        return False
    return all(one.cadence == Cadence.SLOW or not (one.change or one.tag) for one in origins_of(seed))
