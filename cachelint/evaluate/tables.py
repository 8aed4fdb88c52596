"""Rows that are read from a SQL table which the same class or module also writes."""

import re

from cachelint.evaluate.constants import usual_text
from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import methods_of
from cachelint.evaluate.objects import Arguments
from cachelint.knowledge.spellings import spellings
from cachelint.model.cadence import Change
from cachelint.model.values import Origin, Tag
from cachelint.syntax.graph import NO_NODE

MAX_WRITERS = 3
_SELECT = re.compile(r"\s*select\b.*?\bfrom\s+(\w+)", re.I | re.S)


def table_writes(method: str, arguments: Arguments, call: Site) -> tuple[Origin, ...]:
    """A cause for each function that changes the table. It counts only if that function runs between sends."""
    reader = call.frame.function
    query = _SELECT.match(usual_text(arguments.get(0)) or "") if method in spellings("query-runners") else None
    if query is None:
        return ()
    write = re.compile(rf"\b(?:update|into|delete\s+from)\s+{query[1]}\b", re.I)
    if call.node.scope != NO_NODE and write.search(call.frame.at(call.node.scope).text):
        assumption = f"the loop changes the rows of `{query[1]}` that it reads"
        return (call.origin(Change.STATE, tag=Tag.PASS)._replace(label=query[1], assumption=assumption),)
    if reader is None:
        return ()
    found = []
    for sibling in methods_of(reader.owner) if reader.owner else reader.scope.functions:
        outline, statement = sibling.scope.outline, sibling.statement
        writes = write.finditer(outline.text, statement.start, statement.end)
        # A reader that deletes only evicts, and new rows are another function's doing.
        if at := next((one for one in writes if sibling is not reader or one[0][:6].lower() != "delete"), None):
            assumption = f"`{sibling.name}` changes the rows of `{query[1]}` that are read"
            place = outline.place(*at.span())
            found.append(Origin(Change.STATE, place, query[1], sibling, assumption=assumption, tag=Tag.STORED))
    return tuple(found[:MAX_WRITERS])
