"""What makes a field that routes or partitions the cache new on each call."""

from collections.abc import Iterator

from cachelint.evaluate.mappings import as_mapping
from cachelint.evaluate.operators import BUCKET
from cachelint.evaluate.origins import origins_of
from cachelint.evaluate.sequences import leaves
from cachelint.knowledge.names import mentions
from cachelint.knowledge.sdks import body_keys
from cachelint.knowledge.targets import Target
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place, Step
from cachelint.model.request import Cause
from cachelint.model.values import Const, Record, Text, Value
from cachelint.requests.causes import causes_from
from cachelint.requests.turns import Turns
from cachelint.requests.walking import Within


def key_causes(body: Record, turns: Turns, send: Place, target: Target) -> list[Cause]:
    headers = as_mapping(body.get("extra_headers") or Const(None))
    keys = body_keys("cache-key") + (body_keys("cache-key-of-a-router") if target.routed else ())
    found = [(body, key) for key in keys if key in body.fields]
    found += [(headers, key) for key in headers.fields if key.lower() in body_keys("cache-key-headers")]
    causes = []
    for holder, key in found:
        place = holder.places.get(key) or send
        step = Step(place, f"it becomes `{key}`")
        for cause in _of_key(turns, holder.get(key) or Const(None)):
            causes.append(cause._replace(place=place, label=key, trace=(*cause.trace, step)))
    return causes


def _of_key(turns: Turns, value: Value) -> Iterator[Cause]:
    """One of a few shards spreads the load, as providers advise."""
    parts = leaves(value.parts) if isinstance(value, Text) else (value,)
    for origin in origins_of(*(part for part in parts if getattr(part, "shape", "") != BUCKET)):
        if "head" in origin.path and mentions(origin.label, "messages"):
            continue  # a conversation's opening stays as it is
        is_whole = any(origin.place == whole.place and len(origin.path) <= len(whole.path) for whole in turns.whole)
        is_whole |= turns.first_turn is not None and mentions(origin.label, "messages")
        is_whole &= origin.change is None and set(origin.path) <= {"*"}
        if is_whole or turns.is_a_question(origin):
            origin = origin._replace(change=Change.DATA, assumption=f"`{origin.label}` differs from call to call")
        elif origin.change == Change.DATA and not turns.is_spoken(origin):
            continue
        is_new = turns.first_turn is None and turns.timing.is_made_for_one_send(origin)
        for cause in causes_from(turns, (origin,), Within()):
            if (cause.cadence == Cadence.CALL or is_new) and not cause.selects:
                yield cause._replace(cadence=Cadence.CALL)
