"""The server's resident memory as sessions come and go, while many stay open."""

from collections.abc import Iterator

import psutil

from benchmarks.speed import episode
from benchmarks.speed.episode import EPISODE, NEW, Exchange
from benchmarks.speed.figures import Effort, Figure
from benchmarks.speed.rig import OTHER_CORES, check_stored, mockdesk, on_cores
from benchmarks.speed.wrk import play_at_least


def _measure(what: str, new: Exchange, effort: Effort) -> Iterator[Figure]:
    total, left_open, megabytes = effort.of(100_000), effort.of(10_000), []
    with mockdesk() as server, on_cores(OTHER_CORES):
        play_at_least(left_open, server, [new, *EPISODE[1:-1]])
        for _ in range(3):
            play_at_least((total - left_open) // 3, server, [new, *EPISODE[1:]])
            megabytes.append(psutil.Process(server.pid).memory_info().rss / 1e6)
        check_stored(server)
    detail = f"{total:,} sessions, {left_open:,} of them open"
    yield Figure(f"Server memory in MB, {what}", megabytes[-1], detail, at_most=(300, 150))
    steps = ", ".join(f"{size:.0f}" for size in megabytes)
    yield Figure("Its growth over the last 60%", megabytes[-1] / megabytes[0], f"{steps} MB", at_most=(1.1, 1.1))


def memory(effort: Effort) -> Iterator[Figure]:
    yield from _measure("one scenario", NEW, effort)


def memory_inline(effort: Effort) -> Iterator[Figure]:
    yield from _measure("a scenario for each session", episode.new_session(episode.scenario_of_its_own()), effort)
