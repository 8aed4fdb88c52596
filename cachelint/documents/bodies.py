"""Tells request bodies from other data that uses the same words."""

from collections.abc import Iterator
from functools import cache
from typing import Any

lazy from jsonschema import Draft202012Validator

from cachelint.documents.placeholders import has_placeholder
from cachelint.knowledge.data import load, names_in

_TURN_KEYS = ("messages", "input", "contents")
_PROMPT_KEYS = (*_TURN_KEYS, "system", "instructions", "systemInstruction", "system_instruction")
_TEXT_KEYS = ("content", "text", "parts")
_ANSWERING_ROLES = ("assistant", "model")
_SHORTEST_SENTENCE = 8
_SHORTEST_TEMPLATE = 1000  # characters


def has_key(data: dict[str, Any], purpose: str) -> bool:
    """Whether `data` has one of the keys that rules/envelopes.json lists for this purpose."""
    return any(key in data for key in load("envelopes.json")[purpose])


def turns_of(body: dict[str, Any]) -> list[dict[str, Any]]:
    turns: list[Any] = next((body[key] for key in _TURN_KEYS if isinstance(body.get(key), list)), [])
    return [turn for turn in turns if isinstance(turn, dict)]


def texts_of(body: dict[str, Any]) -> Iterator[str]:
    for key in _PROMPT_KEYS:
        yield from _texts(body.get(key))


def _texts(content: object) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for item in content:
            yield from _texts(item)
    elif isinstance(content, dict):
        for key in _TEXT_KEYS:
            yield from _texts(content.get(key))


def seems_request(body: dict[str, Any], is_batch_row: bool = False) -> bool:
    """The tests that need no schema: it holds real text, and is written to be sent rather than kept as a record."""
    turns = turns_of(body)
    if not (turns or isinstance(body.get("system"), list) or ("input" in body and "instructions" in body)):
        return False
    if any(has_key(turn, "saved_turn") for turn in turns) or not any(map(_is_prose, texts_of(body))):
        return False
    if turns and turns[-1].get("role") in _ANSWERING_ROLES:  # a transcript, unless the reply is only begun
        return has_key(body, "model") and has_key(body, "output_limit")
    if has_key(body, "model") or has_key(body, "output_limit") or has_key(body, "request_only"):
        return True
    if is_batch_row and "contents" in body:  # Gemini names the model for the whole batch
        return True
    is_template = any(map(has_placeholder, texts_of(body)))
    return is_template and not any(turn.get("role") in _ANSWERING_ROLES for turn in turns)


def template_keys(data: dict[str, Any]) -> dict[str, str] | None:
    """For a prompt kept as a model and a system template: the key that stands for each field of a request."""
    system, user = (
        next((key for key in load("envelopes.json")[purpose] if isinstance(data.get(key), str)), None)
        for purpose in ("system_template", "user_template")
    )
    if not (system and isinstance(data.get("model"), str)) or any(key in data for key in _TURN_KEYS):
        return None
    if len(data[system]) < _SHORTEST_TEMPLATE or not has_placeholder(data[system]):
        return None
    return {"model": "model", "system": system} | ({"input": user} if user else {})


def _is_prose(text: str) -> bool:
    if text.isascii():
        return len(text) >= _SHORTEST_SENTENCE and " " in text
    return len(text) >= _SHORTEST_SENTENCE // 2  # scripts without spaces say as much in fewer characters


def fits_a_schema(body: dict[str, Any]) -> bool:
    return any(_validator(name).is_valid(body) for name in names_in("bodies"))


@cache
def _validator(name: str) -> Any:
    return Draft202012Validator(load(name))
