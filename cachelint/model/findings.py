"""What an analysis reports. A cached run loads this module, so it stays light."""

from enum import IntEnum, StrEnum
from typing import NamedTuple

from cachelint.model.places import Place, Problem, Step


class Severity(IntEnum):
    NOTE = 0
    WARNING = 1
    ERROR = 2

    @property
    def label(self) -> str:
        return self.name.lower()


class Resolved(StrEnum):
    FULL = "full"
    PARTIAL = "partial"
    NONE = "none"


class EditKind(StrEnum):
    """The edits that `--fix` can make, each with what its place covers."""

    SORT_KEYS = "sort-keys"  # the dumps call; the argument is its qualified name
    REORDER_KEYS = "reorder-keys"  # the same, where the project has chosen their order
    SORT_STRINGS = "sort-strings"  # strings or paths whose order is taken; the argument is a key to sort by
    SORT_TOOLS = "sort-tools"  # the expression given as the tool list
    ADD_BREAKPOINT = "add-breakpoint"  # the send; the argument is "conversation" or "system"
    SPLIT_BLOCK = "split-block"  # the marked block's dict; `inner` is the changing expression in its text
    SET_TTL = "set-ttl"  # the marker's dict; the argument is the new TTL


class Edit(NamedTuple):
    kind: EditKind
    place: Place
    argument: str = ""
    inner: Place | None = None


class Input(NamedTuple):
    """One figure that a price rests on."""

    name: str
    value: str
    source: str  # read, configured or assumed


class Waste(NamedTuple):
    tokens: int
    model: str
    usd_per_1k_calls: float
    usd_per_month: float | None
    working: str  # the sum, on one line
    inputs: tuple[Input, ...] = ()
    # What repairing every finding of the same request saves. It caps their sum, so a lost token counts once.
    request_usd_per_1k_calls: float = 0.0


class Finding(NamedTuple):
    code: str
    rule: str
    severity: Severity
    message: str
    place: Place
    trace: tuple[Step, ...]
    advice: str
    waste: Waste
    send: Place  # the request that the price belongs to
    assumptions: tuple[str, ...] = ()
    scope: str = ""  # the qualified name of the definition around `place`
    edit: Edit | None = None


class Listing(NamedTuple):
    """A place where a request is sent or a framework's agent is built."""

    place: Place
    api: str
    model: str | None
    resolved: Resolved
    lost: tuple[Step, ...] = ()  # where the trail was lost; each note says what would close it


class Analysis(NamedTuple):
    findings: tuple[Finding, ...]
    requests: tuple[Listing, ...]
    problems: tuple[Problem, ...]
