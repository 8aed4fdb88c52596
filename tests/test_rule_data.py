"""Every JSON file in rules/ is a valid schema, or fits one."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry
from referencing.jsonschema import DRAFT202012

RULES = Path(__file__).parents[1] / "rules"
FILES = {path.relative_to(RULES).as_posix(): json.loads(path.read_bytes()) for path in sorted(RULES.rglob("*.json"))}
SCHEMAS = [name for name in FILES if name.startswith(("schemas/", "bodies/"))]
REGISTRY = Registry().with_resources((Path(name).name, DRAFT202012.create_resource(FILES[name])) for name in SCHEMAS)


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_schema_is_valid_and_refuses_something(name):
    Draft202012Validator.check_schema(FILES[name])
    assert not Draft202012Validator(FILES[name], registry=REGISTRY).is_valid(0)


@pytest.mark.parametrize("name", sorted(FILES.keys() - SCHEMAS))
def test_data_fits_the_schema_of_its_name_or_its_folder(name):
    schema = FILES[f"schemas/{name.split('/')[0].removesuffix('.json')}.json"]
    validator = Draft202012Validator(schema, registry=REGISTRY, format_checker=Draft202012Validator.FORMAT_CHECKER)
    assert [f"{error.json_path}: {error.message}" for error in validator.iter_errors(FILES[name])] == []


@pytest.mark.parametrize("name", ["names.json", "spellings.json"])
def test_the_code_asks_for_each_list_of_words(name):
    code = "".join(path.read_text(encoding="utf-8") for path in RULES.with_name("cachelint").rglob("*.py"))
    assert [key for key in FILES[name] if f'"{key}"' not in code and f"'{key}'" not in code] == []
