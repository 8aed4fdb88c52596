"""Values that travel beside the calls: in a context variable, a thread's locals or a web framework's `g`."""

import re
from itertools import islice

from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import Arguments, External, Opaque
from cachelint.evaluate.origins import origins_of
from cachelint.model.cadence import Change
from cachelint.model.values import Origin, Value
from cachelint.syntax.graph import Op

MAX_WRITES = 3
_GENERATED = (Change.CLOCK, Change.RANDOM)


def context_value(arguments: Arguments, call: Site) -> Value:
    """What `variable.get()` gives. As a library's value it is not followed further, whatever its annotation."""
    spelling = _last_names(call.operand_site(0).text, 2).removesuffix("get") + "set"
    return External("ContextVar().get()", None, arguments, call, lambda: _generated(spelling, r"\(", Op.CALL, call))


def ambient_attribute(read: Site) -> Value:
    return Opaque(lambda: _generated(_last_names(read.text, 2), " = ", Op.SET_ATTR, read), read)


def _last_names(spelling: str, count: int) -> str:
    return ".".join(spelling.split(".")[-count:])


def _generated(spelling: str, follows: str, op: int, read: Site) -> tuple[Origin, ...]:
    """The clocks and random values that the project stores under a spelling. Whose data it holds cannot be told."""
    callers, library, word = read.evaluator.callers, read.evaluator.library, re.escape(spelling)
    writes = read.evaluator.index.search(spelling, re.compile(rf"{word}(?<!\w{word})(?={follows})"))
    found: list[Origin] = []
    for outline, match in islice(writes, MAX_WRITES):
        around = outline.at(match.end())
        may_generate = around is not None and library.may_generate(outline.code[around.start : around.end])
        spot = callers.spot_around(outline, match.end(), op) if may_generate else None
        write = callers.site((spot,)) if spot else None
        if write and len(write.node.args) > 1:
            assumption = f"`{read.label}` holds what `{spelling}` was given"
            found += [
                origin._replace(assumption=assumption, via=(*origin.via, write.step("it is stored here")))
                for origin in origins_of(write.operand(1))
                if origin.change in _GENERATED and not origin.assumption
            ]
    return tuple(found)
