"""A tool that is offered only once some earlier message holds a certain text."""

from collections.abc import Iterator
from functools import partial

from cachelint.evaluate.guards import tests_in
from cachelint.evaluate.mappings import TEXT_KEYS
from cachelint.evaluate.origins import origins_of
from cachelint.evaluate.thresholds import branch_test
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Step
from cachelint.model.request import Cause
from cachelint.model.values import Choice, Group, Origin

_STEPS = 200


def found_in_the_turns(choice: Choice, history: list[Origin]) -> Iterator[Cause]:
    """The cause, if a choice adds to a list by what the messages say. `history` holds the symbols for them."""
    test = branch_test(choice.key)
    if not history or test is None or choice.place is None or not all(type(side) is Group for side in choice.options):
        return
    for part in tests_in(test.frame, test.index):
        origins = part.evaluator.effort.glance(partial(origins_of, part.frame.lazy(part.index)), _STEPS)
        if any(_is_text_of(origin, whole) for origin in origins or () for whole in history):
            trace = (part.step("the messages are searched here"), Step(choice.place, "it decides this"))
            assumption = "what is searched for turns up partway through a conversation"
            yield Cause(Change.STATE, Cadence.CONVERSATION, choice.place, part.label, trace, assumption, is_midway=True)
            return


def _is_text_of(symbol: Origin, history: Origin) -> bool:
    """Whether it is the text of any message, and not its role or the kind of a block."""
    listed = tuple(key for key in history.path if key != "*")
    keys = [key for key in symbol.path[len(listed) :] if key != "*"]
    is_of_any = symbol.place == history.place and symbol.path[: len(listed) + 1] == (*listed, "*")
    return symbol.change is None and is_of_any and bool(keys) and keys[-1] in TEXT_KEYS
