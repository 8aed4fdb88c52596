"""Makes text from a project's files safe to print. Nothing here changes a line's length, so columns hold."""

import re

from cachelint.model.findings import Finding, Listing
from cachelint.model.places import Step

_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # the letter of an escape is no part of what follows it
_NAMED = r"""(?i:api[_-]?key|access[_-]?key|secret(?:[_-]?key)?|token|passw(?:or)?d)\\?["']?\s?[:=]\s?"""
# In each alternative, the group is the part to hide. What precedes it tells the reader which key it was.
_SECRET = re.compile(
    _WORD_START + r"(?:(?:sk|pk|rk|gsk|xai|hf|pplx|nvapi|r8|glpat|gh[pousr]|github_pat|xox[a-z])[-_]"
    r"((?=[\w-]{0,200}[A-Z0-9])[\w-]{16,}|(?<=sk-)[\w-]{8,})"
    r"|(?:AKIA|ASIA|AIza)([\w-]{16,})"
    r"|eyJ([\w-]{8,}\.[\w.-]{8,})"
    r"|[Bb]earer ((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{12,})"
    r"|((?=(?:[A-Za-z]{0,40}\d){3})(?=\d{0,40}[A-Za-z])[A-Za-z0-9]{32,}))"
    r"""|(?i:authorization)[\\"': =]{1,6}Basic ([\w+/=]{8,})"""
    r"""|://[^/\s:@]{0,100}:([^/\s{}"']{1,200})@"""
    r"|" + _NAMED + r"""(?:\\?["']([^\s"'{}\\]{8,})"""
    # Without quotes it may be a variable, so it needs a digit, and must not be called or indexed.
    r"|(?=[\w+/~!@#$%^-]{0,200}\d)([\w+/~!@#$%^-]{8,}+)(?![(\[]))",
    re.ASCII,
)
# Controls, line separators, marks that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_COMMAND = re.compile(r"(?<=#)#(?=(?:vso)?\[)")
_LONGEST_SENTENCE = 1_000


def clean(line: str) -> str:
    """One line, with secrets masked and nothing that a terminal or a CI log would obey."""
    return printable(_SECRET.sub(masked, line))


def printable(line: str) -> str:
    return _LOG_COMMAND.sub("\ufffd", _UNPRINTABLE.sub(lambda match: " " if match[0] in "\t\n" else "\ufffd", line))


def sentence(text: str) -> str:
    """A message or label, which may quote any amount of source, as one line of bounded length."""
    line = clean(" ".join(text[: 4 * _LONGEST_SENTENCE].split()))
    return line if len(line) <= _LONGEST_SENTENCE else line[:_LONGEST_SENTENCE] + "..."


def clean_finding(finding: Finding) -> Finding:
    waste = finding.waste
    return finding._replace(
        message=sentence(finding.message),
        advice=sentence(finding.advice),
        trace=_clean_steps(finding.trace),
        assumptions=tuple(map(sentence, finding.assumptions)),
        scope=sentence(finding.scope),
        waste=waste._replace(
            model=sentence(waste.model),
            working=sentence(waste.working),
            inputs=tuple(item._replace(name=sentence(item.name), value=sentence(item.value)) for item in waste.inputs),
        ),
    )


def clean_listing(listing: Listing) -> Listing:
    model = listing.model and sentence(listing.model)
    return listing._replace(api=sentence(listing.api), model=model, lost=_clean_steps(listing.lost))


def _clean_steps(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    return tuple(Step(step.place, sentence(step.note)) for step in steps)


def masked(match: re.Match[str]) -> str:
    """The match, with its last group starred out."""
    start, end = match.span(match.lastindex or 0)
    return match.string[match.start() : start] + "*" * (end - start) + match.string[end : match.end()]
