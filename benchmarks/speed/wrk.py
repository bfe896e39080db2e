"""Load a server with wrk at 64 connections."""

import re
import secrets
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.episode import Exchange
from mockdesk.load.launch import ServerProcess
from mockdesk_contracts.base import MockdeskError

CONNECTIONS = 64


class Played(NamedTuple):
    requests: int
    episodes: int


def program(name: str) -> str:
    if (path := shutil.which(name)) is None:
        raise MockdeskError(f"This benchmark needs {name} on PATH.")
    return path


def run_driver(command: Sequence[str]) -> Played:
    """Run a load generator that ends by printing `PLAYED requests episodes`, after `WRONG ...` for any bad reply."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if wrong := re.search("WRONG (.*)", done.stdout):
        raise MockdeskError(f"A request under load went wrong: {wrong[1]}")
    if not (played := re.search(r"PLAYED (\d+) (\d+)", done.stdout)):
        raise MockdeskError(f"The load did not run: {(done.stdout + done.stderr)[-1000:]}")
    return Played(int(played[1]), int(played[2]))


def play(server: ServerProcess, exchanges: Sequence[Exchange], seconds: int, quota: int = 10**9) -> Played:
    """`quota` is the most episodes that each connection plays."""
    script = Path(__file__).with_name("episodes.lua")
    options = [f"-t{CONNECTIONS}", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=60s", f"-s{script}"]
    arguments = [server.key, quota, secrets.token_hex(4), *(part for exchange in exchanges for part in exchange)]
    return run_driver([program("wrk"), *options, server.url, "--", *map(str, arguments)])


def play_at_least(episodes: int, server: ServerProcess, exchanges: Sequence[Exchange]) -> None:
    seconds = 1
    while episodes > 0:
        played = play(server, exchanges, seconds, quota=-(-episodes // CONNECTIONS)).episodes
        episodes, seconds = episodes - played, seconds if played else seconds * 2
        if seconds > 64:
            raise MockdeskError("The server finishes no episode.")
