"""What the booking desk can do for a passenger."""

import json
import os
from urllib.parse import urlencode
from urllib.request import urlopen

TOOLS = {
    "find_sailings": {
        "name": "find_sailings",
        "description": "List the sailings from a port on one day, with the space left for cars and foot passengers.",
        "input_schema": {
            "type": "object",
            "properties": {"port": {"type": "string"}, "day": {"type": "string", "format": "date"}},
            "required": ["port", "day"],
        },
    },
    "find_booking": {
        "name": "find_booking",
        "description": "Fetch a booking, with its fare type and its passengers, by the reference on the ticket.",
        "input_schema": {"type": "object", "properties": {"reference": {"type": "string"}}, "required": ["reference"]},
    },
    "service_status": {
        "name": "service_status",
        "description": "Report delays, cancellations and weather warnings for the sailings from a port.",
        "input_schema": {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]},
    },
}

PUBLIC = {"find_sailings", "service_status"}
SIGNED_IN = {"find_booking"}


def desk_tools():
    return [TOOLS[name] for name in PUBLIC | SIGNED_IN]


def ask_booking_system(action, arguments):
    with urlopen(f"{os.environ['BOOKING_URL']}/{action}?{urlencode(arguments)}") as response:
        return json.load(response)
