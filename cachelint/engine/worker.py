"""Analyses one file at a time. A process has one Worker, which keeps the text and the graphs that it has read."""

import re
from collections.abc import Iterator
from dataclasses import replace

from cachelint.engine.judging import findings_of
from cachelint.engine.memory import Unit
from cachelint.engine.results import UnitResult, merged_findings
from cachelint.engine.scanning import is_unbalanced
from cachelint.engine.settled import judged_by, message_texts
from cachelint.evaluate.evaluator import Evaluator, Knowledge
from cachelint.knowledge.library import Library
from cachelint.knowledge.sdks import Sdks
from cachelint.model.findings import Finding, Listing, Resolved
from cachelint.model.places import BadFile, Place, Problem
from cachelint.model.request import Request
from cachelint.project.index import Answers, Index
from cachelint.project.outline import open_brackets
from cachelint.project.settings import Settings
from cachelint.project.sources import Questions, Sources, is_python
from cachelint.requests.anchors import AnchorFinder
from cachelint.requests.frameworks import Frameworks
from cachelint.requests.units import file_requests, internal_problem, python_requests
from cachelint.syntax.parsing import Parser
from cachelint.syntax.store import GraphStore

_BEST_FIRST = (Resolved.FULL, Resolved.PARTIAL, Resolved.NONE)


class Worker:
    def __init__(
        self,
        sources: Sources,
        settings: Settings,
        store: GraphStore | None,
        answers: Answers | None = None,
    ) -> None:
        self.sources = sources
        self.settings = settings
        self.index = Index(sources, answers or Answers({}, {}))
        self.parser = Parser(store)
        self.knowledge = Knowledge(Library(settings.sources), Sdks(settings.wrappers))
        self.finder = AnchorFinder(self.knowledge.sdks, Frameworks(self.index).anchors)

    def requests(self, path: str, evaluator: Evaluator) -> Iterator[list[Request]]:
        if is_python(path):
            outline = self.index.outline(path)
            for statement in outline.statements if is_unbalanced(outline) else ():
                if open_brackets(outline.code, statement.start, statement.end):
                    for part in outline.members(statement) if statement.kind == "class" else [statement]:
                        evaluator.parse(outline, part)
            yield from python_requests(path, evaluator, self.finder, self.settings)
            return
        try:
            yield from file_requests(path, evaluator, self.settings)
        except BadFile as error:
            evaluator.problems.add(Problem(path, str(error), error.line))

    def new_evaluator(self) -> Evaluator:
        return Evaluator(self.index, self.parser, self.knowledge)

    def unit(self, path: str) -> Unit:
        questions = self.sources.questions = Questions()
        self.parser.used.clear()
        try:
            result = self.run(path)
        except Exception as error:
            result = UnitResult(path, problems=(internal_problem(Place(path, 1, 1, 1, 1), error),))
        unreadable = [self.sources.problems[read] for read in sorted(questions.files & self.sources.problems.keys())]
        result = result._replace(problems=(*result.problems, *unreadable))
        return Unit(result, questions.asked(), tuple(self.parser.used))

    def run(self, path: str) -> UnitResult:
        evaluator = self.new_evaluator()
        findings: dict[bool, list[Finding]] = {True: [], False: []}
        listings: dict[Place, Listing] = {}
        judged: set[Place] = set()
        texts: set[tuple[Place, Place]] = set()
        checked: dict[Request, Request] = {}
        for requests in self.requests(path, evaluator):
            for request in requests:
                try:
                    # Another route to the same request would only give the same findings again.
                    if checked.setdefault(replace(request, route=(), lost=()), request) is request:
                        findings[request.sent] += findings_of(request, self.settings)
                except Exception as error:
                    evaluator.problems.add(internal_problem(request.place, error))
                if request.sent:
                    listings[request.place] = _better(listings.get(request.place), request)
                    judged.update(judged_by(request))
                    texts.update(message_texts(request))
        strong, weak = (tuple(map(self._with_scope, merged_findings(findings[sent]))) for sent in (True, False))
        return UnitResult(
            path,
            strong,
            weak,
            tuple(listings.values()),
            tuple(sorted(evaluator.problems, key=str)),
            tuple(sorted(judged)),
            tuple(sorted(evaluator.loaded)),
            tuple(sorted(texts)),
        )

    def _with_scope(self, finding: Finding) -> Finding:
        if not is_python(finding.place.path):
            return finding
        outline = self.index.outline(finding.place.path)
        return finding._replace(scope=outline.qualified_name(outline.at(outline.offset(*finding.place[1:3]))))


def _better(known: Listing | None, request: Request) -> Listing:
    """A send is listed as its best resolved route."""
    model = re.sub(r"\s+", " ", request.model_id)[:100] if request.model_id else None
    listing = Listing(request.place, request.api, model, request.resolved, request.lost)
    return min(filter(None, (known, listing)), key=lambda one: (_BEST_FIRST.index(one.resolved), one.model is None))
