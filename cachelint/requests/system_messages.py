"""The request that a system message stands for, where its send is not known."""

import re
from functools import partial

from cachelint.evaluate.frames import Site
from cachelint.evaluate.merging import Run, each_option, identity, is_spliced
from cachelint.evaluate.objects import Instance, options_of
from cachelint.evaluate.sequences import leaves, map_items
from cachelint.evaluate.writers import CONSTRUCTORS
from cachelint.knowledge.names import mentions, opens_with, says
from cachelint.model.values import Choice, Const, Count, Group, Items, Record, Text, Unknown, Value, force
from cachelint.project.searches import occurs
from cachelint.requests.measuring import is_only_measured
from cachelint.requests.schedules import called_name
from cachelint.requests.variants import Picker
from cachelint.requests.walking import Walker, Within
from cachelint.syntax.graph import NO_NODE, Op

MAX_FORMS = 40
A_NOTE = 300  # characters
STEPS_FOR_THE_LIST = 2500
_CARRY_FIRST = (Op.MUTATE, Op.EFFECT, Op.AFTER, Op.ADOPT, Op.SET_ITEM, Op.TYPED, Op.STAR, Op.USE, Op.CARRIED)
_HAS_A_STATUS = re.compile(r"""[(,{]\s*(?:status=|["']status["']: )["']""")
_CUTS_IN_PLACE = re.compile(r"\.clear\(\)|:[^\[\]\n]*\] = ")


def text_parts(text: Value | None, picker: Picker | None = None) -> list[Value]:
    return [part for part, _ in Walker(picker or Picker()).each(text, Within(), Text)]


def prose_of(parts: list[Value]) -> str:
    return "".join(str(part.value) for part in parts if type(part) is Const)


def body_around(site: Site) -> Record | None:
    forms = (_as_message(option, site) for option in options_of(site.frame.value(site.index)))
    message = next((form for form in forms if isinstance(form, Record)), None)
    if message is None or _is_an_event(site) or _is_a_note_in_a_history(message, site):
        return None
    if is_only_measured(site):
        return None
    holders = _lists_holding(site)
    if any(
        site.frame.nodes[node].op == Op.AFTER and site.frame.nodes[node].start < site.node.start for node in holders
    ):
        return None  # one of many that a loop collects, and no prompt for a send of its own
    frame = site.frame
    while holders and frame.nodes[holders[-1]].op == Op.BRANCH:
        holders.pop()  # the other side need not hold the message
    for node in reversed(holders):
        value = site.evaluator.effort.glance(partial(frame.value, node), STEPS_FOR_THE_LIST)
        if value is None:
            rest = _rest_for_any_caller(site, node) or _unread_rest(frame.at(holders[0]))
            return Record({"messages": Items((message, *rest))})
        for whole in options_of(value):
            if isinstance(whole, Items) and any(_is_form_of(leaf, site) for leaf in leaves(whole.items)):
                return Record({"messages": Items(map_items(whole.items, lambda item: _as_message(item, site)))})
    return Record({"messages": Items((message,))})


def _is_an_event(message: Site) -> bool:
    """Whether a message is made only to be shown to the user, or is an item of a response, which has a status."""
    if occurs(_HAS_A_STATUS, message.text):
        return True
    takers = message.frame.graph_index.takers
    calls = (at for made in (message.index, *takers(message.index, Op.LIST)) for at in takers(made, Op.CALL))
    return any(mentions(called_name(message.frame.at(at)), "notice") for at in calls)


def _is_a_note_in_a_history(message: Record, site: Site) -> bool:
    """A few words with the system role that join a kept history, or that a compaction leaves in it, open no prompt."""
    function = site.frame.function
    if function is None or function.name in CONSTRUCTORS or opens_with(function.name, "set-up"):
        return False
    is_added = _joins_a_kept_list(site) or mentions(function.dotted_name, "compaction")
    replaces_turns = occurs(_CUTS_IN_PLACE, function.source)
    if not (is_added or replaces_turns):
        return False
    parts = text_parts(message.fields.get("content"))
    prose = prose_of(parts)
    if not prose or len(prose) >= A_NOTE or says(prose, "address"):
        return False
    return (is_added and type(parts[0]) is Const) or (replaces_turns and mentions(prose, "compaction", "summary"))


def _joins_a_kept_list(message: Site) -> bool:
    frame = message.frame
    calls = map(frame.at, frame.graph_index.takers(message.index, Op.CALL))
    for method in (call.operand_site(0) for call in calls):
        if method.node.op == Op.ATTR and opens_with(method.node.data, "addition"):
            return method.node.data != "append" or method.operand_site(0).node.op == Op.ATTR
    return False


def _rest_for_any_caller(made: Site, holder: int) -> Run:
    """The runs of turns behind a message with no caller known, where what one passes is too much work to read."""
    function, frame = made.frame.function, made.frame
    entry = made.evaluator.entry_frame(function) if function and frame.caller and not function.closure else None
    whole = entry.memo.get(holder) if entry else None
    if entry is None or not isinstance(whole, Items):
        return ()
    first, *rest = whole.items or (whole,)
    opens = any(_is_form_of(leaf, entry.at(made.index)) for leaf in leaves((first,)))
    return map_items(tuple(filter(is_spliced, rest)), partial(_as_message, site=made)) if opens else ()


def _unread_rest(holder: Site) -> tuple[Value, ...]:
    """The list that a message is put at the head of, when it is too much work to read."""
    is_first = ".insert(0" in holder.text
    return (Group((Unknown(label=holder.label, place=holder.place, lost=True),), Count.MANY),) if is_first else ()


def _is_form_of(item: Value, site: Site) -> bool:
    made = set(map(identity, options_of(site.frame.value(site.index))))
    return any(identity(option) in made for option in options_of(force(item)))


def _as_message(value: Value, site: Site) -> Value:
    """An object of the project's own message class, as a dict."""
    value = force(value)
    if isinstance(value, Choice):
        return each_option(value, partial(_as_message, site=site))
    if not (isinstance(value, Instance) and value.cls and value.exact):
        return value
    role = value.lookup("role") or (Const("system") if value.cls.label.startswith("System") else None)
    content = value.lookup("content")
    return Record({"role": role, "content": as_blocks(content)}, site.place) if role and content else value


def as_blocks(content: Value) -> Value:
    """Content with the text of each object of the project's own block class in its place."""
    content = force(content)
    if isinstance(content, Items):
        return Items(map_items(content.items, as_blocks), content.kind, content.place)
    text = content.lookup("text") if isinstance(content, Instance) and content.cls and content.exact else None
    return text or content


def _lists_holding(made: Site) -> list[int]:
    """The later and later forms of the list that a node's value is put into."""
    graph, holders = made.frame.graph, {made.index}
    found: list[int] = []
    for index in made.frame.graph_index.downstream(made.index):
        node = graph.nodes[index]
        carried = graph.nodes[node.args[0]].args[0 if node.data else 2 :] if node.op == Op.AFTER else ()
        if node.op in (Op.LIST, Op.BINARY, Op.MUTATE, Op.SET_ITEM):
            takes = node.args
        else:
            takes = node.args[1:] if node.op == Op.BRANCH else node.args[:1] if node.op in _CARRY_FIRST else ()
        is_beside_it = node.op == Op.LIST and node.data == "tuple" and bool(found)  # as in `return system, messages`
        if not holders.isdisjoint((*takes, *carried)) and node.op != Op.CARRIED and not is_beside_it:
            holders.add(index)
            found += [index] if node.scope in (NO_NODE, made.node.scope) else []
            if len(holders) > MAX_FORMS:
                break
    return found[-6:]
