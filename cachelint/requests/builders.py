"""Weak anchors: places that make a system prompt or a tool list, whether or not its send can be reached."""

import re

from cachelint.evaluate.callers import Callers
from cachelint.evaluate.calls import arguments_at
from cachelint.evaluate.constants import is_none
from cachelint.evaluate.frames import Site
from cachelint.evaluate.guards import depends_on_the_history
from cachelint.evaluate.hierarchy import field_names, outside_bases
from cachelint.evaluate.merging import is_spliced, join
from cachelint.evaluate.objects import Arguments, External, Function, Instance, options_of
from cachelint.evaluate.sequences import items_of
from cachelint.evaluate.spots import Definition, Spot
from cachelint.knowledge.names import ends_with, opens_with, says, word_pattern, words_for
from cachelint.model.values import Const, Items, Record, Unknown, Value
from cachelint.project.outline import Outline
from cachelint.project.searches import occurs
from cachelint.requests.ageing import ageing_submissions, may_age_messages
from cachelint.requests.anchors import Anchor, Kind
from cachelint.requests.assembly import Submission
from cachelint.requests.documents import document_submissions
from cachelint.requests.graph_state import is_in_a_middleware, with_graph_state
from cachelint.requests.schedules import called_name
from cachelint.requests.sends import conversation
from cachelint.requests.system_messages import A_NOTE, as_blocks, body_around, prose_of, text_parts
from cachelint.requests.variants import Picker
from cachelint.syntax.graph import NO_NODE, RESULT, Op

_WHOLE = {
    Kind.MESSAGE: (Op.DICT, Op.CALL),
    Kind.BODY: (Op.DICT, Op.SET_ITEM),
    Kind.ENTRY: (Op.DICT,),
    Kind.EDIT: (Op.SET_ITEM, Op.SET_ATTR),
    Kind.SCHEMA: (Op.DICT, Op.SET_ITEM),
    Kind.AGEING: (Op.CONST, Op.TEXT),
    Kind.ARGUMENT: (Op.CALL, Op.SET_ATTR, Op.SET_ITEM),
    Kind.LISTING: (Op.CALL,),
    Kind.SECTION: (Op.CALL,),
    Kind.DOCUMENT: (Op.DICT, Op.CALL),
    Kind.FETCH: (Op.CALL,),
}
_OF_A_MESSAGE = (Kind.MESSAGE, Kind.FETCH)
_UNMISTAKABLE = re.compile(rf"(?:{word_pattern('system-prompt')}\w*|tools)$", re.I)
_GIVEN_A_PROMPT = re.compile(rf"=\s*(?:self\.)?{word_pattern('system-prompt')}\s*[,)]")
_WITH_A_ROLE = re.compile(r"\(\s*role=[^\n]*,\s*content=")
_RETURNS_A_VALUE = re.compile(r"\breturn [\w\[{f~]+(?!\w*[.(])")
_PLAIN_VALUE = re.compile(rf"\s*=\s*(?:None|~+|(?:self\.)?\w*{word_pattern('instructions')})\s*[,)\n]")


def spot_of(anchor: Anchor, outline: Outline, callers: Callers) -> Spot | None:
    """The node that an anchor stands for. None where its text shows that nothing is built there."""
    statement = outline.at(anchor.end - 1)
    if statement is None or statement.kind == "class":
        return None
    definition = Definition(outline, statement)
    function = callers.function_of(definition)
    if function and anchor.kind == Kind.LISTING:
        return callers.spot_around(outline, anchor.end, Op.CALL)
    if function and (anchor.end < outline.header_end(statement)) != (anchor.kind == Kind.BUILDER):
        return None
    if anchor.kind == Kind.ARGUMENT and _is_passed_along(outline, anchor.end, function):
        return None
    if anchor.kind in _OF_A_MESSAGE and function and opens_with(function.name, "logging"):
        return None
    if anchor.kind == Kind.AGEING and not (function and may_age_messages(function)):
        return None
    if anchor.kind == Kind.CONSTANT:
        return None if function else _constant(definition, anchor, callers)
    if function and _is_unused(function, callers, anchor.kind):
        return None
    graph, parsed = callers.graph_of(definition), callers.evaluator.parse(outline, statement)
    if graph is None or parsed is None:
        return None
    if anchor.kind == Kind.BUILDER:
        is_no_builder = opens_with(graph.name, "handling") or ends_with(graph.name, "envelope")
        result = None if is_no_builder else graph.exits.get(RESULT)
        return None if result is None else Spot(definition, result)
    return callers.innermost(definition, parsed[0].snippet.own_offset(anchor.end - 1), _WHOLE[anchor.kind])


def _constant(definition: Definition, anchor: Anchor, callers: Callers) -> Spot | None:
    """A prompt that is built at import, if anything reads it."""
    outline, statement, _ = definition
    name = outline.code[statement.start : anchor.end].strip()
    if not name.isidentifier():
        return None
    is_read = any(callers.evaluator.index.search(name, re.compile(rf"{name}\b(?!(?:: str)? = )")))
    graph = callers.graph_of(definition) if is_read else None
    return Spot(definition, graph.exits[name]) if graph and name in graph.exits else None


def _is_passed_along(outline: Outline, end: int, function: Function | None) -> bool:
    plain = _PLAIN_VALUE.match(outline.code, end)
    name = plain[0].strip(" =,)\n") if plain else ""
    is_made_here = function is not None and name.isidentifier() and re.search(rf"\s{name} \+?= ", function.source)
    return plain is not None and not is_made_here and not name.startswith("self.")


def _is_unused(function: Function, callers: Callers, kind: Kind) -> bool:
    """Nothing calls it, no framework is handed it, and it passes on nothing that it builds."""
    if (
        function.decorators.strip()
        or function.name.startswith("__")
        or (function.owner and outside_bases(function.owner))
    ):
        return False
    sends = (
        kind in (Kind.ARGUMENT, Kind.ENTRY)
        or "await " in function.source
        or not occurs(_RETURNS_A_VALUE, function.source)
    )
    if sends and kind != Kind.BUILDER:
        return False
    lead = r"[.\"']" if function.owner else r"\W"
    pattern = re.compile(rf"{function.name}\b(?<={lead}{function.name})(?<!def {function.name})")
    return next(callers.evaluator.index.search(function.name, pattern), None) is None


def built_submissions(site: Site, anchor: Anchor) -> list[Submission]:
    body: Value | None
    if anchor.kind == Kind.AGEING:
        return ageing_submissions(site)
    if anchor.kind == Kind.DOCUMENT:
        return document_submissions(site)
    if anchor.kind == Kind.LISTING:
        tool = Record({"description": site.frame.value(site.index)}, site.place)
        return [Submission(Record({"tools": Items((tool,))}), "unknown", site.place, sent=False)]
    if anchor.kind == Kind.SECTION:
        return [Submission(_of_section(site), "unknown", site.place, sent=False)]
    if anchor.kind == Kind.FETCH and depends_on_the_history(site):
        return []
    if anchor.kind in _OF_A_MESSAGE:
        body = body_around(site)
        if body and is_in_a_middleware(site):
            body = Record(with_graph_state({"messages": conversation(body.get("messages"), site)}, site))
    elif anchor.kind == Kind.BODY:
        body = site.frame.value(site.index)
    elif anchor.kind == Kind.EDIT:
        body = _of_edit(site)
    elif anchor.kind == Kind.SCHEMA:
        body = _of_schema(site, _name_before(site, anchor))
    elif anchor.kind == Kind.ENTRY:
        whole = site.frame.value(site.index)
        prompt = whole.get(_name_before(site, anchor)) if isinstance(whole, Record) else None
        body = _of_prompt(prompt, site) if prompt else None
    elif anchor.kind in (Kind.BUILDER, Kind.CONSTANT):
        body = _of_prompt(site.frame.value(site.index), site)
    else:
        body = _of_argument(site, anchor)
    if (
        isinstance(body, Record)
        and anchor.kind not in (*_OF_A_MESSAGE, Kind.BODY, Kind.EDIT, Kind.SCHEMA)
        and not _is_for_a_model(body, site, anchor)
    ):
        return []
    return [Submission(body, "unknown", site.place, sent=False)] if isinstance(body, Record) else []


def _is_for_a_model(body: Record, site: Site, anchor: Anchor) -> bool:
    """Plenty of things have instructions or a system. Under those names only prose for a model counts as a prompt."""
    if _UNMISTAKABLE.search(site.frame.code.outline.text, max(anchor.end - 40, 0), anchor.end):
        return True
    if _GIVEN_A_PROMPT.match(site.frame.code.outline.code, anchor.end):
        return True
    if _name_before(site, anchor) in site.evaluator.sdks.system_adders or is_in_a_middleware(site):
        return True
    prose = _longest_prose(body.fields.get("system"))
    makes_a_message = "messages" in body.fields or _WITH_A_ROLE.search(site.frame.code.snippet.text) is not None
    is_a_prompt = makes_a_message or (len(prose) > A_NOTE and "system_" in _name_before(site, anchor))
    return (anchor.kind == Kind.BUILDER and is_a_prompt) or says(prose, "address")


def _longest_prose(text: Value | None) -> str:
    picker = Picker()
    return max((prose_of(text_parts(text, picker)) for _ in picker.variants()), key=len)


def _of_prompt(prompt: Value, site: Site) -> Record | None:
    callback = next((option for option in options_of(prompt) if isinstance(option, Function)), None)
    if callback:
        # A framework runs it before each request of a conversation.
        text = site.evaluator.call(callback, Arguments(starred=[Const(None)]), site)
        return Record({"system": text, "messages": conversation(None, site)})
    if (isinstance(prompt, Items) and prompt.kind == "tuple") or "path" in getattr(prompt, "fields", ()):
        return None
    if any("messages" in getattr(option, "fields", ()) for option in options_of(prompt)):
        return None  # a whole request, most of whose fields are no text
    if isinstance(prompt, Record) and "role" in prompt.fields:
        return Record({"messages": Items((prompt,))})
    if any(isinstance(option, Instance) for option in options_of(prompt)):
        prompt = join([text for text in map(_content_of, options_of(prompt)) if text] or [prompt])
    return Record({"system": prompt})


def _content_of(prompt: Value) -> Value | None:
    """The text of a system prompt that may be a message object of the project."""
    if isinstance(prompt, Instance):
        return as_blocks(prompt.lookup("content") or prompt) if prompt.exact else None
    return None if is_none(prompt) else prompt


def _name_before(site: Site, anchor: Anchor) -> str:
    return str(re.findall(r"\w+", site.frame.code.outline.text[max(anchor.end - 40, 0) : anchor.end])[-1])


def _of_argument(site: Site, anchor: Anchor) -> Record | None:
    if site.node.op != Op.CALL:
        body = _of_prompt(site.operand(-1), site)
        if body and "messages" not in body.fields and (_is_beside_a_history(site) or is_in_a_middleware(site)):
            return Record({**body.fields, "messages": conversation(None, site)})
        return body
    if called_name(site) in site.evaluator.sdks.counters:
        return None
    name = _name_before(site, anchor)
    arguments = arguments_at(site)
    if name in site.evaluator.sdks.system_adders and (added := arguments.get(0)):
        return Record({"system": added, "messages": conversation(None, site)})
    value = arguments.get(None, name) if name in arguments.named else None
    if value is None or name == "tools":
        return Record({"tools": value}) if value else None
    body = _of_prompt(value, site)
    if body and "system" in body.fields and is_in_a_middleware(site):
        return Record(with_graph_state({**body.fields, "messages": conversation(None, site)}, site))
    asked = arguments.get(None, *words_for("history-field"), *words_for("question-field")) or arguments.get(0)
    if body and asked and "messages" not in body.fields and not isinstance(asked, Instance | Function):
        return Record({**body.fields, "messages": asked})
    return body


def _is_beside_a_history(store: Site) -> bool:
    """Whether a prompt is stored in a request object, whose class also declares a field for earlier turns."""
    if store.node.op != Op.SET_ATTR or store.text.startswith("self."):
        return False
    classes = (one.cls for one in options_of(store.operand(0)) if isinstance(one, Instance) and one.cls)
    return any(name in words_for("history-field") for cls in classes for name in field_names(cls))


def _of_section(addition: Site) -> Record:
    arguments = arguments_at(addition)
    section = arguments.get(None, "content", "text") or next(reversed(arguments.all_positional()), Unknown())
    text = section.given("content", "text") if isinstance(section, External) else _content_of(section)
    return Record({"system": text or section})


def _of_schema(site: Site, key: str) -> Record | None:
    whole = site.frame.value(site.index) if site.node.op == Op.DICT else Record({key: site.operand(2)})
    listed = whole.get(key) if isinstance(whole, Record) else None
    return Record({"tools": Items((Record({key: listed}, site.place),))}) if listed else None


def _of_edit(store: Site) -> Record | None:
    """The new text, ahead of the list that the message is taken from."""
    if store.node.data[store.node.op == Op.SET_ATTR]:  # it only writes an edited message back
        return None
    message = store.operand_site(0)
    loop = store.frame.at(message.node.scope) if message.node.scope != NO_NODE else None
    holder = message if message.node.op == Op.INDEX else loop if loop and loop.node.args[0] != NO_NODE else None
    turns = Items(tuple(filter(is_spliced, items_of(holder.operand(0), holder) if holder else ())))
    return Record({"system": store.operand(-1), "messages": turns, "tools": Items(())})
