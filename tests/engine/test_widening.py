"""What a loop makes of a list that one pass can leave in several forms."""

from cachelint.evaluate.merging import Growth, widen
from cachelint.model.values import Choice, Const, Count, Group, Items


def test_a_list_that_grows_in_any_of_three_ways_keeps_its_start_and_gains_a_run():
    start = (Const("rules"),)
    forms = tuple(Items((*start, *map(Const, added))) for added in ("a", "ab", "abc"))
    widened = widen(Items(start), Choice(forms), Growth(Count.MANY, ()))
    assert isinstance(widened, Items)
    first, run = widened.items
    assert (first, type(run), run.count) == (start[0], Group, Count.MANY)
