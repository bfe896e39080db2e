"""Several server processes on one socket. The parent only keeps them running."""

import asyncio
import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from mockdesk.hosting.serving import GRACE_SECONDS, STOP_SIGNALS, Server
from mockdesk_contracts.base import MockdeskError
from mockdesk_server.backend import Backend

logger = logging.getLogger("mockdesk.workers")

_RESTART_SECONDS = 1
_KILL_SECONDS = 2 * GRACE_SECONDS


class Workers:
    """Forked, so that each starts at once with the domains and suites that the parent checked."""

    def __init__(self, count: int, make_backend: Callable[[], Backend], listener: socket.socket) -> None:
        if not hasattr(os, "fork"):
            raise MockdeskError("--workers needs Linux or macOS. Start several servers on one database instead.")
        self._count, self._make_backend, self._listener = count, make_backend, listener
        self._stopping = False
        # Workers stop when this pipe closes, which it does however the parent ends.
        self._lifeline, self._held = os.pipe()

    def run(self, on_ready: Callable[[], None]) -> None:
        """Serve until a signal."""
        # Here and not in the workers, since a replacement has to start even while the database is away.
        asyncio.run(self._migrate())
        for number in STOP_SIGNALS:
            signal.signal(number, self._stop)
        workers = [self._start(index) for index in range(self._count)]
        try:
            on_ready()
            self._replace_the_dead(workers)
        finally:
            self._listener.close()
            os.close(self._held)
            deadline = time.monotonic() + _KILL_SECONDS
            for worker in workers:
                worker.join(max(0, deadline - time.monotonic()))
                worker.kill()

    async def _migrate(self) -> None:
        store = self._make_backend().store
        await store.start()
        await store.close()

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _replace_the_dead(self, workers: list[BaseProcess]) -> None:
        # A worker that dies as it starts must not be restarted in a tight loop.
        not_before = 0.0
        while not self._stopping:
            if not wait([worker.sentinel for worker in workers], timeout=0.1):
                continue
            time.sleep(max(0.05, not_before - time.monotonic()))
            not_before = time.monotonic() + _RESTART_SECONDS
            for index, worker in enumerate(workers):
                if not (worker.is_alive() or self._stopping):
                    fields = {"worker": worker.pid, "exit_code": worker.exitcode}
                    logger.warning("A worker died, and is being replaced.", extra={"fields": fields})
                    workers[index] = self._start(index)

    def _start(self, index: int) -> BaseProcess:
        worker = multiprocessing.get_context("fork").Process(target=self._work, args=(index,))
        worker.start()
        return worker

    def _work(self, index: int) -> None:
        os.close(self._held)
        backend = self._make_backend()
        backend.metrics.count_as(index)
        server = Server(backend, self._listener)

        def follow_parent() -> None:
            os.read(self._lifeline, 1)
            server.stop()
            time.sleep(_KILL_SECONDS)
            os._exit(1)

        threading.Thread(target=follow_parent, name="mockdesk-lifeline", daemon=True).start()
        server.run(migrate=False)
