"""Read JSON strictly, and say in plain words what is wrong with a value."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any

import jiter
from pydantic import ValidationError

MAX_DEPTH = 64
Location = tuple[str | int, ...]


def parse_json(data: bytes, *, allow_nan: bool = False, max_depth: int = MAX_DEPTH) -> Any:
    """Raises ValueError for bad JSON, bad UTF-8, a lone surrogate, a repeated key or deep nesting."""
    value = jiter.from_json(data.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=allow_nan, catch_duplicate_keys=True)
    if data.count(b"{") + data.count(b"[") > max_depth and _deeper_than(value, max_depth):
        raise ValueError(f"it is nested more than {max_depth} levels deep")
    return value


def _deeper_than(value: Any, depth: int) -> bool:
    level = [value]
    for _ in range(depth):
        children = (v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list))
        level = [child for group in children for child in group if isinstance(child, dict | list)]
    return bool(level)


def suggest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence to follow "unknown X": the likely spelling, or else the choices."""
    choices = list(known)
    if close := difflib.get_close_matches(word, choices, cutoff=cutoff):
        # `refund` is about as near to `deny_refund` as to `issue_refund`, and one guess would mislead.
        likeness = {choice: difflib.SequenceMatcher(None, choice, word).ratio() for choice in close}
        return f"Did you mean {' or '.join(repr(c) for c in close if likeness[close[0]] - likeness[c] < 0.05)}?"
    if not choices:
        return "There are none."
    return f"Choose from: {', '.join(choices[:20])}{', ...' if len(choices) > 20 else ''}."


def dotted(location: Sequence[str | int]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")


def problems(error: ValidationError) -> list[tuple[Location, str]]:
    """Each of pydantic's complaints, at the place where the user wrote the value."""
    found: list[tuple[Location, str]] = []
    for item in error.errors(include_url=False, include_input=False):
        location = tuple(part for part in item["loc"] if not str(part).startswith("<"))
        message = "unknown key" if item["type"] == "extra_forbidden" else item["msg"].removeprefix("Value error, ")
        found.append((location, message))
    return found


def explain(error: ValidationError, most: int = 5) -> str:
    found = [f"{dotted(location)[:200]}: {message}" if location else message for location, message in problems(error)]
    return "; ".join(found[:most]) + (f"; and {len(found) - most} more" if len(found) > most else "")
