"""Encode a long table once, however many scenarios hold it. The text is always that of `canonical`."""

import marshal
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from mockdesk_contracts.base import canonical, sha256


class Encoded(NamedTuple):
    text: str
    hash: str


def is_long(value: Any) -> bool:
    return isinstance(value, list) and len(value) >= 200


def encode_table(rows: list[Any]) -> Encoded:
    if is_long(rows):
        # The cache goes by content, as a list can change. marshal reads it many times faster than `canonical`.
        with suppress(ValueError):
            return _encode_marshalled(marshal.dumps(rows))
    return Encoded(text := canonical(rows), sha256(text))


@lru_cache(maxsize=8)
def _encode_marshalled(rows: bytes) -> Encoded:
    return Encoded(text := canonical(marshal.loads(rows)), sha256(text))


def scenario_text(data: Mapping[str, Any]) -> str:
    state = data["state"]
    if not any(map(is_long, state.values())):
        return canonical(data)
    tables = {name: encode_table(value).text if is_long(value) else canonical(value) for name, value in state.items()}
    return _joined({key: _joined(tables) if key == "state" else canonical(value) for key, value in data.items()})


def _joined(texts: Mapping[str, str]) -> str:
    return "{" + ",".join(f"{canonical(key)}:{texts[key]}" for key in sorted(texts)) + "}"
