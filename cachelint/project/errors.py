"""The error for anything that the user can put right: a setting, an option, a file."""

from collections.abc import Iterable
lazy from difflib import get_close_matches

OUT_OF_MEMORY = "memory ran out; this request was skipped"


class UserError(Exception):
    """Ends the run with exit status 2. The message names the input and the cause."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error when `word` looks like a slip for a known one."""
    by_folded = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_folded, n=1)
    return f" Did you mean '{by_folded[close[0]]}'?" if close else ""
