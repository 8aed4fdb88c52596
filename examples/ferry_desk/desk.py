"""The chat window on the booking page."""

import json

import anthropic

from ferry_desk.prompts import cached, desk_prompt
from ferry_desk.tools import ask_booking_system, desk_tools


class Desk:
    def __init__(self):
        self.client = anthropic.Anthropic()
        self.history = []

    def reply(self, question):
        self.history.append({"role": "user", "content": question})
        while True:
            response = self.client.messages.create(
                model="claude-sonnet-4-6",
                max_tokens=800,
                tools=desk_tools(),
                system=[cached(desk_prompt())],
                cache_control={"type": "ephemeral"},
                messages=self.history,
            )
            self.history.append({"role": "assistant", "content": response.content})
            if response.stop_reason != "tool_use":
                return response.content[0].text
            results = [run_tool(block) for block in response.content if block.type == "tool_use"]
            self.history.append({"role": "user", "content": results})


def run_tool(call):
    result = ask_booking_system(call.name, call.input)
    return {"type": "tool_result", "tool_use_id": call.id, "content": json.dumps(result)}
