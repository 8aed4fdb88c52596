"""Objects that are made for one call of one method."""

from cachelint.evaluate.frames import Site
from cachelint.syntax.graph import NO_NODE, Op


def is_used_once(construction: Site) -> bool:
    """As in `Agent().ask(question)`, in a function or a loop, with or without a variable between the two."""
    frame = construction.frame
    if frame.function is None and frame.parent is None:
        return False
    forms, uses = {construction.index}, []
    for index, node in enumerate(frame.nodes):
        if node.op == Op.EFFECT and node.args[0] in forms:
            forms.add(index)
        elif not forms.isdisjoint(node.args) and not (node.op == Op.CARRIED and node.args[2] != NO_NODE):
            uses.append(node)
    is_kept = not forms.isdisjoint(frame.graph.exits.values())
    return not is_kept and len(uses) == 1 and uses[0].op == Op.ATTR and uses[0].scope == construction.node.scope
