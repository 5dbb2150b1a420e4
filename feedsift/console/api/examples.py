"""Example requests for the OpenAPI description. A test sends each as the API page shows it.

A route that reads its own body gives its example to `description.takes` instead.
"""

from typing import Any

VERSION = "1a2b3c4d5e6f"
_CAMPAIGN = "9f86d081884c7d65"

PARAMETERS = {  # for every required parameter of this name
    "id": "sms-1",
    "author": "+15550100",
    "entity": "redeliver-parcel.top",
    "name": "example",
    "time": "0s",
    "version": VERSION,
    "first": VERSION,
    "second": VERSION,
}
OPTIONAL_PARAMETERS = {
    "PUT /v1/lists/{name}": {"action": "flag"},
    "GET /v1/list-entries": {"q": "evil.top"},
    "GET /v1/flagged": {"q": "parcel"},
}
BODIES: dict[str, Any] = {
    "POST /v1/labels/undo-all": {"moderator": "example"},
    "POST /v1/erasures": {"ids": ["sms-1"]},
    "PATCH /v1/lists/{name}": {"add": ["worse.top"], "remove": ["evil.top"]},
    "POST /v1/review/current": {"ids": ["sms-1"]},
    "POST /v1/review/renew": {"campaigns": [_CAMPAIGN]},
    "POST /v1/review/release": {"campaigns": [_CAMPAIGN], "skip": True},
    "POST /v1/review/reclaim": {"campaign": _CAMPAIGN, "why": "unsure"},
    "POST /v1/tokens": {"name": "example", "role": "ingest"},
    "POST /v1/dead/replay": {},
    "POST /v1/models/rollback": {"version": VERSION},
    "POST /v1/models/promote": {"version": VERSION},
}


def add_examples(route: str, operation: dict[str, Any]) -> None:
    """`route` is a method and a path, and `operation` is its OpenAPI description."""
    for parameter in operation.get("parameters", ()):
        examples = PARAMETERS if parameter["required"] else OPTIONAL_PARAMETERS.get(route, {})
        if parameter["name"] in examples:
            parameter["example"] = examples[parameter["name"]]
    if route in BODIES:
        operation["requestBody"]["content"]["application/json"]["example"] = BODIES[route]
