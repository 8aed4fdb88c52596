"""Picks the few models or agents to judge, where the code can make many."""

from cachelint.evaluate.components import Component, distinct
from cachelint.knowledge.targets import resolve_target

MAX_OPTIONS = 4


def worth_judging(components: list[Component]) -> list[Component]:
    """The first, which is as a rule the default, and ahead of the rest those that cache nothing without a marker."""
    options = distinct(components)
    if len(options) <= MAX_OPTIONS:
        return options
    return [options[0], *sorted(options[1:], key=lambda one: not _needs_markers(one))][:MAX_OPTIONS]


def _needs_markers(component: Component) -> bool:
    return resolve_target(None, component.framework.name, None, host=component.entry.get("host")).provider.needs_markers
