"""Tolerant parsing of JSON whose structure is not known in advance."""

import json
from typing import Any


def parse_json(text: str) -> object:
    """Parse `text`, allowing a trailing comma and control characters. Invalid JSON gives None."""
    try:
        return json.loads(text.strip().removesuffix(","), strict=False)
    except ValueError, RecursionError:
        return None


def get_first_object(value: object) -> dict[str, Any]:
    """Return `value` if it is a JSON object, or its first item if that is one, or else {}."""
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}
