"""Blanks out log calls and the arguments of `raise`, which take time to parse and reach no prompt."""

import re

from cachelint.project.masking import mask

_LOG = r"(?:\w+\.)*_?(?i:log|logger|logging)\.(?:debug|info|warning|warn|error|exception|critical)|print"
# Any other call among the arguments may be a send, or may edit what it is given.
_ARGUMENTS = r"\((?:[^()]++|(?:(?<=\Wlen)|(?<=\Wstr)|(?<=\Wtype)|(?<=\Wrepr))\([^()]*+\))*+\)"
_IDLE_CALL = re.compile(rf"\n[ \t]*+(?:raise (?=[A-Z]\w*\()|(?={_LOG}))(?P<call>(?:{_LOG}|[A-Z]\w*){_ARGUMENTS})(?=\n)")
_FEW_LINES = 5
_HAS_EFFECT = re.compile(r":=|\byield\b|\bfile=")
_NOT_A_LINE_BREAK = re.compile(r"[^\n]+")


def thinned(text: str) -> str:
    """Each such call becomes an empty tuple of the same extent, so offsets and lines stay as they were."""
    pieces = []
    done = 0
    for found in _IDLE_CALL.finditer(mask(text)) if text.count("\n") > _FEW_LINES else ():
        if not _HAS_EFFECT.search(found["call"]):
            start, end = found.span("call")
            inside = _NOT_A_LINE_BREAK.sub(lambda line: " " * len(line[0]), text[start + 1 : end - 1])
            pieces += [text[done:start], "(", inside, ")"]
            done = end
    return "".join(pieces) + text[done:]
