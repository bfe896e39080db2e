"""The ASGI application."""

from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from mockdesk_contracts.base import MockdeskError
from mockdesk_server import control, doors
from mockdesk_server.backend import Backend
from mockdesk_server.errors import ApiError
from mockdesk_server.web import error_response


class _IgnoreTrailingSlash:
    """Many clients follow a redirect with a GET, or not at all, so both spellings are served in place."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path", "").endswith("/"):
            scope["path"] = scope["path"].rstrip("/") or "/"
        await self._app(scope, receive, send)


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, ApiError):
        return error_response(error.status, error.code, str(error), error.headers)
    if isinstance(error, HTTPException):
        code = "method_not_allowed" if error.status_code == 405 else "not_found"
        message = (
            f"{request.method} is not served at this path." if error.status_code == 405 else "There is no such route."
        )
        return error_response(error.status_code, code, message, error.headers)
    return error_response(422, "invalid_request", str(error) or "The client left before it had sent its body.")


def create_app(backend: Backend, extra_routes: Sequence[BaseRoute] = ()) -> Starlette:
    """The caller starts and closes `backend.store`."""
    app = Starlette(
        routes=[*doors.routes(backend), *control.routes(backend), *extra_routes],
        middleware=[Middleware(_IgnoreTrailingSlash)],
        exception_handlers=dict.fromkeys((MockdeskError, HTTPException, ClientDisconnect), _refusal),
    )
    app.router.redirect_slashes = False
    return app
