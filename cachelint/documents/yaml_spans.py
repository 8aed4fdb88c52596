"""YAML with positions, built from the parser's events so that limits apply before anything is expanded."""

import re
from typing import Any, NamedTuple

import yaml

from cachelint.documents.spans import MAX_NESTING, Parsed, Span, check_size, line_at, too_deep
from cachelint.model.places import BadFile

MAX_CHARACTERS = 2_000_000
MAX_VALUES = 500_000  # once every alias is written out

_STANDARD_TAG = "tag:yaml.org,2002:"
_CONVERTED_TAGS = {_STANDARD_TAG + name for name in ("null", "bool", "int", "float")}
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_INDENT = re.compile(r"(?: *\n)*( *)")
_QUOTED_DETAIL = re.compile(r""" ?(?:'[^']{2,}'|"[^"]{2,}")""")


class Tagged:
    """Stands for a value that the application's own loader makes, such as `!include rules.md`."""


class _Node(NamedTuple):
    data: Any
    span: Span
    values: int = 1
    height: int = 0


def parse_yaml(text: str) -> Parsed:
    """A file of several documents reads as a list of them."""
    check_size(len(text), MAX_CHARACTERS, "YAML")
    try:
        documents = _Reader(text).documents()
    except yaml.MarkedYAMLError as error:
        line = line_at(text, error.problem_mark.index) if error.problem_mark else None
        raise BadFile(f"not valid YAML: {_QUOTED_DETAIL.sub('', str(error.problem))}", line) from None
    except yaml.YAMLError, UnicodeError:
        raise BadFile("not valid YAML: it holds a character that YAML does not allow") from None
    if not documents:
        return Parsed(None, Span(0, 0))
    whole = documents[0] if len(documents) == 1 else _sequence(documents, Span(0, len(text)))
    return Parsed(whole.data, whole.span)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.loader: Any = yaml.CSafeLoader(text)
        self.anchors: dict[str, _Node] = {}
        self.values = 0

    def documents(self) -> list[_Node]:
        found = []
        while event := self.loader.get_event():
            if isinstance(event, yaml.DocumentStartEvent):
                found.append(self.node(0))
        return found

    def node(self, depth: int) -> _Node:
        event = self.loader.get_event()
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        self.values += 1
        node = self.scalar(event) if isinstance(event, yaml.ScalarEvent) else self.collection(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def alias(self, event: Any, depth: int) -> _Node:
        node = self.anchors.get(event.anchor)
        if node is None:
            raise BadFile("a YAML alias refers to itself or to no earlier anchor", self.line(event))
        self.values += node.values
        if self.values > MAX_VALUES:
            raise BadFile(f"YAML aliases expand to more than {MAX_VALUES:,} values", self.line(event))
        if depth + node.height > MAX_NESTING:
            raise too_deep(self.line(event))
        span = Span(node.span.start, node.span.end)  # a copy, because this use has a key of its own
        span.children = node.span.children
        return node._replace(span=span)

    def collection(self, event: Any, depth: int) -> _Node:
        if depth >= MAX_NESTING:
            raise too_deep(self.line(event))
        members = []
        while not isinstance(self.loader.peek_event(), yaml.CollectionEndEvent):
            members.append(self.node(depth + 1))
        start, end = event.start_mark.index, self.loader.get_event().end_mark.index
        if not event.flow_style:  # a block ends only where the next one starts
            end = max(start, *(member.span.end for member in members))
        build = _mapping if isinstance(event, yaml.MappingStartEvent) else _sequence
        return build(members, Span(start, end))

    def scalar(self, event: Any) -> _Node:
        span = self.text_span(event)
        tag = event.tag or self.loader.resolve(yaml.ScalarNode, event.value, event.implicit)
        if not tag.startswith(_STANDARD_TAG):
            return _Node(Tagged(), span)
        if tag not in _CONVERTED_TAGS:
            return _Node(event.value, span)
        try:
            return _Node(self.loader.construct_object(yaml.ScalarNode(tag, event.value)), span)
        except ValueError, LookupError:
            raise BadFile("not valid YAML: a value does not fit its type", self.line(event)) from None

    def text_span(self, event: Any) -> Span:
        start, end = event.start_mark.index, event.end_mark.index
        if properties := _PROPERTIES.match(self.text, start, end):
            start = properties.end()
        if event.style in ("'", '"'):
            return Span(start + 1, end - 1)
        header_end = self.text.find("\n", start, end) if event.style in ("|", ">") else -1
        if header_end < 0 or not event.value.strip():
            return Span(start, end)
        start = header_end + 1
        end = start + len(self.text[start:end].rstrip("\n "))
        indent = _INDENT.match(self.text, start)
        return Span(indent.end() if indent and indent.start(1) == start else start, end)

    def line(self, event: Any) -> int:
        return line_at(self.text, event.start_mark.index)


def _sequence(members: list[_Node], span: Span) -> _Node:
    span.children = {index: member.span for index, member in enumerate(members)}
    return _holding(members, [member.data for member in members], span)


def _mapping(members: list[_Node], span: Span) -> _Node:
    data: dict[str, Any] = {}
    for key, value in zip(members[::2], members[1::2], strict=True):
        if key.data == "<<":
            _merge(value.data, value.span, data, span)
        elif not isinstance(key.data, dict | list | Tagged):
            name = str(key.data)
            value.span.key = key.span
            data[name], span.children[name] = value.data, value.span
    return _holding(members, data, span)


def _merge(merged: Any, merged_span: Span, data: dict[str, Any], span: Span) -> None:
    if isinstance(merged, list):
        for index, mapping in enumerate(merged):
            _merge(mapping, merged_span.child(index), data, span)
    elif isinstance(merged, dict):
        for name in merged:
            if name not in data:
                data[name], span.children[name] = merged[name], merged_span.child(name)


def _holding(members: list[_Node], data: Any, span: Span) -> _Node:
    height = max((member.height for member in members), default=0)
    return _Node(data, span, 1 + sum(member.values for member in members), height + 1)
