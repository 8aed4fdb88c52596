"""Tells in a layout the earlier turns from the newest message, and what each of them is made from."""

from collections.abc import Iterable

from cachelint.evaluate.sequences import LENGTH
from cachelint.knowledge.names import ends_with, mentions, opens_with
from cachelint.knowledge.sdks import body_keys
from cachelint.model.cadence import Change
from cachelint.model.places import Place
from cachelint.model.request import Section
from cachelint.model.values import Choice, Origin, Tag
from cachelint.requests.layout import Draft
from cachelint.requests.timing import Timing
from cachelint.requests.tool_loops import home_of_the_turns, tool_loops

_LAST_MESSAGE = "-1"
A_LOOK = 150  # steps


def _same_symbol(one: Origin, other: Origin) -> bool:
    return one.place == other.place and one.path[: len(other.path)] == other.path


def _is_named_as_said(symbol: Origin) -> bool:
    return mentions(" ".join((symbol.label, *symbol.path)), "messages", "question")


def _follows_the_turns(part: Origin, history: Origin) -> bool:
    """Whether a part of the symbol that is the history is its length or its last message."""
    if history.assumption and not _is_named_as_said(history):
        return False  # an unread call made the history of this, among other things
    if part.path == (*history.path[:-1], LENGTH):
        return part.tag == Tag.NONE and not part.assumption
    way = part.path[: part.path.index(_LAST_MESSAGE)] if _LAST_MESSAGE in part.path else None
    return way is not None and set(way) <= {*history.path, "*"}


class Turns:
    def __init__(self, drafts: list[Draft], timing: Timing) -> None:
        self.drafts = drafts
        self.timing = timing
        self._transcripts: dict[Place, bool] = {}  # by the place of each window
        for draft in drafts:
            if draft.section == Section.MESSAGES and draft.value and draft.message < drafts[-1].message:
                draft.history = draft.history or any(
                    map(timing.is_from_earlier_turn, timing.traced(draft.value, A_LOOK))
                )
        turns = [at for at, draft in enumerate(drafts) if draft.history]
        self.first_turn = turns[0] if turns else None
        growth = [origin for at in turns for within in drafts[at].runs for origin in within.origins]
        self._history = {origin.place for origin in growth}
        self._variables = {origin.label for origin in growth if origin.change == Change.STATE}  # that hold it
        listed = [origin for at in turns if (value := drafts[at].value) for origin in timing.traced(value, A_LOOK)]
        self.whole = [origin for origin in listed if not origin.change]  # the symbols that are the history
        self.stores = {origin.place for origin in listed if origin.change == Change.STATE}  # that it is loaded from
        timing.inner_loops = tool_loops(drafts[turns[0] :], timing) if turns else set()
        timing.home_of_the_turns = home_of_the_turns([drafts[at] for at in turns], timing)
        spoken = [draft for draft in drafts if draft.section == Section.MESSAGES and not draft.history]
        is_after_history = bool(spoken) and (not turns or spoken[-1].message > drafts[turns[0]].message)
        self.newest = spoken[-1].message if is_after_history else None
        last = (draft for draft in spoken if draft.message == self.newest)
        asked = [draft.value for draft in last if draft.value and draft.role not in body_keys("system-roles")]
        self.last_asked = asked[-1] if asked else None
        self._said = [origin for value in asked for origin in timing.traced(value, 4 * A_LOOK)]
        self._question = [origin for origin in self._said if origin.change is None and origin.moment]
        self._asked_paths: dict[Place, set[tuple[str, ...]]] = {}
        for origin in self._question:
            if origin.tag != Tag.RETRIEVED:
                self._asked_paths.setdefault(origin.place, set()).add(origin.path)
        self._is_one_question = len({(asked.place, asked.path) for asked in self._question}) == 1

    def is_own(self, origin: Origin) -> bool:
        """Whether an origin is the growth of the history itself."""
        return origin.place in self._history

    def is_a_new_turn(self, origin: Origin) -> bool:
        is_of_the_list = self.is_own(origin) or origin.label in self._variables or mentions(origin.label, "messages")
        return origin.change == Change.STATE and is_of_the_list

    def decide_any(self, choices: Iterable[Choice]) -> bool:
        """Whether the growth of the history decides one of the choices."""
        return bool(self._history) and any(self.is_own(origin) for choice in choices for origin in choice.origins)

    def is_a_question(self, symbol: Origin) -> bool:
        return symbol.change is None and any(_same_symbol(symbol, asked) for asked in self._question)

    def is_spoken(self, origin: Origin) -> bool:
        """Request data may be a user's id. It is new on each call only if it is what the user said."""
        return any(_same_symbol(origin, asked) for asked in self._said)

    def is_asked_from_outside(self, row: Origin) -> bool:
        """Whether the newest message holds an input that does not come with the rows of a loop."""
        inputs = (one for one in self._said if one.change in (None, Change.DATA) and one.moment and not one.assumption)
        return any(one.moment is not row.moment and one.tag != Tag.REPLY for one in inputs)

    def as_data(self, origin: Origin, is_newest: bool) -> tuple[Change | None, str | None]:
        """A symbol is request data if the newest message or the history shows it to be."""
        if origin.tag == Tag.REPLY:
            return (Change.STATE if self.first_turn is not None else Change.DATA), None
        if origin.moment is None or origin.tag in (Tag.PASS, Tag.POSITION) or opens_with(origin.label, "limit"):
            return None, None
        if self.first_turn is not None and self.timing.is_given_to_a_tool(origin):
            return Change.STATE, None
        is_searched = origin.tag == Tag.RETRIEVED
        asked = self._asked_paths.get(origin.place, ())
        is_asked = any(origin.path[: len(path)] == path or (is_searched and not origin.path) for path in asked)
        # All of a request may be made from one list of messages, of which only the last is new.
        is_any_message = mentions(origin.label, "messages") and _LAST_MESSAGE not in origin.path
        may_be_new = self._is_one_question and not is_any_message and not ends_with(origin.label, "fixed-table")
        if is_asked and (is_searched or (may_be_new and not is_newest)):
            return Change.DATA, f"`{origin.label}` differs from call to call, since the newest message is made from it"
        if is_searched and not is_newest and _is_named_as_said(origin):
            return Change.DATA, f"`{origin.label}`, which the search is made with, differs from call to call"
        for whole in self.whole:
            if origin.place == whole.place and (is_searched or _follows_the_turns(origin, whole)):
                return Change.DATA, f"`{origin.label}` is the conversation, and so differs from call to call"
        return None, None

    def is_said(self, window: Origin) -> bool:
        """Whether a window is on a transcript: a text that holds what the model answered to this very send."""
        if window.place not in self._transcripts:
            self._transcripts[window.place] = self.timing.is_sent and self._holds_a_reply(window)
        return self._transcripts[window.place]

    def _holds_a_reply(self, window: Origin) -> bool:
        calls = {step.place for step in self.timing.route} | ({self.timing.send.place} if self.timing.send else set())
        inside = (draft.value for draft in self.drafts if draft.value and window in draft.within.origins)
        origins = (origin for value in inside for origin in self.timing.traced(value, A_LOOK))
        return any(origin.tag == Tag.REPLY and origin.place in calls for origin in origins)
