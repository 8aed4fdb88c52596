"""A weak anchor: a document gets a new name each time the history that holds it is converted."""

from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.objects import External
from cachelint.evaluate.origins import origins_of
from cachelint.knowledge.names import mentions
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Const, Items, Record, Unknown
from cachelint.project.searches import occurs
from cachelint.requests.assembly import Submission, left_to_callers
from cachelint.requests.conversions import CONVERTED_AGAIN
from cachelint.requests.roles import names_of_messages
from cachelint.requests.sends import conversation


def document_submissions(block: Site) -> list[Submission]:
    """A name that is drawn once, as a file joins the history, is harmless."""
    made = block.frame.value(block.index)
    name = made.get("name") if isinstance(made, Record) else made.given("name") if isinstance(made, External) else None
    drawn = [origin for origin in (origins_of(name) if name else ()) if origin.change == Change.RANDOM]
    if not drawn or drawn[0].assumption or drawn[0].cadence is not None:
        return []
    walk = next(filter(_walks_a_history, block.frame.outwards()), None)
    if walk is None:
        return [left_to_callers(block)]
    origin = drawn[0]._replace(moment=None, cadence=Cadence.CALL, assumption=CONVERTED_AGAIN)
    message = Record({"role": Const("user"), "content": Unknown((origin,), "a document's name", block.place)})
    return [
        Submission(Record({"messages": conversation(Items((message,)), block)}), "unknown", block.place, sent=False)
    ]


def _walks_a_history(frame: Frame) -> bool:
    """Whether it is a pass of a loop over messages that sends none."""
    if frame.parent is None:
        return False
    loop = frame.at(frame.scope)
    header = frame.code.snippet.text[loop.node.start :].partition("\n")[0]
    return bool(mentions(header, "messages") or names_of_messages(loop.text)) and not occurs(
        loop.evaluator.sdks.called, loop.text
    )
