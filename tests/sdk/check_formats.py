"""Checks what stepglass writes in two formats of others, and exits 1 if it does not fit.

`atif` reads one trajectory from standard input. `acp SCHEMA` reads all the messages of some
connections, one a line, and holds each to the definition for its method.
"""

import json
import sys
from pathlib import Path
from typing import Any

import atif
import jsonschema


def check_acp(schema: dict[str, Any], messages: list[dict[str, Any]]) -> None:
    definitions = schema["$defs"]
    names = {
        (definition["x-method"], name.endswith("Response")): name
        for name, definition in definitions.items()
        if "x-method" in definition
    }
    asked: dict[object, list[str]] = {}
    for message in messages:
        jsonschema.validate(message, schema)
        if "method" in message:
            name, part = names[message["method"], False], message["params"]
            if "id" in message:
                asked.setdefault(message["id"], []).append(message["method"])
        elif "result" in message:
            name, part = names[asked[message["id"]].pop(), True], message["result"]
        else:
            continue
        jsonschema.validate(part, {"$defs": definitions, "$ref": f"#/$defs/{name}"})
    print(len(messages), "messages fit")


if sys.argv[1] == "atif":
    print(len(atif.Trajectory.model_validate_json(sys.stdin.read()).steps), "steps fit")
else:
    check_acp(json.loads(Path(sys.argv[2]).read_text()), [json.loads(line) for line in sys.stdin])
