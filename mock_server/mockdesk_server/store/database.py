"""The two databases behind one small interface: run a function on a connection, and insert a batch of events."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Protocol, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from mockdesk_contracts.base import MockdeskError

T = TypeVar("T")
Work = Callable[[Connection], T]


class Row(NamedTuple):
    session: str
    seq: int
    at: int
    called: bool
    ended: str | None
    body: str


class Database(Protocol):
    url: URL

    async def read(self, work: Work[T]) -> T: ...

    async def write(self, work: Work[T]) -> T:
        """Run `work` in one transaction, and return once it is durable."""

    async def insert_events(self, rows: Sequence[Row]) -> set[tuple[str, int]]:
        """Insert durably each row whose key is free, and return the keys of those."""

    async def close(self) -> None: ...


_INSERT = f"INSERT INTO events ({', '.join(Row._fields)}) {{}} ON CONFLICT DO NOTHING RETURNING session, seq"


class Sqlite:
    def __init__(self, url: URL) -> None:
        self.url = url
        self._reading, self._writing = self._engine(), self._engine()
        event.listen(self._writing, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
        self._readers = ThreadPoolExecutor(2, "mockdesk-read")
        self._writer = ThreadPoolExecutor(1, "mockdesk-write")

    def _engine(self) -> Engine:
        engine = create_engine(self.url, connect_args={"timeout": 5, "isolation_level": None})

        @event.listens_for(engine, "connect")
        def configure(connection: Any, _: object) -> None:
            connection.execute("PRAGMA journal_mode=WAL")
            connection.execute("PRAGMA synchronous=FULL")

        return engine

    async def _run(self, threads: ThreadPoolExecutor, engine: Engine, work: Work[T]) -> T:
        def transact() -> T:
            with engine.begin() as connection:
                return work(connection)

        return await asyncio.get_running_loop().run_in_executor(threads, transact)

    async def read(self, work: Work[T]) -> T:
        return await self._run(self._readers, self._reading, work)

    async def write(self, work: Work[T]) -> T:
        return await self._run(self._writer, self._writing, work)

    async def insert_events(self, rows: Sequence[Row]) -> set[tuple[str, int]]:
        statement = _INSERT.format("VALUES " + ",".join(["(?,?,?,?,?,?)"] * len(rows)))
        values = tuple(value for row in rows for value in row)
        return await self.write(lambda c: {(row[0], row[1]) for row in c.exec_driver_sql(statement, values).all()})

    async def close(self) -> None:
        for threads, engine in ((self._readers, self._reading), (self._writer, self._writing)):
            threads.shutdown()
            engine.dispose()


class Postgres:
    _UNNEST = _INSERT.format(
        "SELECT * FROM unnest($1::text[], $2::int[], $3::bigint[], $4::bool[], $5::text[], $6::text[])"
    )

    def __init__(self, url: URL) -> None:
        from sqlalchemy.ext.asyncio import create_async_engine

        self.url = url
        try:
            self._engine = create_async_engine(url.set(drivername="postgresql+asyncpg"), connect_args={"timeout": 5})
        except ImportError:
            raise MockdeskError("PostgreSQL needs asyncpg. Install Mockdesk with its `postgres` extra.") from None
        self._single_statements = self._engine.execution_options(isolation_level="AUTOCOMMIT")

    async def read(self, work: Work[T]) -> T:
        async with self._single_statements.connect() as connection:
            return await connection.run_sync(work)

    async def write(self, work: Work[T]) -> T:
        async with self._engine.begin() as connection:
            return await connection.run_sync(work)

    async def insert_events(self, rows: Sequence[Row]) -> set[tuple[str, int]]:
        # Replicas that took the same keys in different orders would deadlock.
        columns = tuple(zip(*sorted(rows, key=lambda row: row[:2]), strict=True))
        async with self._single_statements.connect() as connection:
            stored: Any = await connection.exec_driver_sql(self._UNNEST, columns)
            return {(session, seq) for session, seq in stored}

    async def close(self) -> None:
        await self._engine.dispose()


def open_database(url: str) -> Database:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = URL.create("unknown")
    if parsed.get_backend_name() in ("postgresql", "postgres"):
        return Postgres(parsed)
    if parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return Sqlite(parsed.set(drivername="sqlite"))
    raise MockdeskError("The database URL should be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME.")
