"""Tells when a store gives an old message other text."""

import re
from itertools import batched

from cachelint.evaluate.frames import Site
from cachelint.evaluate.mappings import TEXT_KEYS, with_origins
from cachelint.evaluate.windows import rewrite_origin
from cachelint.knowledge.names import mentions, words_for
from cachelint.model.cadence import Change
from cachelint.model.values import Group, Origin, Record, Text, Value, force
from cachelint.syntax.graph import NO_NODE, Op

_REMOVALS = ("pop", "remove", "clear", "$delete")
_ABRIDGES = re.compile(rf"[\w.]*(?:{'|'.join(words_for('abridging'))})|[A-Z_]+\.format\(")
_DROPS_IMAGES = re.compile(r"""!= ["'](?:input_)?image|["']image["'] not in""")


def rewriting(site: Site, key: str | None, value: int, guard: int) -> tuple[Origin, ...]:
    """A cause if this store cuts or replaces the text of a message that has grown old."""
    text = site.frame.at(value)
    is_a_new_block = site.node.op == Op.DICT and NO_NODE not in site.node.args and text.node.op == Op.CARRIED
    if key not in TEXT_KEYS or is_a_new_block or not _is_abridged(text):
        return ()
    origin = rewrite_origin(site, guard)
    return (origin,) if origin else ()


def as_rewritten(text: Value, origins: tuple[Origin, ...]) -> Value:
    """An object is sent as a new dict, so the cause of a rewrite goes with its text."""
    return Text((Group((force(text),), origins=origins),)) if origins else text


def as_replacement(message: Value, store: Site) -> Value:
    """What a store puts in a list, with a cause if it is a stub in the place of a message that has grown old."""
    made = store.operand_site(-1).node
    if not isinstance(message, Record) or made.op != Op.DICT or "role" not in message.fields or not store.frame.aged:
        return message
    fields = ((store.frame.nodes[key].data, text) for key, text in batched(made.args, 2, strict=True))
    return with_origins(message, tuple(one for key, text in fields for one in rewriting(store, key, text, made.guard)))


def changed_fields(call: Site, changes: Record) -> Record:
    """The fields that `replace(message, content=...)` or `model_copy(update={...})` sets."""
    origins = tuple(origin for origin in changes.origins if origin.change == Change.REWRITE)
    keywords, guard = call.node.data[:2] if call.node.op == Op.CALL else ((), NO_NODE)
    for keyword, node in zip(keywords, call.node.args[1:], strict=False):
        origins += rewriting(call, keyword, node, guard)
    texts = {key: as_rewritten(changes.fields[key], origins) for key in TEXT_KEYS if key in changes.fields}
    return Record({**changes.fields, **texts})


def loses_a_block(store: Site, key: str | None) -> tuple[Origin, ...]:
    """A cause if the store writes back the blocks of an old message, less one that the provider has read."""
    edit = store.operand_site(-1)
    if key not in TEXT_KEYS or edit.node.op != Op.MUTATE or edit.node.data[0] not in _REMOVALS:
        return ()
    around = edit.frame.at(edit.node.scope).text if edit.node.scope != NO_NODE else edit.frame.code.snippet.text
    origin = None if mentions(around, "unread-block") else rewrite_origin(edit, edit.node.guard)
    return (origin,) if origin else ()


def _is_abridged(value: Site) -> bool:
    is_from_outside = value.node.op == Op.CARRIED and value.node.args[2] == NO_NODE
    if value.node.op in (Op.BINARY, Op.HOLE) or is_from_outside:
        return _is_abridged(value.operand_site(0))
    if value.node.op == Op.COLLECT:
        return _DROPS_IMAGES.search(value.text) is not None
    is_call = value.node.op == Op.CALL and _ABRIDGES.match(value.text)
    return bool(is_call) or value.node.op in (Op.SLICE, Op.TEXT, Op.CONST, Op.FREE)
