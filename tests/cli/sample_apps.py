"""Small programs for the end-to-end tests."""

RULES = "Check the booking, then explain each choice in plain words. " * 500

STEADY_HELPER = """\
def header():
    return "Welcome aboard."
"""

CLOCK_HELPER = """\
from datetime import datetime


def header():
    return f"It is {datetime.now()}."
"""


def program(system: str, setup: str = "", extra: str = "", body: str = "") -> str:
    return f'''\
import json
import time
from datetime import datetime

import anthropic
{setup}
client = anthropic.Anthropic()
RULES = "{RULES}"


def ask(question):
{body}    return client.messages.create(
        model="claude-sonnet-4-6",
        max_tokens=300,
        system={system},
        messages=[{{"role": "user", "content": question}}],
{extra}    )
'''


def marked(text: str) -> str:
    return f'[{{"type": "text", "text": {text}, "cache_control": {{"type": "ephemeral"}}}}]'


CALLER = program(marked("header() + RULES"), setup="from prompts import header\n")
CLEAN = {"pyproject.toml": "", "agent.py": CALLER, "prompts.py": STEADY_HELPER}
BROKEN = {**CLEAN, "prompts.py": CLOCK_HELPER}
OWN_CLOCK = program(marked(r'f"It is {datetime.now()}.\n{RULES}"'))
