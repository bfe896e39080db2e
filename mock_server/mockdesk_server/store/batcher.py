"""Requests that wait at the same time share one trip to the database, and so one flush to disk."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from mockdesk_server.errors import Unavailable

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH = 256


class Batcher(Generic[Item, Result]):
    """`send` takes a batch, and returns each item's result or error in the same order."""

    def __init__(self, send: Callable[[list[Item]], Awaitable[Sequence[Result | Exception]]], limit: int) -> None:
        self._send, self._limit = send, limit
        self._items: list[Item] = []
        self._futures: list[asyncio.Future[Result]] = []
        self._sender: asyncio.Task[None] | None = None

    def __len__(self) -> int:
        return len(self._items)

    def submit(self, item: Item) -> asyncio.Future[Result]:
        """The trip belongs to a task of its own, so a caller that goes away cannot interrupt it."""
        if len(self._items) >= self._limit:
            raise Unavailable("Too many calls are waiting for the database.")
        if self._sender is None:
            self._sender = asyncio.create_task(self._send_all())
        future: asyncio.Future[Result] = self._sender.get_loop().create_future()
        self._items.append(item)
        self._futures.append(future)
        return future

    async def _send_all(self) -> None:
        try:
            while self._items:
                items, futures = self._items[:_BATCH], self._futures[:_BATCH]
                del self._items[:_BATCH], self._futures[:_BATCH]
                try:
                    results = await self._send(items)
                except Exception as error:
                    results = [error] * len(items)
                for future, result in zip(futures, results, strict=True):
                    if future.cancelled():
                        continue
                    if isinstance(result, Exception):
                        future.set_exception(result)
                    else:
                        future.set_result(result)
        finally:
            self._sender = None

    async def drain(self) -> None:
        if self._sender:
            await self._sender
