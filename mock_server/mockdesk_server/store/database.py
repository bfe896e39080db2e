"""What the store asks of a database. The queries that must be quick are each driver's own; the rest are shared."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from sqlalchemy import Connection, Table

T = TypeVar("T")
Work = Callable[[Connection], T]


class Row(NamedTuple):
    session: str
    seq: int
    at: int
    called: bool
    ended: str | None
    body: str


COLUMNS = ", ".join(Row._fields)

# Whether the row `n` still has a log or a run to join. A replica's cache may outlive what `prune` deleted.
HAS_PARENT = """CASE
    WHEN n.seq > 0 THEN (SELECT true FROM events e WHERE e.session = n.session AND e.seq = 0)
    WHEN substr(n.session, 1, 2) = 'r-' THEN (SELECT true FROM runs WHERE runs.id = substr(n.session, 1, 24))
    ELSE true END"""
IS_TAKEN = "(SELECT true FROM events e WHERE e.session = n.session AND e.seq = n.seq)"
PROBE = "INSERT INTO probes (name, at) VALUES ('ready', {}) ON CONFLICT (name) DO UPDATE SET at = excluded.at"


class Database(Protocol):
    name: str
    """Safe to print."""

    async def start(self) -> None:
        """Bring the schema up to date."""

    async def read(self, work: Work[T]) -> T: ...

    async def write(self, work: Work[T]) -> T:
        """Run `work` in one transaction, and return once it is durable."""

    def upsert(self, table: Table) -> Any:
        """The dialect's INSERT, which has ON CONFLICT."""

    async def insert_events(self, rows: Sequence[Row]) -> Sequence[bool | None]:
        """Insert rows with distinct keys. Each is durable (True), found its key taken (False) or has no parent."""

    async def tails(self, wanted: Sequence[tuple[str, int]]) -> list[list[str]]:
        """For each session and seq, the bodies of the rows from there on."""

    async def probe(self) -> None:
        """Make a small write, which waits for no slow query of this process."""

    async def close(self) -> None: ...


def reason(error: BaseException) -> str:
    """The driver's own words, without the statement and its parameters."""
    cause = getattr(error, "orig", None) or error
    if isinstance(cause, TimeoutError):
        return "it does not answer"
    return str(cause).partition("\n")[0].rstrip(".") or type(cause).__name__
