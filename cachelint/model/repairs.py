"""What a check proposes, in terms that the cost model can apply to a Request."""

from enum import Enum, auto
from typing import NamedTuple

from cachelint.model.request import Cause


class Remedy(Enum):
    STEADY = auto()  # `cause` stops changing: sorted, frozen, or no longer applied to history, key or settings
    MOVE = auto()  # the pieces that `cause` changes go behind all reusable text
    MARK = auto()  # valid markers at the end of the reusable text and of a conversation, and nowhere else
    ACCEPT = auto()  # the request is rejected or its markers ignored: worth the caching that they were meant to buy
    GROW = auto()  # the marked prefix is too short: worth what caching it would save if it could be cached
    RETIME = auto()  # every marker takes `ttl`; with None the markers go
    WARM = auto()  # one request goes ahead of a fan-out
    REUSE_STORAGE = auto()  # an explicit cache is made once, used, and kept no longer than it is needed


class Repair(NamedTuple):
    remedy: Remedy
    cause: Cause | None = None
    ttl: str | None = None
