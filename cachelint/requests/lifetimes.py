"""Objects that are made for one call of one method."""

from cachelint.evaluate.frames import Site
from cachelint.syntax.graph import NO_NODE, Op


def is_used_once(construction: Site) -> bool:
    """As in `Agent().ask(question)`, in a function or a loop, with or without a variable between the two."""
    frame = construction.frame
    if frame.function is None and frame.parent is None:
        return False
    forms, takers = [construction.index], frame.graph_index.takers
    for form in forms:
        forms += [at for at in takers(form, Op.EFFECT) if frame.nodes[at].args[0] == form]
    others = (frame.nodes[at] for at in {at for form in forms for at in takers(form)}.difference(forms))
    uses = [node for node in others if node.op != Op.CARRIED or node.args[2] == NO_NODE]
    is_kept = not set(forms).isdisjoint(frame.graph.exits.values())
    return not is_kept and len(uses) == 1 and uses[0].op == Op.ATTR and uses[0].scope == construction.node.scope
