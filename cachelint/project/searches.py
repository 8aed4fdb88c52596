"""Searches of a definition's text, remembered because every route and unit asks the same of it."""

import re
from functools import cache


@cache
def occurs(pattern: re.Pattern[str], code: str) -> bool:
    return pattern.search(code) is not None


@cache
def all_matches(pattern: re.Pattern[str], code: str) -> frozenset[str]:
    return frozenset(pattern.findall(code))
