"""How often a value changes, and why."""

from enum import IntEnum, StrEnum


class Cadence(IntEnum):
    """Ordered so that `max` gives the fastest known change, and unknown beats only constant."""

    CONSTANT = 0
    UNKNOWN = 1
    SLOW = 2
    PROCESS = 3
    CONVERSATION = 4
    CALL = 5

    @property
    def changes(self) -> bool:
        return self > Cadence.UNKNOWN


class Change(StrEnum):
    """The kinds of cause that make one request differ from the next."""

    CLOCK = "clock"
    RANDOM = "random"  # also uuids, shuffles and process ids
    COUNTER = "counter"
    DATA = "data"  # comes with the request: the question, retrieved text, a row, the user
    STATE = "state"  # the program or a server rewrites it between turns
    REREAD = "reread"  # a file that is read on each turn and that the program never writes
    SET_ORDER = "set-order"
    COMPLETION_ORDER = "completion-order"
    LISTING_ORDER = "listing-order"
    KEY_ORDER = "key-order"  # a mapping dumped unsorted; the cadence is constant when the repo fixes the order
    WINDOW = "window"  # earlier messages are dropped
    REWRITE = "rewrite"  # earlier messages are edited


HISTORY_EDITS = (Change.WINDOW, Change.REWRITE)
