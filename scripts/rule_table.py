"""Rewrites the tables in docs/rules.md from rules/. Run it after changing a rule or a provider."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cachelint.knowledge.catalog import PRECEDENCE, RULES
from cachelint.knowledge.data import load
from cachelint.knowledge.providers import Provider, all_providers

PAGE = Path(__file__).parent.parent / "docs" / "rules.md"
BOUNDARY = "<!-- scripts/rule_table.py writes everything below this line. -->\n"


def applies(rule: dict[str, Any], provider: Provider) -> bool:
    traits, named = rule.get("traits", []), rule.get("providers", [])
    return not (traits or named) or provider.id in named or any(getattr(provider, trait) for trait in traits)


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def rule_list() -> str:
    rows = ([rule.code, f"[`{rule.name}`](../rules/pages/{rule.name}.md)", rule.summary] for rule in RULES)
    return table(["Code", "Name", "Finds"], rows)


def provider_table() -> str:
    """Providers to which the same rules apply share a column."""
    rules = load("catalog.json")["rules"]
    columns: dict[tuple[bool, ...], list[str]] = {}
    for provider in all_providers():
        if provider.known:
            columns.setdefault(tuple(applies(rule, provider) for rule in rules), []).append(provider.title)
    rows = (
        [f"{rule['code']} `{rule['name']}`", *("yes" if column[index] else "" for column in columns)]
        for index, rule in enumerate(rules)
    )
    return table(["Rule", *(", ".join(titles) for titles in columns.values())], rows)


def refreshed(page: str) -> str:
    sections = [
        page[: page.index(BOUNDARY)] + BOUNDARY.strip(),
        "## The rules",
        rule_list(),
        "## Which rules apply to which provider",
        provider_table(),
        "## When several rules fit",
        "One cause gives one finding, from the first of these that fits:",
        ", ".join(PRECEDENCE) + ".",
        "Sends that share one body make one CL203 or CL204 finding, and values that enter one line of a prompt\n"
        "make one CL101 finding. Two cuts of one history in the file that sends it make one CL302 finding. A CL101,\n"
        "CL102 or CL301 finding that stands on the trace of another of its rule is folded into that one. Each trace\n"
        "names the other places.",
    ]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(refreshed(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
