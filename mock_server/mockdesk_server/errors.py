"""Errors that reach a client as `{"error": {"code", "message"}}`."""

from mockdesk_contracts.base import MockdeskError


class ApiError(MockdeskError):
    def __init__(self, status: int, code: str, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, headers or {}


class Unavailable(ApiError):
    """The store cannot take the request now. Nothing was acknowledged, so a retry with the same key is safe."""

    def __init__(self, message: str) -> None:
        super().__init__(503, "store_unavailable", message, {"Retry-After": "1"})


def not_found(what: str, id: str, hint: str = "") -> ApiError:
    return ApiError(404, "not_found", f"There is no {what} {id[:200]!r}. {hint}".rstrip())
