"""Decides which part of the desk gets an incoming message."""

import json

import anthropic

from ferry_desk.prompts import FOLDER

REQUEST = json.loads((FOLDER / "triage.json").read_text(encoding="utf-8"))
client = anthropic.Anthropic()


def choose_queue(message):
    response = client.messages.create(**REQUEST, messages=[{"role": "user", "content": message}])
    return response.content[0].text.strip()
