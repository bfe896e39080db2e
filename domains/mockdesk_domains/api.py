"""All that a domain is written with. `mockdesk` exports the same names."""

from mockdesk_domains.domain import Domain
from mockdesk_domains.records import Hidden, Record, Text
from mockdesk_domains.state import State, Table

__all__ = ["Domain", "Hidden", "Record", "State", "Table", "Text"]
