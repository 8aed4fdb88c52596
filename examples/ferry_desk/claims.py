"""Takes a passenger through a claim for a late or cancelled sailing."""

import anthropic

from ferry_desk.prompts import HANDBOOK, cached

client = anthropic.Anthropic()


def take_claim():
    messages = []
    while answer := input("> "):
        messages.append({"role": "user", "content": [cached(answer)]})
        response = client.messages.create(
            model="claude-sonnet-4-6",
            max_tokens=600,
            system=[cached(f"You take compensation claims, one question at a time.\n\n{HANDBOOK}")],
            messages=messages,
        )
        messages.append({"role": "assistant", "content": response.content})
        print(response.content[0].text)
