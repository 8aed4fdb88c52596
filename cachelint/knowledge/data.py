"""Reads the files in rules/."""

import json
import os
from functools import cache
from typing import Any

from cachelint import rules  # type: ignore[attr-defined]

# importlib.resources would add a fifth to the time of a cached run.
FOLDER: str = os.path.dirname(rules.__file__)


def read_text(name: str) -> str:
    with open(os.path.join(FOLDER, name), encoding="utf-8") as file:
        return file.read()


@cache
def load(name: str) -> Any:
    """The content of one JSON file. Tests check each against its schema, so a run does not."""
    return json.loads(read_text(name))


def names_in(folder: str) -> list[str]:
    return sorted(f"{folder}/{name}" for name in os.listdir(os.path.join(FOLDER, folder)))
