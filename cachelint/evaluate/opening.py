"""A conversation whose first turn carries a marker, and whose later turns do not."""

from cachelint.evaluate.constants import has_marker
from cachelint.evaluate.merging import Growth, finish, is_spliced
from cachelint.knowledge.library import marker_fields
from cachelint.model.values import Count, Group, Items, Value


def finish_turns(source: str, start: Value, once: Value, primed: Value, twice: Value, growth: Growth) -> Value:
    """Like `finish`, but a first turn that differs in this way does not stand for the others.

    `source` is the code of a turn. Looking for markers is costly, so it is done only where that spells one.
    """
    is_worth_a_look = any(name in source for name in marker_fields())
    if is_worth_a_look and isinstance(start, Items) and isinstance(once, Items) and isinstance(twice, Items):
        first = once.items[len(start.items) :]
        later = twice.items[-len(first) :]
        if not any(map(is_spliced, first + later)) and any(map(has_marker, first)) and not any(map(has_marker, later)):
            turns = (*growth.group(later), Group(later, Count.ONCE, growth.origins))
            return Items((*once.items, *turns), once.kind, once.place)
    return finish(start, once, primed, twice, growth)
