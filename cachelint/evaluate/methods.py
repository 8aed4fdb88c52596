"""What the methods of strings, lists, dicts and unknown objects return."""

from cachelint.evaluate.boundaries import halves
from cachelint.evaluate.clocks import (
    COARSE_PARTS,
    STEADY_PARTS,
    formatted,
    is_coarsened_by,
    slowed,
    split_time,
    stopped,
)
from cachelint.evaluate.constants import has_marker, integer, is_none, literal, truth, usual_text
from cachelint.evaluate.copies import copied
from cachelint.evaluate.files import path_method
from cachelint.evaluate.frames import Site
from cachelint.evaluate.kept_lists import as_earlier_calls_leave_it, is_kept
from cachelint.evaluate.mappings import (
    TEXT_KEYS,
    any_field,
    as_mapping,
    entries,
    field,
    key_of,
    merged,
    unknown_field,
)
from cachelint.evaluate.merging import as_record, is_string
from cachelint.evaluate.objects import (
    MISSING,
    Arguments,
    External,
    FilePath,
    Opaque,
    Rendered,
    Template,
    Test,
    options_of,
)
from cachelint.evaluate.operators import boolean
from cachelint.evaluate.origins import derived, guessed, origins_of, part_of
from cachelint.evaluate.queries import QUERY
from cachelint.evaluate.sequences import item_at, items_of, keys_of, map_items, set_of
from cachelint.evaluate.strings import brace_formatted, dollar_formatted, joined, replaced, sections, text_of
from cachelint.evaluate.templates import environment_method, rendered
from cachelint.evaluate.unread_templates import filled_unread
from cachelint.knowledge.names import mentions
from cachelint.knowledge.spellings import spellings
from cachelint.model.cadence import Change
from cachelint.model.values import NONE, Const, Count, Group, Items, Record, Unknown, Value, force

_KEEP_TEXT = frozenset("strip lstrip rstrip encode decode expandtabs ljust rjust center getvalue".split())
_PURE_TEXT = frozenset("lower upper title capitalize casefold removeprefix removesuffix".split())
_TESTS = frozenset("startswith endswith isdigit isspace isalpha isalnum exists is_file is_dir".split())
_SET_ALGEBRA = frozenset("union intersection difference symmetric_difference".split())
_KEEP_CADENCE = frozenset(spellings("same-value"))
_OWN_ORDER = frozenset(spellings("in-declared-order"))
# A project's method is never matched by one of these names alone.
BUILT_IN_NAMES = (
    _KEEP_TEXT | _PURE_TEXT | _TESTS | _SET_ALGEBRA | _KEEP_CADENCE | _OWN_ORDER | COARSE_PARTS
    | frozenset(
        """get items keys values copy pop append extend insert remove clear sort add update setdefault index count join
        format replace find write close open run start stop send post put delete call execute create load save
        strftime group match""".split()
    )
)  # fmt: skip


def call_method(owner: Value, name: str, arguments: Arguments, site: Site) -> Value | None:
    """None leaves the call to be resolved in another way."""
    if is_none(owner):
        return MISSING
    if name == "result" and not isinstance(owner, Unknown):
        return owner  # a future is held as its value
    if is_string(owner) or isinstance(owner, Rendered):
        return owner if name in _KEEP_TEXT and isinstance(owner, Rendered) else _of_text(owner, name, arguments, site)
    if isinstance(owner, Record):
        return _of_record(owner, name, arguments, site)
    if isinstance(owner, Items):
        return _of_items(owner, name, arguments, site)
    if isinstance(owner, Template):
        return _of_template(owner, name, arguments, site)
    if isinstance(owner, FilePath):
        return path_method(owner, name, arguments, site)
    is_a_read = name == "read_text" and type(owner) in (Unknown, Opaque, External) and not arguments.positional
    if is_a_read and mentions(site.operand_site(0).text, "notes"):
        return path_method(FilePath(owner, lambda: origins_of(owner), site), name, arguments, site)
    if found := environment_method(owner, name, arguments, site):
        return found
    if name == "encode" and (given := arguments.get(0)) and usual_text(given) is None:
        return None  # it is given no codec, so it is an embedding model's or a serialiser's
    if type(owner) in (Unknown, Opaque, Test) or (isinstance(owner, External) and _is_data(owner, name)):
        assert isinstance(owner, Unknown)
        return _of_unknown(owner, name, arguments, site)
    return derived(site, owner) if type(owner) is Const else None


def _is_data(owner: External, name: str) -> bool:
    is_result = "()" in owner.name or owner.name.endswith(spellings("web-request-data"))
    return is_result and name in ("get", "items", "keys", "values", "strftime", "format", *_KEEP_TEXT, *_OWN_ORDER)


def _of_text(owner: Value, name: str, arguments: Arguments, site: Site) -> Value:
    owner = text_of(owner, site)
    first = arguments.get(0) if name != "format" else None
    if name == "join" and first:
        return joined(owner, first, site, site.operand_site(1) if len(site.node.args) > 1 else site)
    if name == "format" or (name == "format_map" and first):
        return brace_formatted(owner, Arguments(spread=first) if first else arguments, site)
    if name == "replace" and first and len(arguments.positional) > 1:
        return replaced(owner, first, arguments.positional[1], site)
    text = literal(owner)
    if text is not None and len(text) < 300 and (folded := _folded(text, name, arguments, site)):
        return folded
    if name in _KEEP_TEXT or name in _PURE_TEXT:
        return owner
    separator = literal(first) if name in ("split", "partition") else None
    if separator and (cut := sections(owner, name, separator, integer(arguments.get(1, "maxsplit") or NONE) or -1)):
        return cut
    if separator and text is None and (cut := halves(owner, name, separator)):
        return cut
    if name in ("split", "splitlines"):
        return Items((Group((owner,), Count.MANY if text is None else Count.FEW),))
    return Test(lambda: origins_of(owner)) if name in _TESTS else derived(site, owner)


def _folded(text: str, name: str, arguments: Arguments, site: Site) -> Value | None:
    """The result of a method on a short known string, such as a model's name or a path."""
    if (
        name not in _PURE_TEXT
        and name not in _TESTS
        and name not in ("strip", "rstrip", "lstrip", "split", "partition")
    ):
        return None
    plain: list[object] = []
    for position in range(len(arguments.positional)):
        given = arguments.get(position)
        members = [literal(item) for item in given.items] if isinstance(given, Items) else None
        plain.append(
            tuple(members) if members is not None else getattr(given, "value", literal(given) or NotImplemented)
        )
    try:
        result = getattr(text, name)(*plain)
    except AttributeError, TypeError, ValueError:
        return None
    if isinstance(result, list | tuple):
        return Items(tuple(Const(part, site.place) for part in result))
    return boolean(result) if isinstance(result, bool) else Const(result, site.place)


def _of_record(record: Record, name: str, arguments: Arguments, site: Site) -> Value:
    if name in ("get", "pop", "setdefault", "group") and (key := arguments.get(0)):
        default = arguments.positional[1] if len(arguments.positional) > 1 else NONE
        known = key_of(key)
        if known is None and not record.fields and is_kept(site) and isinstance(start := force(default), Items):
            return as_earlier_calls_leave_it(start, site)
        found = any_field(record, key, site, default) if known is None else field(record, known, site, default)
        return force(found)
    if name == "items":
        texts = {key: field(record, key, site) for key in TEXT_KEYS if key in record.fields and has_marker(record, 4)}
        return Items(entries(Record({**record.fields, **texts}, rest=record.rest, origins=record.origins)))
    if name == "keys":
        return Items(keys_of(record, site), "keys")
    if name == "values":
        return Items(map_items(entries(record), lambda pair: item_at(pair, 1, site)))
    if name in ("copy", "model_copy") or name in _OWN_ORDER:
        update = arguments.get(None, "update")
        return merged(as_record(copied(record, False)), update) if update else copied(record, False)
    return derived(site, record)


def _of_items(items: Items, name: str, arguments: Arguments, site: Site) -> Value:
    if name == "getvalue":
        return joined(Const(""), items, site, site)
    if name in ("pop", "popleft"):
        return item_at(items, 0 if name == "popleft" else integer(arguments.get(0) or Const(-1)) or 0, site)
    if name in _SET_ALGEBRA:
        others = (
            [item for other in arguments.all_positional() for item in items_of(other, site)] if "uni" in name else []
        )
        return set_of((*items.items, *others), site)
    if name.startswith("to_"):
        return derived(site, items)  # rows of a data frame
    return items if name == "copy" or items.kind == QUERY else Unknown(label=site.label, place=site.place)


def _offered(arguments: Arguments) -> Record:
    """The values for a template: a mapping, keywords, or both."""
    first = arguments.get(0)
    return merged(as_mapping(first) if first else Record({}), arguments.keywords())


def _of_template(template: Template, name: str, arguments: Arguments, site: Site) -> Value:
    values = _offered(arguments)
    texts = [option for option in options_of(template.text) if truth(option) is not False]
    if texts and all(isinstance(text, Unknown) for text in texts) and ("render" in name or "substitute" in name):
        return filled_unread(derived(site, *texts, lost=getattr(texts[0], "lost", False)), values, site)
    if template.is_jinja:
        return rendered(template, values, site) if "render" in name else derived(site, template.text)
    return dollar_formatted(template.text, values, site)


def _of_unknown(owner: Unknown, name: str, arguments: Arguments, site: Site) -> Value | None:
    if name in _KEEP_TEXT or name in _PURE_TEXT or name in ("copy", "total_seconds"):
        return owner
    if name in ("get", "pop", "setdefault") and (key := arguments.get(0)):
        default = arguments.positional[1] if len(arguments.positional) > 1 else MISSING
        if isinstance(owner, External) and key_of(key) is None:
            return Unknown(guessed(site, [owner, key]), site.label, site.place)
        return unknown_field(owner, key_of(key) or "*", site, default)
    if name == "get" and site.frame.parent and mentions(owner.label, "queue") and not _awaits_an_answer(site):
        return Unknown((site.origin(Change.DATA),), site.label, site.place)
    if name in ("items", "keys", "values") or (name == "model_copy" and "update" in arguments.named):
        return _of_record(as_record(owner), name, arguments, site)
    if name in _SET_ALGEBRA:
        return set_of(items_of(owner, site), site)
    if name in _TESTS:
        return Test(lambda: tuple(origin for origin in owner.origins if origin.change or origin.moment))
    if name in ("format", "format_map", "render") and not any(origin.change for origin in owner.origins):
        if isinstance(owner, Opaque) and owner.default and usual_text(owner.default) and name == "format":
            return brace_formatted(force(owner.default), arguments, site)
        # A template that cannot be read may use any of the values that a whole mapping offers it, or none.
        used = [] if name == "format_map" or len(arguments.named) > 3 else list(arguments.named.values())
        used += arguments.positional if name == "format" else ()
        unread = Unknown(guessed(site, [owner, *used]), site.label, site.place, owner.lost)
        return unread if used else filled_unread(unread, _offered(arguments), site)
    may_be_cut = name in ("split", "partition")
    if may_be_cut and isinstance(owner, Opaque) and (cut := _usually_cut(owner, name, arguments, site)):
        return cut
    return _of_clock(owner, name, arguments, site)


def _awaits_an_answer(get: Site) -> bool:
    """Whether a callee reads a queue until a comparison lets it return. A worker takes whatever comes."""
    loop = get.frame.at(get.frame.scope).text
    return get.frame.depth > 0 and "return " in loop and (" == " in loop or " != " in loop)


def _usually_cut(setting: Opaque, name: str, arguments: Arguments, site: Site) -> Value | None:
    """The pieces of a setting that is cut once, such as `provider/model`. Each has its piece of the default."""
    separator, default = literal(arguments.get(0)), usual_text(setting)
    is_cut_once = name == "partition" or integer(arguments.get(1, "maxsplit") or NONE) == 1
    if not (separator and default and is_cut_once and separator in default):
        return None
    pieces = default.partition(separator) if name == "partition" else default.split(separator, 1)
    return Items(tuple(Opaque(lambda: setting.origins, site, Const(one, site.place), "text") for one in pieces))


def _of_clock(owner: Unknown, name: str, arguments: Arguments, site: Site) -> Value | None:
    """Methods that keep a value's cadence, or coarsen it if the value is a clock."""
    same = derived(site, owner, lost=owner.lost)
    if name in ("strftime", "format"):
        return formatted(same, usual_text(arguments.get(0, "format")))
    if is_coarsened_by(name, arguments):
        return slowed(same)
    if name in STEADY_PARTS:
        return stopped(same)
    if name == "replace" and arguments.positional:
        new = arguments.positional[1:2] if literal(arguments.get(0)) else ()
        return Unknown(lambda: owner.origins + guessed(site, [*new])(), site.label, site.place, owner.lost)
    if name == "replace":
        return (
            slowed(same)
            if {"minute", "second"} <= arguments.named.keys()
            else derived(site, owner, *arguments.values())
        )
    is_split = name in ("split", "rsplit", "partition", "rpartition")
    if is_split and (pieces := split_time(owner, literal(arguments.get(0, "sep") or Const(" ")) or "", same)):
        return pieces
    if name in _OWN_ORDER:
        return Opaque(lambda: owner.origins, site, None, "fixed")
    return part_of(owner, name, site) if name in _KEEP_CADENCE else None
