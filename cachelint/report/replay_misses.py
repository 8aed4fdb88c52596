"""Words for a miss, and excerpts that are safe to print."""

import re

from cachelint.engine.replay import Call, Miss, Reason
from cachelint.engine.replay_difference import Difference, Excerpt
from cachelint.report.credentials import masked
from cachelint.report.safety import clean

_SHOWN_BEFORE = 32
_SHOWN_AFTER = 28
# Prompts quote credentials in prose and in logs, where they have neither a vendor's prefix nor quotes.
_LIKELY_SECRET = re.compile(
    r"(?i:key|secret|token|passw(?:or)?d|authorization)[\\\"']{0,2}(?: is| ?[:=]) ?[\\\"']{0,2}(?:Basic |Bearer )?"
    r"([^\s\"']{6,})"
    r"|(?<![\w+/=-])(?=[\w+/=-]*[a-z])(?=[\w+/=-]*[A-Z])(?=[\w+/=-]*\d)([\w+/=-]{24,})",
    re.ASCII,
)
_KINDS = {
    "timestamp": "a timestamp changed",
    "date": "a date changed",
    "uuid": "a uuid changed",
    "id": "an id changed",
    "number": "a number changed",
    "order": "the order changed",
    "key order": "the order of JSON keys changed",
    "whitespace": "whitespace changed",
    "role": "the role changed",
    "added": "something was added",
    "removed": "something was removed",
    "media": "an image or a document changed",
    "text": "the text changed",
    "model": "the model changed",
    "setting": "a setting that keys the cache changed",
}
_REASONS = {
    Reason.EXPIRED: "the entry expired before the next call",
    Reason.CONCURRENT: "the call started before the entry was written",
    Reason.NO_MARKER: "no marker turns caching on",
    Reason.MARKER_MISPLACED: "no breakpoint is at, or within reach of, the end of the repeated text",
    Reason.MARKER_IGNORED: "markers were sent, but nothing was cached",
    Reason.CACHE_REMADE: "an explicit cache was made again while the same one was still stored",
    Reason.PROVIDER: "the prefix matched, yet the provider did not read it: expiry, eviction or routing",
}


def explained(call: Call, miss: Miss) -> str:
    found = miss.difference
    if miss.reason is Reason.TOO_SHORT:
        least = max(call.target.model.minimum, call.target.provider.step)
        return f"the repeated text is too short for a hit ({least:,} tokens on {clean(call.target.model.id)})"
    if found is None:
        return _REASONS[miss.reason]
    return _KINDS[found.kind] + ("" if found.kind == "model" else f" in {clean(found.piece)}")


def shown(difference: Difference) -> tuple[Excerpt, Excerpt]:
    return _cut(difference.before), _cut(difference.after)


def _cut(excerpt: Excerpt) -> Excerpt:
    text = clean(_LIKELY_SECRET.sub(masked, excerpt.text))
    start, end = max(0, excerpt.at - _SHOWN_BEFORE), excerpt.at + _SHOWN_AFTER
    lead = "..." if start else ""
    return Excerpt(lead + text[start:end] + ("..." if end < len(text) else ""), len(lead) + excerpt.at - start)
