"""The live views at /ui."""

from starlette.routing import Route

from mockdesk_server.backend import Backend


def routes(backend: Backend) -> list[Route]:
    return []


def sign_in_link(base_url: str, key: str) -> str:
    return f"{base_url}/ui"
