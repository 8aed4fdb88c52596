"""The life of an explicit Gemini cache: how long it is kept, and whether it is used and deleted."""

import re
from itertools import islice

from cachelint.evaluate.constants import number, usual
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.mappings import as_mapping
from cachelint.evaluate.writers import CONSTRUCTORS
from cachelint.knowledge.sdks import body_keys
from cachelint.knowledge.spellings import spellings
from cachelint.model.request import Fault, Storage
from cachelint.model.values import Const
from cachelint.requests.assembly import Submission
from cachelint.requests.lifetimes import is_used_once
from cachelint.requests.schedules import calls_in
from cachelint.requests.timing import Timing
from cachelint.syntax.graph import NO_NODE, Op

_DEFAULT_SECONDS = 3600.0
_SENDS = spellings("stored-cache-users")
_TARGET = re.compile(r"\b(\w+) = (?:await )?$")
_KEEPS = re.compile(r"self\.[\w\[\]]+ = |\bif\b[^\n]*self\.")
_HANDS_BACK = re.compile(r"\b(?:return|yield) ")
_KEPT = r"\b(?:return|yield)\b[^\n]*\b{0}\b(?!=)|(?:\.\w+|\]) = {0}\b|global {0}\b"


def with_storage(submission: Submission, site: Site) -> Submission:
    config = as_mapping(submission.body.get("config") or Const(None))
    ttl, index = config.get("ttl"), site.evaluator.index
    written = next(iter(usual(ttl)), None)
    faults = []
    if written is not None and not (isinstance(written, str) and written.endswith("s")):
        advice = 'Write the seconds with an "s", such as `ttl="1800s"`.'
        faults = [Fault(config.places.get("ttl") or site.place, "`ttl` is not a string of seconds", advice)]
    digits = str(written).removesuffix("s")
    seconds = float(digits) if digits.replace(".", "", 1).isdecimal() else None
    if "expire_time" in config.fields and len(spans := calls_in(site.frame, ("timedelta",))) == 1:
        seconds = number(site.frame.value(spans[0].index))
    is_named = any(map(index.files_with, body_keys("stored-cache"))) or _escapes(site)
    storage = Storage(
        ttl_seconds=_DEFAULT_SECONDS if ttl is None and "expire_time" not in config.fields else seconds,
        used=is_named and not _is_never_read(site),
        deleted=any(map(index.files_with, spellings("stored-cache-deletes"))),
        single_use=_serves_one_request(site),
    )
    return submission._replace(storage=storage, faults=tuple(faults))


def _is_never_read(site: Site) -> bool:
    """Whether the name that holds the cache occurs nowhere else in the project."""
    target = _TARGET.search(site.frame.code.snippet.text, 0, site.node.start)
    if target is None or any(map(site.evaluator.index.files_with, spellings("stored-cache-listings"))):
        return False
    uses = site.evaluator.index.search(target[1], re.compile(rf"\b{target[1]}\b"))
    return len(list(islice(uses, 2))) == 1


def _is_a_script_with_one_send(site: Site) -> bool:
    code = site.frame.code.outline.code
    lines = [line for line in code.split("\n") if _SENDS[0] in line]
    is_alone = len(site.evaluator.index.files_with(_SENDS[0])) == 1
    return is_alone and len(lines) == 1 and not lines[0][0].isspace() and " for " not in code


def _escapes(site: Site) -> bool:
    """Whether the cache, or its name, outlives the function that makes it."""
    text = site.frame.code.snippet.text
    target = re.search(r"([\w.\]]+) = (?:await )?$", text[: site.node.start])
    if target is None or not target[1].isidentifier():
        return target is not None or text[: site.node.start].rstrip().endswith(("return", "return await"))
    pattern = _KEPT.format(target[1])
    lines = re.findall(pattern, text[site.node.end :]) if site.frame.function else []
    return any(_SENDS[0] not in line for line in lines)


def _senders(frame: Frame) -> list[str]:
    """The functions beside this code that send one request, with no loop."""
    scope = frame.function.scope if frame.function else frame.evaluator.scope(frame.code.path)
    senders = (one for one in scope.functions if one.source.count(_SENDS[0]) == 1 and one is not frame.function)
    return [one.name for one in senders if not (one.parsed and one.parsed[0].index_of(one.parsed[1]).of(Op.LOOP))]


def _serves_one_request(site: Site) -> bool:
    frame = site.frame
    if not (frame.function or Timing(site).loops):
        return _is_a_script_with_one_send(site)
    sends = [call.node for call in calls_in(frame, (*_SENDS, *_senders(frame))) if call.node.end > site.node.end]
    if _escapes(site):
        may_be_memo = frame.function and frame.function.decorators and "contextmanager" not in frame.function.decorators
        if site.node.op != Op.CALL or site.node.guard != NO_NODE or may_be_memo:
            return False  # it may be made only when there is none yet
        if not sends and frame.caller and frame.function and frame.function.name in CONSTRUCTORS:
            made = frame.caller.at(frame.call)
            return is_used_once(made) and len(calls_in(made.frame, _senders(frame))) == 1
        if not sends and frame.caller and frame.function:
            is_always_new = (
                not _KEEPS.search(frame.function.source) and len(_HANDS_BACK.findall(frame.function.source)) == 1
            )
            return is_always_new and _serves_one_request(frame.caller.at(frame.call))
        if frame.code.outline.code.count(_SENDS[0]) > 1:
            return False
    if len(sends) != 1 or sends[0].scope != site.node.scope:
        return False
    # In a loop, one that is made behind a test of its own is renewed when need be.
    return site.node.scope == NO_NODE or site.node.op != Op.CALL or site.node.guard in (NO_NODE, sends[0].guard)
