"""The ways in for an agent. Each turns its own protocol into a `Request` for `Sessions.call`."""

from starlette.routing import Route

from mockdesk_server.backend import Backend
from mockdesk_server.doors import calls, dialects


def routes(backend: Backend) -> list[Route]:
    return [*calls.routes(backend), *dialects.routes(backend)]
