"""Recognises a call as a send, through an SDK or over plain HTTP, and gives its body."""

import re
from collections.abc import Iterator
from functools import partial

from cachelint.evaluate.calls import arguments_at, callees, unwrapped
from cachelint.evaluate.constants import is_none, literal, usual_text
from cachelint.evaluate.frames import Site
from cachelint.evaluate.mappings import as_mapping, merged
from cachelint.evaluate.merging import parts_of
from cachelint.evaluate.objects import Arguments, Bound, Class, External, Function, Rendered, options_of
from cachelint.evaluate.origins import capped, rewritten
from cachelint.evaluate.sequences import items_of, leaves
from cachelint.knowledge.library import Entry
from cachelint.knowledge.sdks import body_keys
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place
from cachelint.model.values import NONE, Const, Count, Group, Items, Origin, Record, Tag, Unknown, Value, force
from cachelint.requests.assembly import Submission
from cachelint.requests.recorded import submission_of
from cachelint.requests.schedules import called_name
from cachelint.requests.storage import with_storage
from cachelint.syntax.graph import Op

_ASSIGNED_TO = re.compile(r"(\w+) = $")
_INSPECTORS = ("signature", "partial", "wraps", "getattr", "setattr", "callable", "patch", "object", "isinstance")


def sdk_submissions(site: Site) -> list[Submission]:
    found: dict[tuple[object, ...], Submission] = {}
    for callee, arguments in _called(site):
        target, given, _ = unwrapped(callee, arguments)
        if type(target) is Unknown and site.evaluator.sdks.send_named(spelling := site.operand_site(0).text):
            target = External(spelling)  # a stand-in for a module, such as one that loads it late
        if send := _send_of(target, given, site):
            for submission in _submissions(send, target, given, site):
                found.setdefault(
                    (submission.api, submission.host, submission.base_url, submission.body.place), submission
                )
    known = [submission for submission in found.values() if submission.host != "gateway"]
    return (known or list(found.values()))[:3]


def _called(site: Site) -> Iterator[tuple[Value, Arguments]]:
    """The call's own function, then any that it is handed with the arguments to run it on."""
    arguments = arguments_at(site)
    yield from ((callee, arguments) for callee in callees(site) or [site.operand(0)])
    runner = site.operand_site(0).text
    if not runner.endswith(_INSPECTORS) or (runner.endswith("partial") and arguments.get(None, *body_keys("messages"))):
        for position in range(1, min(len(site.node.args), 4)):
            if (
                site.operand_site(position).node.op in (Op.ATTR, Op.FREE, Op.CALL, Op.CARRIED)
                and not site.node.data[0][position - 1]
            ):
                handed = options_of(site.operand(position))
                is_given = bool(arguments.named or arguments.spread)
                yield from ((one, arguments.without(position)) for one in handed if is_given or isinstance(one, Bound))


def _send_of(callee: Value, arguments: Arguments, site: Site) -> Entry | None:
    sdks = site.evaluator.sdks
    if isinstance(callee, Function):
        return sdks.wrappers.get(callee.dotted_name)
    if isinstance(callee, External) and (send := sdks.send_named(callee.name)):
        return send
    if isinstance(callee, Class):
        return None
    send = sdks.send_ending(getattr(callee, "label", "")) or sdks.send_ending(site.operand_site(0).text)
    needs = send.get("needs") if send else None
    if not (send and needs) or any(name in arguments.named for name in needs):
        return send
    signs = (needs[0], *send.get("signs", ()))
    return send if arguments.spread and any(sign in site.frame.code.lines.text for sign in signs) else None


def _submissions(send: Entry, callee: Value, arguments: Arguments, site: Site) -> Iterator[Submission]:
    body = _body(send, callee, arguments, site)
    if isinstance(callee, External):
        body = _with_headers(body, callee.given("default_headers"))
    host, base_url = destination(callee, body, send, site)
    submission = Submission(body, send.get("api", "unknown"), site.place, host, base_url)
    if "batch" in send:
        rows = items_of(body.get(send["batch"]["rows"]) or Unknown(), site)
        for row in list(leaves(rows))[-1:]:
            params = as_mapping(as_mapping(force(row)).get(send["batch"]["body"]) or Unknown())
            # A row is made by the outermost loop. The loops inside it only list its parts, such as its tools.
            loops = [one.place for run in rows for one in getattr(run, "origins", ()) if one.tag == Tag.LOOP]
            yield submission._replace(body=as_mapping(rewritten(params, partial(_per_row, loops))), batch=True)
    elif send.get("api") == "gemini.cache":
        yield with_storage(submission, site)
    else:
        is_spelled_out = "messages" in site.node.data[0] and not arguments.may_hold_more
        yield submission._replace(markers_unknown=send.get("adds-markers", False), is_spelled_out=is_spelled_out)


def _with_headers(body: Record, headers: Value | None) -> Record:
    """Headers can route the cache, so they are kept with the body, where an SDK call has them."""
    if headers is None or "extra_headers" in body.fields:
        return body
    return Record({**body.fields, "extra_headers": headers}, body.place, body.places, body.rest, body.origins)


def _per_row(loops: list[Place], origin: Origin) -> Origin:
    is_row = origin.tag == Tag.PASS and origin.change is None and (origin.place in loops or not loops)
    return Origin(Change.DATA, origin.place, "a row of the batch", cadence=Cadence.CALL) if is_row else origin


def _body(send: Entry, callee: Value, arguments: Arguments, site: Site) -> Record:
    given = arguments.keywords(site.place)
    fields: dict[str, Value] = {"model": Const(send["model"])} if "model" in send else {}
    fields |= dict(zip(send.get("positional", ()), arguments.positional, strict=False)) | dict(given.fields)
    for key, name in send.get("arguments", {}).items():
        is_method = _position(callee, "self") == 0 or _position(callee, "cls") == 0
        position = name + is_method if isinstance(name, int) else _position(callee, name)
        if (value := arguments.get(position, str(name))) is not None:
            fields = {other: held for other, held in fields.items() if other != name} | {key: value}
    maker = callee.parent if isinstance(callee, External) else None
    for key, (name, *position) in send.get("inherits", {}).items():
        if maker and maker.arguments and (value := maker.arguments.get(*position or [None], name)):
            fields.setdefault(key, value)
    if send.get("converses") and "arguments" in send and not isinstance(force(fields.get("messages", NONE)), Items):
        # A wrapper that keeps the turns is handed only the newest.
        fields["messages"] = Items((*conversation(None, site).items, fields.get("messages", NONE)))
    elif send.get("converses"):
        opening = fields.pop("messages", None) or fields.pop("history", None)
        if opening is None:  # a new chat, which keeps what it is made with
            fields = {key: capped(value, Cadence.CONVERSATION) for key, value in fields.items()}
        fields["messages"] = conversation(opening, site)
    body = Record(fields, site.place, given.places, given.rest)
    return merged(body, decoded(body.get(send["body"]) or Unknown())) if "body" in send else body


def _position(callee: Value, name: str) -> int | None:
    names = (
        [written for written, _ in callee.parsed[1].parameters]
        if isinstance(callee, Function) and callee.parsed
        else []
    )
    return names.index(name) if name in names else None


def conversation(opening: Value | None, site: Site) -> Items:
    """Messages that a library goes on adding turns to."""
    turn = Record({"role": Const("assistant"), "content": Unknown(label="earlier turns")}, site.place)
    return Items((*(items_of(opening, site) if opening else ()), Group((turn,), Count.MANY)))


def destination(client: Value, body: Record, send: Entry, site: Site) -> tuple[str | None, str | None]:
    """The kind of host and the base URL, from the client's class and from what it was made with."""
    is_known = isinstance(client, External)
    host = send.get("host") or (site.evaluator.sdks.host_of(client.name) if isinstance(client, External) else None)
    url = next((found for key in body_keys("base-url") if (found := body.get(key))), None)
    url = url or (client.given(*body_keys("base-url")) if isinstance(client, External) else None)
    known_url = send.get("base-url") or url_text(url)
    is_hidden = not known_url and (not is_none(url) or (not is_known and send.get("api", "").startswith("openai")))
    return host or ("gateway" if is_hidden else None), known_url if known_url and "://" in known_url else None


def url_text(url: Value | None) -> str | None:
    """A URL with its unknown parts left out."""
    return usual_text(url) or (
        "".join(literal(part) or usual_text(part) or "" for part in parts_of(url)) if url else None
    )


def decoded(body: Value) -> Record:
    sources = [option.source if isinstance(option, Rendered) else option for option in options_of(body)]
    return as_mapping(body if len(sources) > 1 and sources == options_of(body) else sources[0])


def _given_to_a_poster(site: Site) -> tuple[Value | None, Value | None]:
    """The body and the URL that a call hands to a function of the project that posts them."""
    evaluator = site.evaluator
    posts = re.compile(rf"\b(?:{'|'.join(evaluator.sdks.http['methods'])})\(")
    if not any(posts.search(target.function.scope.outline.code) for target in evaluator.targets(site)):
        return None, None
    given = [force(value) for value in arguments_at(site).values()]
    bodies = (
        one for one in given if isinstance(one, Record) and not one.fields.keys().isdisjoint(body_keys("messages"))
    )
    return next(bodies, None), next((one for one in given if "/" in (url_text(one) or "")), None)


def http_submissions(site: Site) -> list[Submission]:
    arguments = arguments_at(site)
    names = site.evaluator.sdks.http["body-arguments"]
    name = called_name(site)
    takes_method = name in ("stream", "request", "build_request")
    payload = arguments.get(1 if name == "Request" else None, *names)
    wrapper = getattr(site.operand(0), "function", None)
    address = arguments.get(int(takes_method), "url")
    if payload is None and isinstance(site.operand(0), External) and (rest := arguments.keywords().rest):
        return [Submission(Record({}, rest=rest), "", site.place)]  # the callers may pass a body among the keywords
    if name not in site.evaluator.sdks.http["methods"] or (payload is None and isinstance(wrapper, Function)):
        payload, address = _given_to_a_poster(site)
    if payload is None or (isinstance(wrapper, Function) and wrapper.scope.outline.path == site.place.path):
        return []  # a wrapper in the same file has an anchor of its own
    body, url = decoded(payload), url_text(address)
    place = _up_to_its_send(site)
    submission = submission_of(body, url, place)
    # Chat platforms have a /messages too, so that ending alone shows nothing.
    endpoints = {ending: api for ending, api in site.evaluator.sdks.http["endpoints"].items() if ending != "/messages"}
    api = next((api for ending, api in endpoints.items() if (url or "").rstrip("/").endswith(ending)), None)
    keys = body.fields.keys()
    has_shape = keys & {"model", "contents", "anthropic_version"} and keys & {
        "messages",
        "contents",
        "instructions",
    }
    if submission and (api or has_shape):
        whole = _with_headers(submission.body, arguments.named.get("headers"))
        hosts = site.evaluator.sdks.http["hosts"]
        host = next((host for ending, host in hosts.items() if (url or "").endswith(ending)), None)
        return [submission._replace(body=whole, host=host or (None if submission.base_url else "gateway"))]
    if api and body.rest:
        return [Submission(body, api, place, "gateway")]
    # A body that is not known yet has no API; the callers may show it to be a request.
    return [Submission(body, "", place)] if body.rest and not submission else []


def _up_to_its_send(made: Site) -> Place:
    """A request object may be made in one statement and sent later in the function. Its place then takes in both."""
    code = made.frame.code
    target = _ASSIGNED_TO.search(code.snippet.text, max(made.node.start - 80, 0), made.node.start)
    senders = "|".join(made.evaluator.sdks.http["senders"])
    sent = target and re.compile(rf"\b(?:{senders})\(\s*{target[1]}\b").search(code.snippet.text, made.node.end)
    return code.place(made.node.start, sent.end()) if sent else made.place
