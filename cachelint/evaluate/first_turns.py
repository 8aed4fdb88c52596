"""The messages at the start of a conversation, which stay as they are while it grows."""

from itertools import takewhile

from cachelint.evaluate.constants import literal
from cachelint.evaluate.merging import Run, fork_of, is_spliced
from cachelint.evaluate.objects import options_of
from cachelint.evaluate.origins import capped, has_state, rewritten
from cachelint.model.cadence import Cadence
from cachelint.model.values import Choice, Group, Record, Tag, Value


def as_first_said(message: Value, turns: Run) -> Value:
    """An element that is read from the front of `turns`. No later reply comes to stand there."""
    if not (any("role" in getattr(one, "fields", ()) for one in options_of(message)) and _starts_with_growth(turns)):
        return message
    return _steadied(message)


def _steadied(message: Value) -> Value:
    if isinstance(message, Choice):
        return Choice(tuple(map(_steadied, message.options)), *fork_of(message))
    if isinstance(message, Record) and literal(message.get("role")) in ("user", "assistant"):
        return capped(message, Cadence.CONVERSATION)
    return rewritten(message, lambda origin: None if origin.tag == Tag.REPLY else origin)


def _starts_with_growth(items: Run) -> bool:
    return any(
        has_state(run.origins) or _starts_with_growth(run.items)
        for item in takewhile(is_spliced, items)
        for run in options_of(item)
        if isinstance(run, Group)
    )
