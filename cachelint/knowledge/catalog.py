"""The list of rules, and their pages."""

from typing import NamedTuple

from cachelint.knowledge.data import load, read_text


class Rule(NamedTuple):
    code: str
    name: str
    summary: str


RULES: tuple[Rule, ...] = tuple(
    sorted(Rule(rule["code"], rule["name"], rule["summary"]) for rule in load("catalog.json")["rules"])
)

# Where several rules fit one cause, the earliest of these codes reports it.
PRECEDENCE: tuple[str, ...] = tuple(load("catalog.json")["precedence"])


def page(name: str) -> str:
    """The Markdown page of the rule with this name."""
    return read_text(f"pages/{name}.md")
