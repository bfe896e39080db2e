"""Every query that the server makes."""

import logging
from collections.abc import Awaitable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, Executable, Integer, Table, bindparam, cast, func, select
from sqlalchemy.dialects import postgresql, sqlite

from mockdesk_contracts.base import MockdeskError
from mockdesk_contracts.log import Event
from mockdesk_server.errors import Unavailable
from mockdesk_server.store.appender import Appender
from mockdesk_server.store.database import Row, open_database
from mockdesk_server.store.migrate import migrate
from mockdesk_server.store.schema import blobs, events, request_keys, runs, suites

T = TypeVar("T")
logger = logging.getLogger("mockdesk.store")

_TAIL = (
    select(events.c.body)
    .where(events.c.session == bindparam("session"), events.c.seq >= bindparam("seq"))
    .order_by(events.c.seq)
)


class SessionStatus(NamedTuple):
    id: str
    called: bool
    ended: str | None
    last_at: int


def _reason(error: Exception) -> str:
    """The driver's own words, without the statement and its parameters."""
    cause = getattr(error, "orig", None) or error
    return str(cause).partition("\n")[0] or type(cause).__name__


class Store:
    def __init__(self, url: str, queue_limit: int = 10_000) -> None:
        self._database = open_database(url)
        self._appender = Appender(lambda rows: self._guarded(self._database.insert_events(rows)), queue_limit)

    async def start(self) -> None:
        try:
            await self._database.write(migrate)
        except Exception as error:
            await self._database.close()
            if isinstance(error, MockdeskError):
                raise
            raise MockdeskError(f"Cannot open the database {self._database.url}: {_reason(error)}") from error

    async def close(self) -> None:
        await self._appender.drain()
        await self._database.close()

    async def _guarded(self, operation: Awaitable[T]) -> T:
        try:
            return await operation
        except Exception as error:
            logger.warning("The database failed: %s", _reason(error))
            raise Unavailable("The database is not available.") from error

    async def _all(self, statement: Executable, **values: Any) -> Sequence[Any]:
        return await self._guarded(self._database.read(lambda connection: connection.execute(statement, values).all()))

    def _insert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        return sqlite.insert(table) if self._database.url.get_backend_name() == "sqlite" else postgresql.insert(table)

    async def _write(self, statement: Executable, rows: Sequence[Mapping[str, Any]]) -> None:
        await self._guarded(self._database.write(lambda connection: connection.execute(statement, rows).close()))

    async def ping(self) -> None:
        await self._all(select(runs.c.id).limit(1))

    def append(self, session: str, new: Sequence[Event]) -> Awaitable[bool]:
        """Store these events together. False means that another writer took their place in the log first."""
        first, last = new[0], new[-1]
        called = any(event["kind"] == "call" for event in new)
        ended = last["reason"] if last["kind"] == "ended" else None
        return self._appender.append(Row(session, first["seq"], first["at"], called, ended, to_json(new).decode()))

    async def events(self, session: str, from_seq: int = 0) -> list[Event]:
        return [event for (body,) in await self._all(_TAIL, session=session, seq=from_seq) for event in from_json(body)]

    async def events_between(self, low: str, high: str) -> dict[str, list[Event]]:
        """The logs of the sessions whose ids lie from `low` up to `high`, in id order."""
        query = select(events.c.session, events.c.body).where(events.c.session >= low, events.c.session < high)
        found: dict[str, list[Event]] = {}
        for session, body in await self._all(query.order_by(events.c.session, events.c.seq)):
            found.setdefault(session, []).extend(from_json(body))
        return found

    async def statuses(self, low: str, high: str) -> list[SessionStatus]:
        summary = func.max(cast(events.c.called, Integer)), func.max(events.c.ended), func.max(events.c.at)
        query = select(events.c.session, *summary).where(events.c.session >= low, events.c.session < high)
        rows = await self._all(query.group_by(events.c.session).order_by(events.c.session))
        return [SessionStatus(id, bool(called), ended, at) for id, called, ended, at in rows]

    async def newest_sessions(self, low: str, high: str, limit: int) -> list[str]:
        query = select(events.c.session).where(events.c.session >= low, events.c.session < high, events.c.seq == 0)
        return [id for (id,) in await self._all(query.order_by(events.c.session.desc()).limit(limit))]

    async def put_blobs(self, values: Mapping[str, Any]) -> None:
        rows = [{"hash": key, "body": to_json(values[key]).decode()} for key in sorted(values)]
        await self._write(self._insert(blobs).on_conflict_do_nothing(), rows)

    async def blobs(self, hashes: Collection[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        wanted = list(hashes)
        for start in range(0, len(wanted), 1000):
            rows = await self._all(select(blobs).where(blobs.c.hash.in_(wanted[start : start + 1000])))
            found |= {key: from_json(body) for key, body in rows}
        return found

    async def put_suite(self, name: str, manifest: str) -> None:
        statement = self._insert(suites).on_conflict_do_update(index_elements=["name"], set_={"manifest": manifest})
        await self._write(statement, [{"name": name, "manifest": manifest}])

    async def suites(self) -> dict[str, str]:
        """The hash of each uploaded suite's manifest, by name."""
        return dict(await self._all(select(suites)))

    async def put_run(self, id: str, body: str, plan: Any) -> None:
        row = {"id": id, "body": body, "plan": to_json(plan).decode()}
        await self._write(self._insert(runs).on_conflict_do_nothing(), [row])

    async def run(self, id: str) -> tuple[str, Any] | None:
        rows = await self._all(select(runs.c.body, runs.c.plan).where(runs.c.id == id))
        return (rows[0].body, from_json(rows[0].plan)) if rows else None

    async def newest_runs(self, before: str, limit: int) -> list[str]:
        query = select(runs.c.body).where(runs.c.id < before).order_by(runs.c.id.desc()).limit(limit)
        return [body for (body,) in await self._all(query)]

    async def claim_key(self, key: str, fingerprint: str, id: str) -> tuple[str, str]:
        """The fingerprint and id that the key was first used with, which are these ones if it is new."""

        def claim(connection: Connection) -> tuple[str, str]:
            row = {"key": key, "fingerprint": fingerprint, "id": id}
            connection.execute(self._insert(request_keys).on_conflict_do_nothing(), row)
            first = connection.execute(select(request_keys).where(request_keys.c.key == key)).one()
            return first.fingerprint, first.id

        return await self._guarded(self._database.write(claim))
