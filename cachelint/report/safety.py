"""Makes text from a project's files safe to print. Nothing here changes a line's length, so columns hold."""

import re

from cachelint.model.findings import Finding, Listing
from cachelint.model.places import Step
lazy from cachelint.report.credentials import without_credentials

# Controls, line separators, marks that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_COMMAND = re.compile(r"(?<=#)#(?=(?:vso)?\[)")
_LONGEST_SENTENCE = 1_000


def clean(line: str) -> str:
    """One line, with secrets masked and nothing that a terminal or a CI log would obey."""
    return printable(without_credentials(line))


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
