"""The life of an explicit Gemini cache: how long it is kept, and whether it is used and deleted."""

import re

from cachelint.evaluate.constants import number, usual
from cachelint.evaluate.frames import Site
from cachelint.evaluate.mappings import as_mapping
from cachelint.evaluate.stores import CONSTRUCTORS
from cachelint.model.request import Fault, Storage
from cachelint.model.values import Const
from cachelint.requests.assembly import Submission
from cachelint.requests.schedules import calls_in
from cachelint.requests.timing import Timing
from cachelint.syntax.graph import NO_NODE, Op

_DEFAULT_SECONDS = 3600.0
_SENDS = ("generate_content", "generate_content_stream")
_KEPT = r"\breturn\b[^\n]*\b{0}\b(?!=)|(?:\.\w+|\]) = {0}\b|global {0}\b"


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
    storage = Storage(
        ttl_seconds=_DEFAULT_SECONDS if ttl is None and "expire_time" not in config.fields else seconds,
        used=bool(index.files_with("cached_content") or index.files_with("cachedContent") or _escapes(site)),
        deleted=bool(index.files_with("caches.delete")),
        single_use=_serves_one_request(site),
    )
    return submission._replace(storage=storage, faults=tuple(faults))


def _escapes(site: Site) -> bool:
    """Whether the cache, or its name, outlives the function that makes it."""
    text = site.frame.code.snippet.text
    target = re.search(r"([\w.\]]+) = (?:await )?$", text[: site.node.start])
    if target is None or not target[1].isidentifier():
        return target is not None or text[: site.node.start].rstrip().endswith(("return", "return await"))
    pattern = _KEPT.format(target[1])
    lines = re.findall(pattern, text[site.node.end :]) if site.frame.function else []
    return any("generate_content" not in line for line in lines)


def _serves_one_request(site: Site) -> bool:
    frame = site.frame
    if not (frame.function or Timing(site).loops):
        return False
    sends = [call.node for call in calls_in(frame, _SENDS) if call.node.end > site.node.end]
    if _escapes(site):
        if site.node.op != Op.CALL or site.node.data[1] != NO_NODE or (frame.function and frame.function.decorators):
            return False  # it may be made only when there is none yet
        if not sends and frame.caller and frame.function and frame.function.name not in CONSTRUCTORS:
            return "self." not in frame.function.source and _serves_one_request(frame.caller.at(frame.call))
        if frame.code.outline.code.count(_SENDS[0]) > 1:
            return False
    return len(sends) == 1 and sends[0].scope == site.node.scope
