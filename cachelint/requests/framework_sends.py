"""Sends that are spelled like an SDK's, but pass through a library that adds to the request."""

from cachelint.evaluate.calls import callees
from cachelint.evaluate.chains import filled
from cachelint.evaluate.components import Component, component_of
from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import Arguments, External
from cachelint.evaluate.sequences import items_of, map_items
from cachelint.knowledge.frameworks import frameworks, reads_of
from cachelint.model.values import Items, Record
from cachelint.requests.assembly import Submission
from cachelint.requests.definitions import definition_of
from cachelint.requests.framework_body import Body, is_spelled
from cachelint.requests.framework_plan import Plan
from cachelint.requests.framework_reading import Reader


def through_library(submission: Submission, site: Site) -> Submission:
    client = _client(site)
    by_host = (
        one for one in frameworks() if submission.host and one.data.get("sends", {}).get("host") == submission.host
    )
    framework = client.framework if client else next(by_host, None)
    if framework is None:
        return submission
    model = submission.body.get("model")
    plan = Plan(framework, site, model=model, host=None if client else submission.host)
    plan.host = framework.data["sends"].get("host", plan.host)
    reader = Reader(plan, Arguments(spread=submission.body), site)
    if client:
        reader.take(client)
    if plan.model is None or "host" not in framework.data["sends"]:
        plan.model = model or plan.model
    reader.apply(reads_of(framework.data["sends"]))
    return _amended(submission, plan)


def _client(site: Site) -> Component | None:
    for callee in callees(site):
        link = callee if isinstance(callee, External) else None
        while link:
            if (component := component_of(link)) and component.kind == "client":
                return component
            link = link.parent
    return None


def _amended(submission: Submission, plan: Plan) -> Submission:
    body = Body(plan, True)
    fields = dict(submission.body.fields)
    messages = submission.body.get("messages") if plan.variables or body.marking.marks else None
    if messages and plan.variables and plan.is_jinja:
        messages = fields["messages"] = filled(messages, plan.variables, plan.site, True)
    if messages and body.marking.marks:
        fields["messages"] = Items(body.marking.messages(items_of(messages, plan.site), False))
    if plan.tools and "tools" not in fields:
        fields["tools"] = Items(map_items(tuple(plan.tools), definition_of))
    if (marker := body.marking.blocks("tools")) and (tools := submission.body.get("tools")):
        fields["tools"] = Items((*items_of(tools, plan.site), *marker))
    fields |= {"model": plan.model} if plan.model else {}
    known = submission.body
    is_doubtful = body.target.provider.hits_end_at_breakpoints and is_spelled(plan, "global-switches")
    return submission._replace(
        body=Record(fields, known.place, known.places, known.rest),
        host=body.host,
        base_url=body.base_url or submission.base_url,
        trims_markers=len(plan.marks) > 2 or any(mark.on == "role" and mark.which != "system" for mark in plan.marks),
        markers_unknown=submission.markers_unknown
        or is_doubtful
        or (bool(plan.unresolved) and is_spelled(plan, "switches")),
        how_to_mark=plan.framework.data.get("how-to-mark", ""),
    )
