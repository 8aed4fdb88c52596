"""Requests from bodies that are plain data: prompt files and recorded traffic."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from cachelint.documents.data import plain_value
from cachelint.evaluate.constants import literal, usual_text
from cachelint.knowledge.data import load
from cachelint.knowledge.sdks import body_keys
from cachelint.model.places import Place
from cachelint.model.request import Request
from cachelint.model.values import Const, Record
from cachelint.requests.assembly import Submission, assemble
from cachelint.requests.timing import Timing


def api_of(body: Record, url: str | None) -> str | None:
    """The wire format of a body, by its URL or else by its shape. None if it is no request to a model."""
    keys = body.fields.keys()
    if not keys & set(body_keys("messages")) - {"history"} and not keys & set(body_keys("system")):
        return None
    path = (url or "").partition("?")[0].rstrip("/")
    for ending, api in load("sdks.json")["http"]["endpoints"].items():
        if path.endswith((ending, ending + "-stream")):
            return str(api)
    if "anthropic_version" in keys:
        return "bedrock.invoke" if "bedrock" in (literal(body.get("anthropic_version")) or "") else "anthropic.messages"
    if "contents" in keys:
        return "gemini.generate"
    if keys & {"modelId", "inferenceConfig", "toolConfig"}:
        return "bedrock.converse"
    if "messages" not in keys and "system" not in keys:
        return "openai.responses"
    model = usual_text(body.get("model")) or ""
    return "anthropic.messages" if "system" in keys or (model.startswith("claude") and not url) else "openai.chat"


def submission_of(body: Record, url: str | None, place: Place) -> Submission | None:
    api = api_of(body, url)
    if api is None:
        return None
    _, found, rest = unquote(url or "").rpartition("/models/" if "/models/" in (url or "") else "/model/")
    if found and not body.fields.keys() & set(body_keys("model")):
        model = rest.rpartition("/")[0] or rest.rpartition(":")[0]
        body = Record({**body.fields, "model": Const(model)}, body.place, body.places, body.rest)
    return Submission(body, api, place, base_url=url if url and "://" in url else None)


def request_from_body(body: Mapping[str, Any], url: str | None, place: Place) -> Request | None:
    record = plain_value(body, place)
    submission = submission_of(record, url, place) if isinstance(record, Record) else None
    return assemble(submission, Timing(None)).requests[0] if submission else None
