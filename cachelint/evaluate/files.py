"""Paths, and the files of the project that the code reads."""

import posixpath
from fnmatch import fnmatchcase
from itertools import takewhile

from cachelint.documents.data import read_data
from cachelint.evaluate.agent_notes import notes_named
from cachelint.evaluate.constants import literal, usual_text
from cachelint.evaluate.file_writes import spelled, write_of
from cachelint.evaluate.filled_data import parsed_with_holes
from cachelint.evaluate.frames import Site
from cachelint.evaluate.merging import each_option, parts_of
from cachelint.evaluate.objects import Arguments, FilePath, Opaque
from cachelint.evaluate.origins import controlling, derived, origins_of
from cachelint.evaluate.scopes import PROJECT_ROOT
from cachelint.knowledge.names import mentions
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import BadFile, Problem
from cachelint.model.values import Choice, Const, Group, Items, Origin, Text, Unknown, Value, force
from cachelint.project.outline import Lines
from cachelint.syntax.graph import Op

MAX_LISTED = 24
_DATA_FILES = (".json", ".yaml", ".yml", ".toml", ".ini")
_SAME_PATH = frozenset("resolve absolute expanduser open as_posix __enter__".split())
_PROSE = (".md", ".txt", ".j2", ".jinja", ".jinja2")  # only a part of such a file is data


def path_text(value: Value) -> Value:
    return value.text if isinstance(value, FilePath) else value


def joined_path(parts: list[Value], site: Site, spelling: str = "") -> Value:
    for at, part in enumerate(parts):
        if isinstance(part, Choice) and part.size <= 4:
            return each_option(part, lambda one, at=at: joined_path([*parts[:at], one, *parts[at + 1 :]], site))  # type: ignore[misc]
    run = [piece for part in parts for piece in (Const("/"), *parts_of(path_text(force(part))))][1:]
    text = Text(tuple(run))
    known = literal(text)
    return FilePath(text if known is None else Const(known), lambda: origins_of(text), site, spelling)


def parent_of(path: Value, site: Site, levels: int = 1) -> Value:
    known = literal(path_text(path))
    if known is None:
        return FilePath(Unknown(), lambda: origins_of(path), site)
    for _ in range(min(levels, 20)):
        known = posixpath.dirname(known.rstrip("/"))
    return FilePath(Const(known), (), site)


def path_attribute(path: FilePath, name: str, site: Site) -> Value:
    if name == "parent":
        return parent_of(path, site)
    if name == "parents":
        return Items(tuple(parent_of(path, site, levels) for levels in range(1, 7)))
    if name == "read_text" and site.node.op == Op.ATTR:  # handed to a thread, whose call passes its origins on
        return derived(site, read(path, site, spelled(site.operand_site(0), site.text.rpartition(".")[0])))
    known = literal(path.text)
    if known is not None and name in ("name", "stem", "suffix"):
        base = posixpath.basename(known)
        return Const(base if name == "name" else posixpath.splitext(base)[name == "suffix"])
    return derived(site, path)


def path_method(path: FilePath, name: str, arguments: Arguments, site: Site) -> Value | None:
    spelling = path.spelling or _spelled_receiver(site)
    if name in _SAME_PATH:
        return FilePath(path.text, lambda: path.origins, site, spelling)
    if name == "joinpath":
        return joined_path([path, *map(force, arguments.positional)], site)
    if name == "with_name" and (first := arguments.get(0)):
        return joined_path([parent_of(path, site), first], site)
    if name == "with_suffix" and (known := literal(path.text)) and (suffix := literal(arguments.get(0))):
        return FilePath(Const(posixpath.splitext(known)[0] + suffix), (), site)
    if name in ("read_text", "read_bytes", "read"):
        is_data = _known_ending(path.text).lower().endswith(_DATA_FILES)
        return read(path, site, "" if is_data and _holds_settings(path) else spelling)
    if name in ("glob", "iterdir") and (listed := _prompts_in(path, literal(arguments.get(0)) or "*", site)):
        return Items((Group(listed, origins=(site.origin(Change.LISTING_ORDER, Cadence.SLOW),)),))
    if name in ("exists", "is_file") and locate(path.text, site):
        return Const(True) if (literal(path.text) or "").startswith(PROJECT_ROOT) else Unknown()
    return None


def _spelled_receiver(call: Site) -> str:
    method = call.operand_site(0)
    return spelled(method.operand_site(0), method.text.rpartition(".")[0]) if method.node.op == Op.ATTR else ""


def _prompts_in(folder: FilePath, pattern: str, site: Site) -> tuple[Value, ...]:
    """The files of a small folder of prompts. Any other folder may hold the user's own files when the program runs."""
    known = literal(folder.text) or ""
    if not mentions(posixpath.basename(known), "prompt-folder") or "/" in pattern:
        return ()
    start = posixpath.normpath(known.rpartition(PROJECT_ROOT)[2].lstrip("/"))
    files = site.evaluator.index.sources.files
    found = [
        path for path in files if posixpath.dirname(path) == start and fnmatchcase(posixpath.basename(path), pattern)
    ]
    return tuple(FilePath(Const(PROJECT_ROOT + path), (), site) for path in found) if len(found) <= MAX_LISTED else ()


def locate(text: Value, site: Site, anywhere: bool = False) -> str | None:
    """The project file that a path means. With `anywhere`, its start may be any folder."""
    sources, index = site.evaluator.index.sources, site.evaluator.index
    known = usual_text(text)
    if known is None:
        ending = _known_ending(text)
        known, anywhere = (
            ending.partition("/")[2],
            ending.count("/") > 1 or ending.endswith((".j2", ".jinja", ".jinja2")),
        )
        if not anywhere:
            return None
    if PROJECT_ROOT in known:
        path = posixpath.normpath(known.rpartition(PROJECT_ROOT)[2].lstrip("/") or ".")
        return path if path in sources else None
    folder = site.frame.code.path
    while folder and not known.startswith(("/", "~")):
        folder = posixpath.dirname(folder)
        if (path := posixpath.normpath(posixpath.join(folder, known))) in sources:
            return path
    matches = [path for path in index.files_named(posixpath.basename(known)) if f"/{path}".endswith("/" + known)]
    nearest = max(matches, key=lambda path: len(posixpath.commonpath([path, site.frame.code.path])), default=None)
    return nearest if anywhere else None


def _known_ending(text: Value) -> str:
    ending = ""
    for part in reversed(parts_of(text)):
        known = literal(part)
        if known is None:
            break
        ending = known + ending
    return ending


def content_of(path: str, site: Site) -> Value:
    site.evaluator.loaded.add(path)
    sources = site.evaluator.index.sources
    text = sources.text(path)
    if path in sources.problems:
        return Unknown(label=site.label, place=site.place, lost=True)
    return Const(text, Lines(path, text).place(0, len(text)))


def read(path: FilePath, site: Site, spelling: str) -> Value:
    """A file's text. Read on each turn it is a cause, and a graver one if the program also writes the file."""
    write = write_of(posixpath.basename(_known_ending(path.text)), spelling, site)
    change = site.origin(Change.REREAD)
    if write:
        change = change._replace(change=Change.STATE, place=write, via=(site.step("the file is read here"),))
    found = locate(path.text, site)
    if found is None:

        def trace() -> tuple[Origin, ...]:
            chosen_by = tuple(origin for origin in path.origins if origin.change in (None, Change.DATA))
            is_one_of_a_few = chosen_by and not write and _has_a_few_candidates(path.text, site)
            kept = () if write else notes_named(spelling, site)
            return (*(kept or (change,)), *(controlling(chosen_by) if is_one_of_a_few else chosen_by))

        return Opaque(trace, site, None, "text")
    return Text((Group((content_of(found, site),), origins=(change,)),))


def writes_to(path: FilePath, site: Site) -> tuple[Origin, ...]:
    """The cause for a file that is walked line by line, if the program also writes it."""
    content = Unknown() if _holds_settings(path) else read(path, site, path.spelling)
    return tuple(origin._replace(label=path.label) for origin in origins_of(content) if origin.change == Change.STATE)


def _has_a_few_candidates(text: Value, site: Site) -> bool:
    """Whether only the stem of a file's name is unknown, and the project has a few files that fit."""
    start = "".join(literal(part) or "" for part in takewhile(lambda part: literal(part) is not None, parts_of(text)))
    ending = _known_ending(text)
    if PROJECT_ROOT not in start or "." not in ending:
        return False
    folder, _, opening = start.rpartition(PROJECT_ROOT)[2].lstrip("/").rpartition("/")
    prefix = posixpath.join(posixpath.normpath(folder), opening).removeprefix("./")
    fitting = [path for path in site.evaluator.index.sources.files if path.startswith(prefix) and path.endswith(ending)]
    return 1 < len(fitting) <= MAX_LISTED


def _holds_settings(path: FilePath) -> bool:
    """A file of settings that the program can save is changed by its user, not by a turn."""
    return mentions(f"{path.spelling} {_known_ending(path.text)}", "settings")


def _is_whole_file(path: str, text: str, site: Site) -> bool:
    return not path.lower().endswith((".jsonl", ".ndjson")) and text == site.evaluator.index.sources.text(path)


def parsed(source: Value, kind: str, site: Site) -> Value:
    """The data in a JSON, YAML or TOML file of the project."""
    if isinstance(source, Choice):
        return each_option(source, lambda option: parsed(option, kind, site))
    content = source
    if isinstance(source, FilePath):
        content = read(source, site, "" if _holds_settings(source) else source.spelling)
    whole = content
    while isinstance(whole, Text | Group) and len(run := getattr(whole, "parts", None) or getattr(whole, "items")) == 1:  # noqa: B009
        whole = run[0]
    if (
        isinstance(whole, Const)
        and whole.place
        and whole.place.path in site.evaluator.loaded
        and not whole.place.path.lower().endswith(_PROSE)
        and _is_whole_file(whole.place.path, str(whole.value), site)
    ):
        try:
            return read_data(whole.place.path, str(whole.value), kind)  # type: ignore[arg-type]
        except BadFile as error:
            site.evaluator.problems.add(Problem(whole.place.path, str(error), error.line))
    elif isinstance(content, Text) and (data := parsed_with_holes(content, kind, site)):
        return data
    is_file = isinstance(source, FilePath | Const) or any(o.change == Change.REREAD for o in origins_of(content))
    return Opaque(lambda: origins_of(content), site, None, "fixed" if is_file else "")
