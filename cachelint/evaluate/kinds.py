"""What `isinstance` says of a value, and what is left of a choice once it has been tested."""

from cachelint.evaluate.frames import Frame
from cachelint.evaluate.hierarchy import lineage
from cachelint.evaluate.merging import each_option, is_string
from cachelint.evaluate.objects import MISSING, Class, External, Function, Instance, Opaque, Rendered
from cachelint.model.values import Choice, Const, Items, Record, Unknown, Value, force
from cachelint.syntax.graph import Op

_TYPE_NAMES = {"list": ("list", "List", "Sequence", "Iterable"), "tuple": ("tuple", "Sequence", "Iterable")}


def is_instance(value: Value, wanted: Value) -> bool | None:
    outcomes = [_is_a(value, force(kind)) for kind in (wanted.items if isinstance(wanted, Items) else (wanted,))]
    return True if True in outcomes else None if None in outcomes else False


def narrowed(frame: Frame, test: int, side: int, holds: bool) -> Value:
    """One side of a branch. If it is the very value whose type was tested, it lacks the options that failed."""
    value, node = frame.value(side), frame.nodes[test]
    if type(value) is not Choice or node.op != Op.CALL or len(node.args) != 3 or node.args[1] != side:
        return value
    if frame.nodes[node.args[0]].data != "isinstance":
        return value
    left = _passing(value, frame.value(node.args[2]), holds)
    return value if left is MISSING else left


def _passing(value: Value, wanted: Value, holds: bool) -> Value:
    if isinstance(value, Choice):
        return each_option(value, lambda option: _passing(option, wanted, holds))
    return MISSING if is_instance(value, wanted) is (not holds) else value


def _is_a(value: Value, kind: Value) -> bool | None:
    if isinstance(kind, Class):
        if isinstance(value, Instance) and value.cls:
            return True if kind in lineage(value.cls) else False if value.exact else None
        return None if isinstance(value, Unknown) else False
    if not isinstance(kind, External):
        return None
    name = kind.name.rpartition(".")[2]
    if is_string(value) or isinstance(value, Rendered) or getattr(value, "shape", "") == "text":
        return name == "str" if not isinstance(value, Opaque) or name != "int" else None
    if isinstance(value, Items):
        return name in _TYPE_NAMES.get(value.kind, (value.kind, "frozenset"))
    if isinstance(value, Record):
        return True if name in ("dict", "Mapping", "Dict") else False if name.islower() else None
    is_the_projects = isinstance(value, Class | Function) or (isinstance(value, Instance) and value.cls)
    if is_the_projects and name in ("str", "list", "dict"):
        return False
    return type(value.value).__name__ == name if type(value) is Const else None
