"""Answers emails that ask what a crossing would cost."""

import json

import anthropic

from ferry_desk.prompts import HANDBOOK, cached
from ferry_desk.tools import ask_booking_system

client = anthropic.Anthropic()


def write_quotes(emails):
    fares = ask_booking_system("fares", {"season": "current"})
    system = f"Quote from these fares only:\n{json.dumps(fares)}\n\n{HANDBOOK}"
    for email in emails:
        response = client.messages.create(
            model="claude-sonnet-4-6",
            max_tokens=600,
            system=[cached(system)],
            messages=[{"role": "user", "content": email}],
        )
        yield response.content[0].text
