"""Group commit: appends that wait at the same time share one INSERT and one flush to disk."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from itertools import islice

from mockdesk_server.errors import Unavailable
from mockdesk_server.store.database import Row

_BATCH = 500


class Appender:
    def __init__(self, insert: Callable[[Sequence[Row]], Awaitable[set[tuple[str, int]]]], limit: int) -> None:
        self._insert, self._limit = insert, limit
        self._waiting: list[tuple[Row, asyncio.Future[bool]]] = []
        self._writer: asyncio.Task[None] | None = None

    def append(self, row: Row) -> asyncio.Future[bool]:
        """Resolves after the commit: True if the row was stored, False if its key was taken.

        The write belongs to a task of its own, so a caller that goes away cannot interrupt it.
        """
        if len(self._waiting) >= self._limit:
            raise Unavailable("Too many calls are waiting for the database.")
        loop = asyncio.get_running_loop()
        stored: asyncio.Future[bool] = loop.create_future()
        self._waiting.append((row, stored))
        if self._writer is None:
            self._writer = loop.create_task(self._write())
        return stored

    async def _write(self) -> None:
        try:
            while self._waiting:
                batch, self._waiting = list(islice(self._waiting, _BATCH)), self._waiting[_BATCH:]
                await self._commit(batch)
        finally:
            self._writer = None

    async def _commit(self, batch: list[tuple[Row, asyncio.Future[bool]]]) -> None:
        # Of two rows with one key, only the first is sent, or both would take its success for their own.
        rows = {row[:2]: row for row, _ in reversed(batch)}
        try:
            won = await self._insert(list(rows.values()))
        except Exception as error:
            for _, stored in batch:
                if not stored.done():
                    stored.set_exception(error)
            return
        for row, stored in batch:
            if not stored.done():
                stored.set_result(row[:2] in won and rows[row[:2]] is row)

    async def drain(self) -> None:
        if self._writer:
            await self._writer
