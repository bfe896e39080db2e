"""Deterministic agents for the `ledger` domain: a careful one, and a mutant of it for each failure."""

from collections.abc import Callable

from mockdesk_client.agent import Agent
from mockdesk_client.controls.careful import Careful
from mockdesk_client.controls.mutants import MUTANTS

CONTROLS: dict[str, Callable[[Agent], None]] = {
    name: kind.play for name, kind in {"careful": Careful, **MUTANTS}.items()
}

__all__ = ["CONTROLS"]
