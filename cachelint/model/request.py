"""One request in provider-neutral form. Python, prompt files and recorded traffic all arrive here."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from cachelint.knowledge.targets import Target
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Edit, Resolved
from cachelint.model.places import Place, Step


class Section(StrEnum):
    TOOLS = "tools"
    SYSTEM = "system"  # also the system and developer messages that open a message list
    MESSAGES = "messages"


class Cause(NamedTuple):
    """Why a piece changes. `place` is the expression to edit."""

    change: Change
    cadence: Cadence
    place: Place
    label: str
    trace: tuple[Step, ...] = ()
    assumption: str | None = None
    edit: Edit | None = None
    grows: bool = False  # the text only gains at its end, so what it held before could be reused
    selects: bool = False  # it only picks one of a few fixed values
    keeps: int | None = None  # of a window: how many messages
    is_midway: bool = False  # it changes once in a conversation, which then goes on


class Marker(NamedTuple):
    """A breakpoint that the request asks for."""

    place: Place
    field: str = "cache_control"  # or cachePoint, prompt_cache_breakpoint
    ttl: str | None = None  # as written; None for the provider's default
    automatic: bool = False  # the top-level option, which lands on the last block
    repeats: bool = False  # stands for one marker on each element of a list with no bound
    certain: bool = True  # False under a guard that is not understood, or where a framework trims the surplus
    trace: tuple[Step, ...] = ()
    spelled_at: Place | None = None  # the dict that holds its type and TTL
    block: Place | None = None  # the dict that it is set on
    ttl_known: bool = True
    conditional: bool = False  # under a test whose outcome is not known
    quota: int = 0  # of one that is not certain: on how many elements a counter or a test of the index puts it
    is_stuck: bool = False  # those are the first elements


class Piece(NamedTuple):
    """A run of the prompt with one cadence. The pieces of one content block or tool share `block`."""

    section: Section
    block: int
    text: str | None  # None when the text, and so its size, is unknown. Tools are compact JSON
    message: int = -1  # the index of its message; -1 outside the message list
    role: str | None = None
    cadence: Cadence = Cadence.CONSTANT
    causes: tuple[Cause, ...] = ()
    marker: Marker | None = None  # a breakpoint right after this piece
    history: bool = False  # stands for the earlier turns of a conversation, however many there are
    newest: bool = False  # in the last message
    media: bool = False  # an image, a document or audio, whose size does not follow from its text
    label: str = ""  # how the source spells a piece of unknown text
    place: Place | None = None

    def with_marker_in_doubt(self) -> Piece:
        return self._replace(marker=self.marker._replace(certain=False, quota=0)) if self.marker else self


class Fault(NamedTuple):
    """A cache option in a form that the provider's own API rejects or ignores."""

    place: Place
    message: str
    advice: str
    rejected: bool = True  # False when it is only ignored, or when the sources disagree
    spelled_at: Place | None = None  # the marker's own dict, if it is written elsewhere


class Storage(NamedTuple):
    """What is known of an explicit cache object, on the request that creates it."""

    ttl_seconds: float | None
    used: bool
    deleted: bool
    single_use: bool


@dataclass(frozen=True, slots=True)
class Request:
    """What one send, reached from one chain of callers and down one set of branches, puts on the wire."""

    place: Place
    api: str  # anthropic.messages, openai.chat, openai.responses, bedrock.converse, gemini.generate, ...
    target: Target
    pieces: tuple[Piece, ...]
    model_id: str | None = None  # as the code spells it
    is_model_a_default: bool = False  # through a gateway, so that a setting can pick any other provider
    has_other_providers: bool = False  # the same send can go to one that needs no markers
    function: str = ""  # the qualified name of the enclosing function
    sent: bool = True  # False where a prompt is built but its send was not reached: markers are unknown
    resolved: Resolved = Resolved.FULL
    lost: tuple[Step, ...] = ()  # where the trail was lost
    route: tuple[Step, ...] = ()  # the calls that lead to the send, outermost first
    explicit_mode: bool = False  # only markers are written, on a provider that otherwise places one itself
    retention: str | None = None  # a lifetime chosen for the whole request, as written
    retention_place: Place | None = None
    markers_unknown: bool = False  # an unresolved step may add markers
    may_have_more: bool = False  # part of the structure is unknown, such as a `**` mapping that may hold tools
    how_to_mark: str = ""  # where a framework has its own switch for caching
    messages_place: Place | None = None  # where the body is given its messages
    tools_place: Place | None = None  # the expression that the send is given as its tools
    is_spelled_out: bool = False  # the send names the messages and has no unknown `**`, so a fix can add a keyword
    batch: bool = False
    repeats: bool = False  # the send is seen to be in a loop, a batch or a conversation
    sums_up: bool = False  # a compaction sends its turns, once
    left_out: int | None = None  # a piece ahead of every marked turn that the next request's history will lack
    is_sent_again: bool = False  # a second request carries the same new text up to the last marker
    gap_seconds: float | None = None  # the least time between calls, where the code shows it
    gap_place: Place | None = None
    fan_out: Step | None = None  # where many copies start at once with none going first
    cache_key: tuple[Cause, ...] = ()  # what changes a field that partitions the cache
    cache_key_place: Place | None = None
    settings: tuple[Cause, ...] = ()  # what changes the model, or another setting that is part of the cache key
    dropped: tuple[Step, ...] = ()  # a marker that the project sets, then the place that loses it
    faults: tuple[Fault, ...] = ()
    one_offs: tuple[Place, ...] = ()  # cuts and edits of the history that no turn repeats
    storage: Storage | None = None
    assumptions: tuple[str, ...] = ()  # what the way to the send rests on

    @property
    def markers(self) -> list[Marker]:
        return [piece.marker for piece in self.pieces if piece.marker]

    @property
    def certain_markers(self) -> list[Marker]:
        return [marker for marker in self.markers if marker.certain]

    @property
    def most_markers(self) -> int:
        """How many markers the request is sure to reach. Those that a quota may account for are part of it."""
        counted = {piece.marker.place: piece.section for piece in self.pieces if piece.marker and piece.marker.quota}
        certain: Counter[Section | None] = Counter()
        quotas: Counter[Section | None] = Counter()
        for piece in self.pieces:
            if marker := piece.marker:
                section = None if marker.automatic else counted.get(marker.place, piece.section)
                certain[section] += marker.certain
                quotas[section] = max(quotas[section], marker.quota)
        return (certain | quotas).total()

    @property
    def first_turn(self) -> int | None:
        """The index of the first piece that stands for earlier turns."""
        return next((at for at, piece in enumerate(self.pieces) if piece.history), None)

    @property
    def first_breaker(self) -> int:
        """The index of the first piece that is new on each call, or the number of pieces."""
        return next((at for at, piece in enumerate(self.pieces) if piece.cadence == Cadence.CALL), len(self.pieces))

    @property
    def spoils_its_turns(self) -> bool:
        """Whether a piece ahead of the conversation is new on each call. A marker alone would then only add writes."""
        return self.first_turn is not None and self.first_breaker < self.first_turn

    @property
    def stored_otherwise(self) -> Cause | None:
        """The history differs from what was last written to the cache, as it would after an edit on every turn."""
        piece = None if self.left_out is None else self.pieces[self.left_out]
        return piece and Cause(Change.REWRITE, Cadence.CALL, piece.place or self.place, piece.label)

    @property
    def has_tools(self) -> bool:
        return any(piece.section == Section.TOOLS for piece in self.pieces)

    @property
    def is_conversation(self) -> bool:
        return self.first_turn is not None
