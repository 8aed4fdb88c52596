"""Finds, by text alone, the places where analysis starts."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from cachelint.knowledge.data import load
from cachelint.knowledge.names import words_for
from cachelint.knowledge.sdks import Sdks
from cachelint.knowledge.spellings import any_spelling
from cachelint.project.outline import Outline, Statement


class Kind(IntEnum):
    """Strongest first."""

    SEND = 0
    HTTP = 1
    FRAMEWORK = 2
    MESSAGE = 3  # a system message is made
    ARGUMENT = 4  # a system prompt or a tool list is passed or stored
    BUILDER = 5  # a function is named for the system prompt that it returns
    BODY = 6  # a dict has a cache key
    CONSTANT = 7  # a constant that is named for a system prompt is built
    ENTRY = 8  # a dict is given a system prompt that is built in place
    EDIT = 9  # a message that is seen to be the system's is given new text
    SCHEMA = 10  # a list in a tool's schema is made of something else
    AGEING = 11  # a stub is made to stand for what a message held
    LISTING = 12  # names are joined for a tool's description, or for the default of its parameter
    SECTION = 13  # an object that is named for a system prompt is given one more part
    DOCUMENT = 14  # a block for a document is made near a name that is drawn
    FETCH = 15  # a call gives a system message, and a list is added later on


class Anchor(NamedTuple):
    kind: Kind
    end: int  # of the text that gave it away


MAX_GETTERS = 8
# A pattern that opens with a word is searched for many times faster, and is compiled only if a file holds the word.
_Spellings = dict[str, str]
# Files are first searched as they are saved, so a pattern that spans lines must pass over comments and blank lines.
_GAP = r"(?:\s++|#.*){0,60}+"
_NEXT_LINE = rf".*+\n{_GAP}"
_NAMED_ROLE = r"[\w.]*(?:\.system|system_(?:message_)?role|(?<![A-Z])SYSTEM(?:_ROLE)?)\b"
_SYSTEM_MESSAGE = {
    "role": rf"""role["']?\s*[:=]\s*(?:["'](?:system|developer)["']|{_NAMED_ROLE})""",
    "System": rf"System(?:Message\(|PromptPart\(|\w*(?:Message|Prompt|Content|Turn|Msg)\w*\((?={_GAP}content=))",
    "Message.": r"Message\.(?:system|system_message|from_system)(?=\()",
    # One that is yielded is a notice for the log.
    "Message(": rf"""Message\((?<!yield Message\()(?={_GAP}(?:["']system["']|[\w.]+\.SYSTEM),)""",
}
_ADDS_A_LIST = re.compile(r"\.extend\(|\w \+= [\w.]+\n|\] \+ \w|, \*\w")
_THEN_AN_EDIT = rf"""(?:{_NEXT_LINE}){{1,4}}?[\w.]+?(?:\[\w+\])?(?:\[["']content["']\]|\.content)(?= \+?= )"""
_SYSTEM_EDIT = {
    test: re.escape(test) + r"(?:[^\n:]*+:|\), None\))" + _THEN_AN_EDIT
    for test in ('== "system"', "== 'system'", "Role.SYSTEM", ", SystemMessage)")
}
_SECTION = {".system_prompt": r"\.system_prompt\w*\.(?:add\w*|append)(?=\()"}
_SCHEMA_LIST = {
    key + quote: rf"""{key}{quote}(?=\]? ?[:=] (?:list\(|\[\*))""" for key in ("required", "enum") for quote in "\"'"
}
_LISTING = re.compile(r"\.join(?=\((?:self\.\w+|[\w.]*[A-Z_]{4})\))")
_DESCRIBES = re.compile(r"""\b(?:description["']?(?::| ?=)|default=)""")
_OF_A_TOOL = re.compile(any_spelling("tool-schemas"))
_STUB_WORDS = "|".join(words_for("stub"))
_STUB = {quote + "[": rf"{quote}\[(?=[^{quote}\n]{{0,50}}?(?i:{_STUB_WORDS}))" for quote in "\"'"}
_DRAWN_NAME = re.compile(r"""name["']?\]? ?[:=][^\n]{0,120}uuid""")
_DOCUMENT_SOURCE = re.compile(r"""source(?<!\wsource)["']?(?=[:=])""")
_CONSTANT = {word: rf"{word}\w*(?=(?:: str)? = (?:\({_GAP})?f[\"'])" for word in ("SYSTEM", "system")}
_BODY_KEY = {key: rf"""{key}(?<=["']{key})["']\s*[:\]]""" for key in ("messages", "contents", "input")}
_BODY_KEY["messages="] = r"messages=(?<!\wmessages=)"
# A helper in another module may do the posting.
_GIVEN_A_BODY = r"(?<![\w.])(?<!def )([\w.]++)\((?=[^()]*,[\s#]*+(?:\w+=)?(?:{})[\s#]*[,)])"
_NAMES_A_BODY = re.compile(r"""(?<!\w)(\w++)(?:: [^=\n]{1,40})? = \{[^{}]*["']model["']:""")
_CACHE_KEY = re.compile(r"""prompt_cache_key["']\s*[:\]]""")
_TOOLS = re.compile(r"tools=(?<!\wtools=)(?!None|\[\])")
_UNORDERED = re.compile(r"set\(|\.keys\(\) *[&|-]|as_completed")
_SET_ATTRIBUTE = re.compile(r"(self\.\w+)(?:: [^=\n]+)? = set\(")
_IMPORT_OPENINGS = ("from", r"import(?: [\w. ]{1,80}+,){0,30}")
_ASSIGNED = re.compile(r"\s*(?:self\.)?(\w+)(?:: [\w.]+)? = ")
_ALIAS = re.compile(r"(\w+)\s*(?::[^=\n]*)?=\s*(?:[\w.]+ or |[\w.]*partial\(\s*)?[\w.()]*$")


class AnchorFinder:
    def __init__(self, sdks: Sdks, framework_anchors: Callable[[Outline], Iterable[int]]) -> None:
        self._framework_anchors = framework_anchors
        endings = sorted({ending for send in sdks.sends for ending in send.get("endings", ())})
        self._endings: _Spellings = {}
        self._resources: dict[str, str] = {}  # the methods of each resource that may be kept in a variable
        links = "|".join(load("sdks.json")["ignored-links"])
        for head in sorted({ending.partition(".")[0] for ending in endings}):
            tails = [ending.partition(".")[2] for ending in endings if ending.partition(".")[0] == head]
            rest = rf"(?:\.(?:{links}))?\s*\.(?:{'|'.join(map(re.escape, tails))})" if all(tails) else ""
            self._endings[head] = rf"{head}(?<=\.{head}){rest}\b"
            self._resources |= {"." + head: "|".join(map(re.escape, tails))} if all(tails) else {}
        self._by_package: dict[str, set[str]] = {}
        for send in sdks.sends:
            for call in send["calls"]:
                package = re.findall(r"\w+", call)[0]
                if not any(call.endswith(ending) for ending in endings):
                    self._by_package.setdefault(package, set()).add(call.rpartition(".")[2])
        self._wrappers = sdks.wrappers.endings
        self._http = {method + "(": rf"{method}(?<!\w{method})(?=\()" for method in sdks.http["methods"]}
        self._endpoints = tuple(
            "/v1/messages" if ending == "/messages" else ending for ending in sdks.http["endpoints"]
        )
        self._named = {name: rf"""{name}(?<!\w_instructions)(?=(?:["']\])? ?\+?=(?!=))""" for name in sdks.prompt_names}
        self._named["system_instructions"] = r"system_instructions(?= ?\+?=(?!=))"
        self._named["system"] = r"""system(?==|["']\] \+?=)"""
        self._named |= {name + "(": rf"{name}(?<=\.{name})(?=\()" for name in sdks.system_adders}
        self._keyed = {
            name: rf"""{name}(?<=["']{name})(?=["']: (?:\({_GAP})?f["'])""" for name in (*sdks.prompt_names, "system")
        }
        self._builder = {"def ": rf"def (?:\w*_)?(?:{'|'.join(sdks.prompt_names)})\w*(?=\()"}

    def find(self, outline: Outline) -> list[Anchor]:
        found = {Anchor(Kind.SEND, end) for end in self._sends(outline)}
        found.update(Anchor(Kind.FRAMEWORK, end) for end in self._framework_anchors(outline))
        found.update(Anchor(Kind.HTTP, end) for end in self._posts(outline))
        found.update(self._others(outline))
        return sorted(found)

    def _sends(self, outline: Outline) -> Iterator[int]:
        text = outline.text
        patterns = _patterns_for(text, self._endings)
        words = [
            word for package, names in self._by_package.items() if _imports(text, package) for word in sorted(names)
        ]
        words = [word for word in (*words, *self._wrappers) if word in text]
        words += [found[1] for word in words for found in re.finditer(rf"{word}(?<!\w{word}) as (\w+)", text)]
        patterns += [re.compile(rf"{word}(?<!\w{word})(?<!def {word})\b(?![.\[]|\s*=)") for word in words]
        patterns += [
            re.compile(rf"{alias}(?<!\w{alias})\.(?:{methods})\b")
            for resource, methods in self._resources.items()
            for alias in _names_for(resource, text)
        ]
        for found in (found for pattern in patterns for found in in_code(outline, pattern)):
            if outline.code.startswith("(", found.end()):
                yield found.end()
            elif not outline.is_import(found.end()):
                yield from _uses_of_alias(outline, found)

    def _posts(self, outline: Outline) -> Iterator[int]:
        """The calls of an HTTP client or, where the file makes none, of a helper that is given the body."""
        text = outline.text
        has_payload = "json=" in text or "data=" in text or "content=" in text or "urlopen" in text
        senders = _patterns_for(text, self._http) if has_payload else []
        has_endpoint = any(ending in text for ending in self._endpoints)
        may_post = senders and (has_endpoint or _has_body(text))
        posts = [found for pattern in senders for found in in_code(outline, pattern)] if may_post else []
        yield from (found.end() for found in posts)
        are_definitions = all(text.endswith("def ", 0, found.start()) for found in posts)
        if has_endpoint and are_definitions and _has_body(text):
            bodies = "|".join(dict.fromkeys([*words_for("request-body"), *_NAMES_A_BODY.findall(text)]))
            yield from (found.end(1) for found in re.finditer(_GIVEN_A_BODY.format(bodies), outline.code))

    def _system_prompts(self, outline: Outline) -> Iterator[Anchor]:
        text = outline.text
        for kind, patterns in (
            (Kind.MESSAGE, _SYSTEM_MESSAGE),
            (Kind.ARGUMENT, self._named),
            (Kind.ENTRY, self._keyed),
            (Kind.BUILDER, self._builder),
            (Kind.CONSTANT, _CONSTANT),
            (Kind.EDIT, _SYSTEM_EDIT),
            (Kind.SECTION, _SECTION),
        ):
            matches = (found for pattern in _patterns_for(text, patterns) for found in pattern.finditer(text))
            yield from (Anchor(kind, found.end()) for found in matches if _is_live(outline, found))

    def _others(self, outline: Outline) -> Iterator[Anchor]:
        text = outline.text
        if "ystem" in text or "SYSTEM" in text or "developer" in text or "instructions" in text:
            built = list(self._system_prompts(outline))
            yield from built
            yield from (Anchor(Kind.FETCH, end) for end in _fetched_messages(outline, built))
        if "description" in text and "ool" in text:
            joins = (found for found in _LISTING.finditer(text) if _describes_a_tool(outline, found.start()))
            yield from (Anchor(Kind.LISTING, found.end()) for found in joins)
        if _TOOLS.search(text) and _UNORDERED.search(text):
            walks_a_set = any(re.search(rf"for \w+ in {name}\b", text) for name in _SET_ATTRIBUTE.findall(text))
            for found in in_code(outline, _TOOLS):
                statement = outline.at(found.start())
                if statement and (walks_a_set or _UNORDERED.search(outline.code, statement.start, statement.end)):
                    yield Anchor(Kind.ARGUMENT, found.end() - 1)
        if "set" in text and "ool" in text:
            lists = [found for pattern in _patterns_for(text, _SCHEMA_LIST) for found in pattern.finditer(text)]
            lists = lists if lists and _OF_A_TOOL.search(text) else []
            yield from (Anchor(Kind.SCHEMA, found.end()) for found in lists if _is_live(outline, found))
        if "messages" in text or "history" in text:
            stubs = (found for pattern in _patterns_for(text, _STUB) for found in pattern.finditer(text))
            yield from (Anchor(Kind.AGEING, found.end()) for found in stubs)
        if "uuid" in text and "ocument" in text:
            sources = filter(_is_of_a_drawn_document, _DOCUMENT_SOURCE.finditer(text))
            yield from (Anchor(Kind.DOCUMENT, found.end()) for found in sources if _is_live(outline, found))
        if "prompt_cache_key" in text:
            yield from (
                Anchor(Kind.BODY, found.end()) for found in _CACHE_KEY.finditer(text) if _is_live(outline, found)
            )


def _fetched_messages(outline: Outline, built: list[Anchor]) -> Iterator[int]:
    """The calls that give a system message to code which goes on to add a list, as it would a history."""
    text = outline.text
    lines = ((text.rfind("\n", max(end - 200, 0), end) + 1, end) for kind, end in built if kind == Kind.MESSAGE)
    homes = (outline.at(end - 1) for start, end in lines if start and text[start:end].lstrip().startswith("return "))
    getters = [rf"{home.name}(?<!\w{home.name})" for home in dict.fromkeys(homes) if home and home.kind == "def"]
    getters = getters[:MAX_GETTERS] + [f"_{word}" for word in words_for("system-message") if f"_{word}(" in text]
    for call in (call for name in getters for call in in_code(outline, re.compile(rf"{name}(?=\()"))):
        if (
            (home := outline.at(call.start()))
            and home.kind == "def"
            and outline.header_end(home) < call.end() <= outline.once(_last_list, home)
        ):
            yield call.end()


def _last_list(outline: Outline, statement: Statement) -> int:
    return max(
        (found.end() for found in _ADDS_A_LIST.finditer(outline.code, statement.start, statement.end)), default=0
    )


def _describes_a_tool(outline: Outline, offset: int) -> bool:
    line = outline.text[max(offset - 300, 0) : offset].rpartition("\n")[2]
    if not _DESCRIBES.search(line) or not (statement := outline.at(offset)):
        return False
    if statement.kind == "def" and offset < outline.header_end(statement):
        return "tool" in outline.code[statement.start : statement.header]
    return outline.once(_holds_a_schema, statement)


def _is_of_a_drawn_document(source: re.Match[str]) -> bool:
    around = source.string[max(source.start() - 1000, 0) : source.end() + 300]
    return "document" in around and "format" in around and _DRAWN_NAME.search(around) is not None


def _holds_a_schema(outline: Outline, statement: Statement) -> bool:
    return _OF_A_TOOL.search(outline.text, statement.start, statement.end) is not None


def _patterns_for(text: str, spellings: _Spellings) -> list[re.Pattern[str]]:
    return [re.compile(pattern) for word, pattern in spellings.items() if word in text]


def _names_for(ending: str, text: str) -> list[str]:
    """The names that are assigned what ends a line in this way."""
    ends = re.finditer(re.escape(ending) + r"[ \t]*[#\n]", text) if ending[1:] in text else ()
    lines = (text[text.rfind("\n", 0, end.start()) + 1 : end.start()] for end in ends)
    return sorted({found[1] for line in lines if (found := _ASSIGNED.match(line))})


def _has_body(text: str) -> bool:
    return "model" in text and any(pattern.search(text) for pattern in _patterns_for(text, _BODY_KEY))


def _imports(text: str, package: str) -> bool:
    return package in text and any(re.search(rf"{verb} [\w.]*{package}", text) for verb in _IMPORT_OPENINGS)


def in_code(outline: Outline, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """Matches outside strings and comments. The file is masked only if its plain text matches."""
    return pattern.finditer(outline.code) if pattern.search(outline.text) else iter(())


def _is_live(outline: Outline, found: re.Match[str]) -> bool:
    """For a match that may hold short strings: whether any of it, or what follows it, is code."""
    return bool(outline.code[found.start() : found.end() + 2].strip("~#"))


def _uses_of_alias(outline: Outline, found: re.Match[str]) -> Iterator[int]:
    """A send that is named but not called is handed to a runner, or kept under another name."""
    code = outline.code
    alias = _ALIAS.search(code[max(found.start() - 200, 0) : found.end()])
    if alias is None:
        yield found.end()
        return
    for name in dict.fromkeys([alias[1], *re.findall(rf"(\w+) = (?:self\.)?{alias[1]}[ \t#]*\n", code)]):
        yield from (use.end() for use in re.finditer(rf"{name}(?<!\w{name})(?=[(,])", code))
