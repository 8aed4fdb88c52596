"""What calls into libraries return, by the behaviours and sources that rules/library.json names."""

import re
from collections.abc import Callable
from functools import reduce

from cachelint.evaluate.agent_notes import notes_read_by
from cachelint.evaluate.ambient import context_value
from cachelint.evaluate.builtins import argument_site, call_builtin
from cachelint.evaluate.clocks import formatted, slowed
from cachelint.evaluate.constants import is_none, literal, number, usual_text
from cachelint.evaluate.copies import copied
from cachelint.evaluate.dumps import dumped
from cachelint.evaluate.file_writes import spelled
from cachelint.evaluate.files import joined_path, parent_of, parsed, read
from cachelint.evaluate.frames import Site
from cachelint.evaluate.mappings import as_mapping, from_pairs, merged
from cachelint.evaluate.merging import each_option, is_spliced
from cachelint.evaluate.object_data import attributes_of, fields_of
from cachelint.evaluate.objects import (
    Arguments,
    Bound,
    Class,
    External,
    FilePath,
    Function,
    Instance,
    Module,
    Opaque,
    Rendered,
    Template,
)
from cachelint.evaluate.origins import derived, guessed, origins_of
from cachelint.evaluate.queries import newest_rows
from cachelint.evaluate.retrieval import found_with
from cachelint.evaluate.rewrites import changed_fields
from cachelint.evaluate.scopes import PROJECT_ROOT, imported
from cachelint.evaluate.sequences import item_at, items_of, leaves, map_items, set_of, sliced
from cachelint.evaluate.sources import from_source, source_origin
from cachelint.evaluate.strings import joined, substituted
from cachelint.evaluate.tables import table_writes
from cachelint.evaluate.window_sizes import LARGE_CAP, distance_from_end
from cachelint.knowledge.library import Entry
from cachelint.knowledge.spellings import spellings
from cachelint.model.cadence import Change
from cachelint.model.values import NONE, Choice, Const, Count, Group, Items, Lazy, Record, Tag, Unknown, Value, force
from cachelint.syntax.graph import NO_NODE, Op

Behaviour = Callable[[Arguments, Site], Value | None]
_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_PLACEHOLDER_PATTERN = re.compile(r"(?:\\[{$\[]|[{<%@]){1,3}(?:\\s\*)?\(\\w\+\)(?:\\s\*)?(?:\\[}\]]|[}>%@]){0,3}")


def call_external(callee: External, arguments: Arguments, site: Site) -> Value:
    library, name = site.evaluator.library, callee.name
    if "." not in name and (found := call_builtin(name, arguments, site)):
        return found
    kind = library.behaviours.get(name)
    if kind == "dump":
        return dumped(name, arguments, site)
    if kind and (found := _BEHAVIOURS[kind](arguments, site)):
        return found
    method = name.rpartition(".")[2]
    if source := library.source_calls.get(name) or library.source_methods.get(method):
        return from_source(source, callee, arguments, site)
    if record := library.records.get(name):
        return _record(record, arguments, site)
    if site.evaluator.is_send(name):
        return reply(site)
    if rows := newest_rows(method, arguments, site):
        return rows
    if writes := table_writes(method, arguments, site):
        return Unknown(writes, site.label, site.place)
    is_search = library.retrieval.match(method) and not name.startswith(("re.", "regex."))
    inputs = [callee, *arguments.values()]
    passed_on = found_with(inputs, site) if is_search else lambda: guessed(site, inputs)() + notes_read_by(site)
    if name.startswith(spellings("pure-modules")):
        passed_on = lambda: origins_of(callee, *arguments.values())  # noqa: E731
    return External(name + "()", callee, arguments, site, passed_on)


def reply(site: Site) -> Value:
    """What a model answers. It does not depend on the prompt in any way that could be followed."""
    return Unknown((site.origin(None, tag=Tag.REPLY),), site.label, site.place)


def _record(entry: Entry, arguments: Arguments, site: Site) -> Value:
    given = arguments.keywords(site.place)
    fields: dict[str, Value] = {key: Const(text) for key, text in entry.get("fields", {}).items()}
    fields |= dict(zip(entry.get("positional", ()), arguments.positional, strict=False))
    return Record(fields | dict(given.fields), site.place, given.places, given.rest)


def _dict(arguments: Arguments, site: Site) -> Value:
    first = arguments.get(0)
    if isinstance(first, Unknown) and not arguments.named and not arguments.spread:
        return Opaque(lambda: origins_of(first), site, None, getattr(first, "shape", "") or "mapping")
    made = merged(as_mapping(first) if first else Record({}), arguments.keywords())
    return Record(made.fields, site.place, made.places, made.rest, made.origins)


def _keys_to_dict(arguments: Arguments, site: Site) -> Value:
    keys = items_of(arguments.get(0) or NONE, argument_site(site))
    return from_pairs(map_items(keys, lambda key: Items((key, arguments.get(1) or NONE), "tuple")))


def _deque(arguments: Arguments, site: Site) -> Value:
    items, cap = items_of(arguments.get(0) or NONE, site), arguments.get(1, "maxlen")
    size = number(cap)
    if is_none(cap) or (size or 0) >= LARGE_CAP:
        return Items(items, "list", site.place)
    window = site.origin(Change.WINDOW)._replace(assumption=None if size else f"`maxlen` is below {LARGE_CAP}")
    return Items(
        (Group(tuple(leaves(items)), Count.FEW, (window,), site.passage("the deque is made here"), int(size or 4)),)
    )


def _default_dict(arguments: Arguments, site: Site) -> Value:
    """Its values are unknown, unless they are sets, objects of the project, or deques with a cap."""
    factory = arguments.get(0)
    if factory and (getattr(factory, "name", "") == "set" or isinstance(factory, Class)):
        first = Lazy(lambda: site.evaluator.call(factory, Arguments(), site))
        return Record({}, site.place, rest=(Items((Unknown(), first), "tuple"),))
    made = site.evaluator.call(factory, Arguments(), site) if factory and "maxlen" in site.text else None
    if not (isinstance(made, Items) and made.items and isinstance(cap := made.items[0], Group)):
        return _dict(arguments.without(1), site)
    held = Group((Unknown(label=site.label, place=site.place),), cap.count, cap.origins, cap.step, cap.limit)
    return Record({}, site.place, rest=(Items((Unknown(), Items((held,))), "tuple"),))


def _head(arguments: Arguments, site: Site) -> Value | None:
    is_tail = len(arguments.positional) == len(site.node.args) - 1 == 3 and is_none(arguments.get(2))
    kept = distance_from_end(argument_site(site, 1)) if is_tail else None
    if len(arguments.positional) != 2 and not kept:
        return None
    items = items_of(force(arguments.positional[0]), argument_site(site))
    if kept:
        return Items(sliced(items, Const(-kept), None, site, site.node.guard))
    return Items(sliced(items, None, arguments.get(1), site, NO_NODE))


def _flatten(lists: Value, _: Arguments, site: Site) -> Value:
    return Items(map_items(items_of(lists, site), lambda inner: Group(items_of(inner, site))))


def _fields(arguments: Arguments, site: Site) -> Value:
    first = arguments.get(0) or Unknown()
    if isinstance(first, Instance) and first.cls:
        return (attributes_of if site.text.startswith("vars(") else fields_of)(first, site)
    return Opaque(lambda: origins_of(first), site, None, "fixed")


def with_fields(first: Value | None, changes: Record, site: Site) -> Value | None:
    if isinstance(first, Choice):
        return each_option(first, lambda option: with_fields(option, changes, site) or option)
    changed = changed_fields(site, changes)
    if isinstance(first, Instance):
        return first.layered(lambda name: changed.get(name) or first.lookup(name))
    return Instance(None, changed.get, outside=first) if type(first) in (Unknown, Opaque) else None


def _namespace(arguments: Arguments, site: Site) -> Value:
    return Instance(None, lambda name: arguments.get(None, name), outside=Unknown())


def _named_tuple(arguments: Arguments, site: Site) -> Value | None:
    maker = site.operand(0) if site.node.op == Op.CALL else None
    declared = maker.arguments.get(1, "field_names") if isinstance(maker, External) and maker.arguments else None
    if isinstance(declared, Items):
        names = [
            literal(item_at(one, 0, site) if isinstance(one, Items) else one) for one in map(force, declared.items)
        ]
    else:
        names = [*(literal(declared) or "").replace(",", " ").split()]
    if not names or None in names:
        return None
    slots = {key: (at, str(name)) for at, name in enumerate(names) for key in (name, str(at), str(at - len(names)))}
    whole = Unknown(guessed(site, arguments.values()), site.label, site.place)
    return Instance(None, lambda key: arguments.get(*slots[key]) if key in slots else None, outside=whole)


def _duration(arguments: Arguments, site: Site) -> Value:
    parts = [(number(arguments.get(None, unit)) or 0) * seconds for unit, seconds in _SECONDS.items()]
    return Opaque(lambda: origins_of(*arguments.values()), site, Const(sum(parts)), "duration")


def _open(arguments: Arguments, site: Site) -> Value:
    path = joined_path([arguments.get(0, "file") or Unknown()], site)
    if isinstance(path, FilePath):
        given = argument_site(site)
        path.spelling = spelled(given, given.text)
    return path


def _package_files(arguments: Arguments, site: Site) -> Value | None:
    package = arguments.get(0)
    name = literal(package)
    path = package.path if isinstance(package, Module) else None
    path = path or (_package_path(name, site) if name else None)
    return parent_of(Const(PROJECT_ROOT + path + ("x" if path.endswith("/") else "")), site) if path else None


def _package_path(dotted: str, site: Site) -> str | None:
    """A folder of data alone is a package too."""
    path = site.evaluator.index.module_path(dotted, "")
    parent, _, name = dotted.rpartition(".")
    above = _package_path(parent, site) if parent and not path else None
    return path or (above and f"{above.rpartition('/')[0]}/{name}/".lstrip("/"))


def _package_text(arguments: Arguments, site: Site) -> Value | None:
    folder = _package_files(arguments, site)
    path = joined_path([folder, arguments.get(1) or Unknown()], site) if folder else None
    return read(path, site, "") if isinstance(path, FilePath) else None


def _loader(kind: str) -> Behaviour:
    def load(arguments: Arguments, site: Site) -> Value | None:
        source = arguments.get(0)
        if isinstance(source, Rendered):
            return copied(source.source, True)
        return parsed(source, kind, site) if source else None

    return load


def _substitute(arguments: Arguments, site: Site) -> Value | None:
    """`re.sub`. The project's pattern is run only if it is plain text or finds placeholders, so it cannot take long."""
    pattern, new, text = literal(arguments.get(0)), arguments.get(1), arguments.get(2, "string")
    if pattern and new and text and not re.search(r"(?<!\\)[.*+?|()\[\]^$]|\\\w", pattern):
        plain = re.compile(re.escape(re.sub(r"\\(.)", r"\1", pattern)))
        return substituted(text, plain, lambda _: new, site)
    if pattern and text and isinstance(new, Function) and _PLACEHOLDER_PATTERN.fullmatch(pattern):

        def fill(found: re.Match[str]) -> Value:
            groups = Record({str(at): Const(found[at]) for at in (0, 1)})
            return site.evaluator.call(new, Arguments([groups]), site, found[0])

        return substituted(text, re.compile(pattern), fill, site)
    return text


def _cleaned(arguments: Arguments, _: Site) -> Value | None:
    """`pattern.sub` with a fixed replacement only tidies its text."""
    return arguments.get(1, "string") if literal(arguments.get(0, "repl")) is not None else None


def _output(arguments: Arguments, site: Site) -> Value | None:
    """What a program prints, if it is one whose output keeps changing."""
    command = arguments.get(0, "args", "cmd")
    words = [usual_text(word) or "?" for word in leaves(command.items)] if isinstance(command, Items) else []
    line = " ".join(words) or usual_text(command) or ""
    source = site.evaluator.library.source_of_command(line)
    if source is None:
        return None
    output = Unknown((source_origin(source, site),), site.label, site.place)
    return formatted(output, line.partition("+")[2]) if "+" in line else output  # as `date` takes its format


def _environment(arguments: Arguments, site: Site) -> Value:
    return Opaque((), site, arguments.get(1, "default"))


def _import_module(arguments: Arguments, site: Site) -> Value | None:
    name = literal(arguments.get(0, "name"))
    return imported(site.evaluator, name, site.frame.code.path) if name else None


def _run_first(arguments: Arguments, site: Site) -> Value | None:
    function = arguments.get(0)
    return site.evaluator.call(function, arguments.without(1), site) if function else None


def _reduce(arguments: Arguments, site: Site) -> Value | None:
    function, steps, value = (arguments.get(at) for at in range(3))
    if not (function and value and isinstance(steps, Items)) or any(map(is_spliced, steps.items)):
        return None
    for step in steps.items:
        value = site.evaluator.call(function, Arguments([value, step]), site, step)
    return value


def _with_first(make: Callable[[Value, Arguments, Site], Value | None]) -> Behaviour:
    return lambda arguments, site: make(first, arguments, site) if (first := arguments.get(0, "source")) else None


_BEHAVIOURS: dict[str, Behaviour] = {
    "dump-sorted": lambda arguments, site: dumped("", arguments, site),
    "load-json": _loader("json"),
    "load-yaml": _loader("yaml"),
    "load-toml": _loader("toml"),
    "options": lambda _, site: Unknown(label=site.label, place=site.place),
    "same": lambda arguments, _: arguments.get(0),
    "cast": lambda arguments, _: arguments.get(1),
    "copy": _with_first(lambda first, *_: copied(first, False)),
    "deep-copy": _with_first(lambda first, *_: copied(first, True)),
    "output": _output,
    "environment": _environment,
    "context-value": context_value,
    "partial": _with_first(lambda first, arguments, _: Bound(first, arguments.without(1))),
    "import": _import_module,
    "run-first": _run_first,
    "run-second": lambda arguments, site: _run_first(arguments.without(1), site),
    "gather": lambda arguments, site: Items(arguments.all_positional()),
    "chain": lambda arguments, site: Items(tuple(i for one in arguments.positional for i in items_of(one, site))),
    "flatten": _with_first(_flatten),
    "wait": _with_first(lambda first, _, site: Items((set_of(items_of(first, site), site), Unknown()), "tuple")),
    "buffer": lambda arguments, site: Items(arguments.all_positional(), "list", site.place),
    "deque": _deque,
    "dict": _dict,
    "empty-dict": _default_dict,
    "keys-to-dict": _keys_to_dict,
    "fields": _fields,
    "replace-fields": lambda arguments, site: with_fields(arguments.get(0), arguments.keywords(), site),
    "namespace": _namespace,
    "named-tuple": _named_tuple,
    "duration": _duration,
    "path": lambda arguments, site: joined_path([force(part) for part in arguments.positional] or [Const(".")], site),
    "parent": _with_first(lambda first, _, site: parent_of(first, site)),
    "open": _open,
    "package-files": _package_files,
    "package-text": _package_text,
    "dollar-template": _with_first(lambda first, *_: Template(first, False)),
    "jinja-template": _with_first(lambda first, *_: Template(first, True)),
    "reduce": _reduce,
    "first-mapping": lambda arguments, _: reduce(merged, reversed(arguments.all_positional()), Record({})),
    "output-of-words": lambda arguments, site: _output(Arguments([Items(arguments.all_positional())]), site),
    "concatenate": lambda arguments, site: joined(Const(""), Items(arguments.all_positional()), site, site),
    "sort": lambda arguments, site: call_builtin("sorted", arguments, site),
    "head": _head,
    "same-time": lambda arguments, site: derived(site, *arguments.values()),
    "same-day": lambda arguments, site: slowed(derived(site, *arguments.values())),
    "format-time": _with_first(
        lambda first, arguments, site: formatted(derived(site, first), usual_text(arguments.get(1, "format")))
    ),
    "day-and-time": lambda arguments, site: derived(
        site, slowed(arguments.get(0, "date") or Unknown()), arguments.get(1, "time") or Unknown()
    ),
    "substitute": _substitute,
    "same-text": _cleaned,
}
