"""What is known of one request through a framework, as it is gathered from the framework's objects."""

from dataclasses import dataclass, field
from typing import NamedTuple

from cachelint.evaluate.frames import Site
from cachelint.knowledge.frameworks import Framework
from cachelint.knowledge.library import Entry
from cachelint.model.places import Place
from cachelint.model.values import Origin, Record, Value


class Given(NamedTuple):
    """An argument, with the rule that read it."""

    value: Value
    read: Entry
    place: Place


class Mark(NamedTuple):
    """A breakpoint that a framework places."""

    on: str  # tools, system, newest, or messages that are picked by a role, an index, or up to an index
    given: Given
    ttl: str | None = None
    which: str | int | None = None


@dataclass
class Plan:
    framework: Framework
    site: Site
    pick: int = 0  # which option to take where there are several models or agents
    options: int = 1
    agent: Site | None = None  # the constructor
    is_agent: bool = False
    has_model: bool = False
    has_class: bool = False  # the model is an object of a known class, not just a name
    model: Value | None = None
    host: str | None = None
    is_compatible: bool = False  # its client also speaks to other vendors' servers
    base_url: Value | None = None
    system: list[Given] = field(default_factory=list)
    tools: list[Value] = field(default_factory=list)
    runs_tools: bool = False
    steps: list[Value] = field(default_factory=list)  # ahead of the model
    inputs: list[Given] = field(default_factory=list)
    messages: Given | None = None
    variables: Record | None = None
    is_jinja: bool = False
    context: dict[str, Value] = field(default_factory=dict)
    has_history: bool = False  # turns are kept from one run to the next
    edits: list[Origin] = field(default_factory=list)  # what drops or rewrites them
    processors: list[Given] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    fields: dict[str, Given] = field(default_factory=dict)
    repeats: bool = False
    unresolved: list[Value] = field(default_factory=list)  # parts and settings that may turn caching on
