"""What a template that could not be read makes of the values that it is filled with."""

import re
from functools import partial

from cachelint.documents.placeholders import placeholder_names
from cachelint.evaluate.clocks import formatted
from cachelint.evaluate.frames import Site
from cachelint.evaluate.origins import ORDERS, VOLATILE, origins_of
from cachelint.knowledge.names import word_pattern
from cachelint.model.values import Origin, Record, Unknown, Value
from cachelint.project.index import Index

MAX_FILES = 200
# In a folder of prompts, a part that others include may as well be for the user's message.
_IN_A_FOLDER = rf"prompts?/(?!_|.*/_|.*{word_pattern('user-prompt-file')})"
_PROMPT_FILE = re.compile(
    rf"(?:{word_pattern('system-prompt-file')}|{_IN_A_FOLDER}).*\.(?:md|txt|j2|jinja2?|prompt)$", re.I
)


def filled_unread(template: Unknown, values: Record, site: Site) -> Unknown:
    """It is taken to use a generated or unordered value only if a system prompt's file has such a placeholder."""

    def trace() -> tuple[Origin, ...]:
        index = site.evaluator.index
        homes = index.once(_PROMPT_FILE, partial(_placeholders_in_files, index))
        step = site.step("the template is filled here")
        return template.origins + tuple(
            origin._replace(assumption=f"the template uses `{name}`, as {homes[name]} does", via=(*origin.via, step))
            for name, value in values.fields.items()
            if name in homes
            for origin in origins_of(_as_printed(value, name, index.sources.text(homes[name])))
            if origin.change in (None, *VOLATILE, *ORDERS) and not origin.assumption
        )

    return Unknown(trace, site.label, site.place, template.lost)


def _as_printed(value: Value, name: str, template: str) -> Value:
    """A template may print no more of a clock than its day."""
    found = re.search(rf"""\b{re.escape(name)}\.strftime\(["']([^"'\n]*)""", template)
    return formatted(Unknown(origins_of(value)), found[1]) if found else value


def _placeholders_in_files(index: Index) -> dict[str, str]:
    """For each name, the first file that has a placeholder for it."""
    paths = [path for path in index.sources.files if _PROMPT_FILE.search(path)][:MAX_FILES]
    return {name: path for path in reversed(paths) for name in placeholder_names(index.sources.text(path))}
