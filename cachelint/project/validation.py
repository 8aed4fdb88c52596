"""Checks a user's settings against the schemas in rules/, and words the mistakes."""

from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from cachelint.knowledge.data import load
from cachelint.project.errors import suggestion

TABLE_SCHEMAS = {"traffic": "traffic", "models": "model-overrides", "wrappers": "wrappers", "sources": "sources"}
TOML_WORDS = {
    "object": "a table",
    "array": "a list",
    "string": "a string",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
}


def settings_mistakes(table: Mapping[str, Any]) -> list[str]:
    mistakes = list(_mistakes(table, "settings", ()))
    if not mistakes:
        for key, schema in TABLE_SCHEMAS.items():
            if key in table:
                mistakes += _mistakes(table[key], schema, (key,))
    return mistakes


def _mistakes(value: Any, schema: str, parents: tuple[str, ...]) -> Iterator[str]:
    for error in Draft202012Validator(load(f"schemas/{schema}.json")).iter_errors(value):
        closest = best_match([error])
        steps = (*parents, *closest.absolute_path)
        where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
        yield from _explain(closest, where)


def _explain(error: ValidationError, where: str) -> Iterator[str]:
    expected: Any = error.validator_value
    given: Any = error.instance
    schema: Any = error.schema
    if error.validator == "additionalProperties" and "patternProperties" not in schema:
        known = schema.get("properties", {})
        for key in given:
            if key not in known:
                yield f"unknown setting '{where + '.' if where else ''}{key}'.{suggestion(key, known)}"
    elif error.validator == "type":
        kinds = [expected] if isinstance(expected, str) else expected
        yield f"'{where}' must be {' or '.join(TOML_WORDS.get(kind, kind) for kind in kinds)}, not {given!r}"
    elif error.validator == "enum":
        choices = [str(choice) for choice in expected]
        yield f"'{where}' must be one of {', '.join(choices)}, not {given!r}.{suggestion(str(given), choices)}"
    elif error.validator == "pattern":
        yield f"'{where}' cannot be {given!r}. {schema.get('description', '')}"
    else:
        yield f"'{where}': {error.message}"
