"""What each edit does, and whether it may be made without asking. Reports use this, so it loads no parser."""

from cachelint.model.findings import Edit, EditKind
from cachelint.project.sources import is_module

# These only settle an order that was arbitrary. The others change what the model reads, or the shape of the bill.
_SAFE = frozenset({EditKind.SORT_KEYS, EditKind.SORT_STRINGS})

_DESCRIPTIONS = {
    EditKind.SORT_KEYS: "sort the keys",
    EditKind.REORDER_KEYS: "sort the keys",
    EditKind.SORT_STRINGS: "sort the strings",
    EditKind.SORT_TOOLS: "sort the tools by name",
    EditKind.ADD_BREAKPOINT: "add a breakpoint after the {}",
    EditKind.SPLIT_BLOCK: "move the changing text to a block of its own, after the marker",
    EditKind.SET_TTL: "set the TTL to {}",
}


def is_safe(edit: Edit) -> bool:
    return edit.kind in _SAFE


def is_fixable(edit: Edit) -> bool:
    return is_module(edit.place.path)


def describe(edit: Edit) -> str:
    return _DESCRIPTIONS[edit.kind].format("system prompt" if edit.argument == "system" else edit.argument)
