"""The validators of a pydantic model, which run when an object is made."""

import re

from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import lineage, methods_of, per_class
from cachelint.evaluate.objects import Arguments, Class, Function
from cachelint.knowledge.spellings import any_spelling
from cachelint.model.values import Unknown, Value

_OF_THE_MODEL = re.compile(rf"""{any_spelling("model-validators")}\(\s*mode=["']after""")
_OF_FIELDS = re.compile(rf"[@.]{any_spelling('field-validators')}\(([^)]*)")
_ANY = re.compile(rf"(?:{any_spelling('field-validators')}|{any_spelling('model-validators')})\(")


def model_validators(cls: Class) -> list[str]:
    """The names of the methods that are handed the finished object."""
    return [method.name for method, decorators in _validators(cls) if _OF_THE_MODEL.search(decorators)]


def validated(value: Value, cls: Class, field: str, site: Site) -> Value:
    """What the validators of a field make of the value that is passed for it."""
    for method, decorators in _validators(cls):
        found = _OF_FIELDS.search(decorators)
        if found and "wrap" not in found[1] and field in re.findall(r"""(?<!=)["'](\w+)["']""", found[1]):
            value = site.evaluator.call(method, Arguments([cls, value], starred=[Unknown()]), site, field)
    return value


@per_class
def _validators(cls: Class) -> list[tuple[Function, str]]:
    """Each with its decorators as they are written."""
    if not any(_ANY.search(one.outline.code, one.statement.start, one.statement.end) for one in lineage(cls)):
        return []
    methods = (method for method in methods_of(cls) if _ANY.search(method.decorators))
    return [(one, one.scope.outline.text[one.statement.start : one.statement.header]) for one in methods]
