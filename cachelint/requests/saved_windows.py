"""Windows that are cut as a history is saved, and so act on the next call, which loads it."""

import re
from collections.abc import Iterator
from functools import partial

from cachelint.evaluate.calls import enter, targets
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.sequences import items_of, leaves
from cachelint.knowledge.names import opens_with
from cachelint.model.cadence import Change
from cachelint.model.places import Place
from cachelint.model.values import Group, Origin
from cachelint.project.searches import occurs
from cachelint.requests.schedules import calls_in
from cachelint.requests.timing import waits_for_the_user
from cachelint.syntax.graph import NO_NODE, Op

_STEPS = 400
_LAST_FEW = re.compile(r"\[-[\w.* ]+:\]")
_CUT_IN_PLACE = re.compile(r"del [\w.]+\[\d?: ?-|(?:\.\w++|\[:\]) = [^\n]{0,80}\[-[\w.* ]+:\]")
_WORD = re.compile(r"[A-Za-z]{2,}")
_SAYS_NOTHING = frozenset(("self", "json", "await", "text"))
_LATER_FORMS = (Op.MUTATE, Op.EFFECT, Op.ADOPT, Op.AFTER, Op.CARRIED, Op.BINARY, Op.SLICE, Op.TYPED, Op.USE, Op.OR)


def saved_window(frames: list[Frame], loaded: set[Place]) -> Origin | None:
    """The cause, if code around a send cuts a history whose unknown turns come from one of these places."""
    turn = next((at + 1 for at, frame in enumerate(frames) if frame.parent and waits_for_the_user(frame)), len(frames))
    for cut in (cut for frame in frames[:turn] for cut in (*_cuts_saved_by(frame), *_cuts_in_place(frame))):
        value = cut.evaluator.effort.glance(partial(cut.frame.value, cut.index), _STEPS)
        for run in items_of(value, cut) if value else ():
            if type(run) is Group and any(getattr(turn, "place", None) in loaded for turn in leaves(run.items)):
                return next((origin for origin in run.origins if origin.change == Change.WINDOW), None)
    return None


def _cuts_saved_by(frame: Frame) -> Iterator[Site]:
    saves = calls_in(frame, [name for name in frame.graph_index.calls if opens_with(name, "saving")])
    if occurs(_LAST_FEW, frame.code.snippet.text):
        saves += frame.sites(Op.SET_ITEM)
    for save in saves:
        for given in _given_to(save) if save.node.scope == frame.scope else ():
            if _is_put_back(given, save):
                yield from [given] if given.node.op == Op.SLICE else _cuts_inside(save)


def _cuts_in_place(frame: Frame) -> Iterator[Site]:
    """`del turns[:-20]` or `state.turns = state.turns[-20:]`, on a list that the function was handed."""
    if not occurs(_CUT_IN_PLACE, frame.code.snippet.text):
        return
    edits = (edit for edit in frame.sites(Op.MUTATE) if edit.node.data[0] in ("$delete", "$splice"))
    stores = (store for store in frame.sites(Op.SET_ATTR) if occurs(_CUT_IN_PLACE, store.text))
    yield from (cut for cut in (*edits, *(store.operand_site(1) for store in stores)) if cut.node.scope == frame.scope)


def _given_to(save: Site) -> Iterator[Site]:
    """Its arguments, and those of a call among them, such as `dumps`."""
    for position in range(1, len(save.node.args)):
        given = save.operand_site(position)
        yield from _given_to(given) if given.node.op == Op.CALL else [given]


def _is_put_back(given: Site, save: Site) -> bool:
    """Whether a list is saved as often as it is loaded, and under a word that the load also spells."""
    load = given
    while load.node.op in _LATER_FORMS and load.node.args[0] != NO_NODE:
        load = load.operand_site(0)
    if load.node.op not in (Op.CALL, Op.INDEX) or load.node.scope != save.node.scope:
        return False
    words = set(_WORD.findall(load.text)) - _SAYS_NOTHING
    return not words.isdisjoint(_WORD.findall(save.text.replace(given.text, "")))


def _cuts_inside(save: Site) -> Iterator[Site]:
    for function, arguments, _ in targets(save)[:1] if save.node.op == Op.CALL else ():
        if occurs(_LAST_FEW, function.source) and (inner := enter(save, function, arguments)):
            yield from (cut for cut in inner.sites(Op.SLICE) if cut.node.scope == NO_NODE)
