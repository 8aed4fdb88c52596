"""Whether a run fails."""

from cachelint.cost.totals import total
from cachelint.engine.review import Review
from cachelint.model.findings import Severity
from cachelint.model.places import Problem
from cachelint.project.sources import is_python


def fails(review: Review, fail_on: str | None, max_waste: float | None) -> bool:
    """A budget takes the place of the default threshold. With both given, either one fails the run."""
    if max_waste is not None and (total(review.findings).usd_per_month or 0) > max_waste:
        return True
    threshold = Severity[(fail_on or "warning").upper()]
    severities = [_severity_of(problem, review) for problem in review.problems]
    severities += [Severity.NOTE for _ in review.notices]
    if fail_on or max_waste is None:
        severities += [finding.severity for finding in review.findings]
    return any(severity >= threshold for severity in severities)


def _severity_of(problem: Problem, review: Review) -> Severity:
    """Unread code may hide anything. An unread data file that nobody named is rarely a prompt."""
    matters = is_python(problem.path) or problem.path in review.workspace.named
    return Severity.WARNING if matters else Severity.NOTE
