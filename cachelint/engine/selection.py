"""Which rules are reported, and in which files."""

from collections.abc import Iterable, Sequence

from cachelint.knowledge.catalog import RULES
from cachelint.model.findings import Finding
from cachelint.project.errors import UserError, suggestion
from cachelint.project.patterns import setting_matcher
from cachelint.project.settings import Config

EVERY_RULE = "ALL"
_FULL_CODE_LENGTH = len("CL101")


def codes_of(selector: str) -> list[str]:
    """The rules that a name, a code, the start of a code, or ALL stands for."""
    upper = selector.upper()
    is_code = upper.startswith("CL")
    return [
        rule.code
        for rule in RULES
        if upper == EVERY_RULE or rule.name == selector.lower() or (is_code and rule.code.startswith(upper))
    ]


def unknown_rule(selector: str) -> str:
    names = [rule.name for rule in RULES]
    hint = suggestion(selector, [*names, *(rule.code for rule in RULES)])
    return f"unknown rule '{selector}'.{hint or ' `cachelint explain` lists the rules.'}"


class Selection:
    """Flags are applied over the settings. Within each, the narrower selector wins, and ignoring wins a tie."""

    def __init__(
        self,
        config: Config,
        select: Sequence[str] = (),
        extend_select: Sequence[str] = (),
        ignore: Sequence[str] = (),
    ) -> None:
        self.codes = {rule.code for rule in RULES}
        self._apply(config.select, config.extend_select, config.ignore, "settings")
        self._apply(select or None, extend_select, ignore, "options")
        self._per_file = [
            (setting_matcher([pattern]), {code for _, code in _expand(selectors, "per-file-ignores")})
            for pattern, selectors in config.per_file_ignores.items()
        ]

    def _apply(self, select: Sequence[str] | None, extend: Sequence[str], ignore: Sequence[str], source: str) -> None:
        if select is not None:
            self.codes = set()
        added = [(narrowness, False, code) for narrowness, code in _expand([*(select or ()), *extend], source)]
        removed = [(narrowness, True, code) for narrowness, code in _expand(ignore, source)]
        for _, is_removed, code in sorted(added + removed):
            if is_removed:
                self.codes.discard(code)
            else:
                self.codes.add(code)

    def allows(self, finding: Finding) -> bool:
        ignored_here = any(finding.code in codes and matches(finding.place.path) for matches, codes in self._per_file)
        return finding.code in self.codes and not ignored_here


def _expand(selectors: Iterable[str], source: str) -> Iterable[tuple[int, str]]:
    for selector in selectors:
        codes = codes_of(selector)
        if not codes:
            raise UserError(f"in {source}: {unknown_rule(selector)}")
        narrowness = 0 if selector.upper() == EVERY_RULE else min(len(selector), _FULL_CODE_LENGTH)
        yield from ((narrowness, code) for code in codes)
