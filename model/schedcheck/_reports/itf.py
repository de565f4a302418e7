"""The Informal Trace Format of Apalache and Quint."""

import json
from typing import Any

from schedcheck._findings.facts import Facts

_TYPES = {"event": "Str", "status": "(Str -> Str)"}


def itf(facts: Facts) -> str:
    story = facts.story
    setting = {k: v for k, v in facts.stored.items() if k not in ("steps", "loopStart")}
    trace: dict[str, Any] = {
        "#meta": {
            "format": "ITF",
            "source": facts.id,
            "description": story.headline,
            "varTypes": _TYPES,
            "schedcheck": setting,
        },
        "vars": list(_TYPES),
        "states": [
            {
                "#meta": {"index": index, "description": scene.sentence},
                "event": scene.event,
                "status": {"#map": list(scene.statuses.items())},
            }
            for index, scene in enumerate(story.scenes)
        ],
    }
    if story.loop_start is not None:
        # A state holds the event that led to it, so the last is followed by the loop's first step.
        trace["loop"] = story.loop_start + 1
    return json.dumps(trace, indent=1) + "\n"
