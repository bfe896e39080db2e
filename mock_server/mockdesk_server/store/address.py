"""Read a database URL. No error here may quote it, since it can hold a password."""

import re
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from mockdesk_contracts.base import MockdeskError

_FORMS = "The database URL should be sqlite:///FILE or postgresql://USER:PASSWORD@HOST:PORT/NAME."
_SQLITE = re.compile(r"sqlite(?:\+\w+)?:///(?!:memory:$)(.+)", re.DOTALL)
_HOST = re.compile(r"(\[[^]]*]|[^:]*)(:[0-9]{0,5})?")
# libpq's settings for finding a dead server. The store has its own way, and asyncpg would send these as SQL settings.
_IGNORED = re.compile(r"connect_timeout|keepalives\w*|tcp_user_timeout")


def sqlite_path(url: str) -> Path | None:
    return Path(unquote(match[1], errors="surrogateescape")).absolute() if (match := _SQLITE.fullmatch(url)) else None


def postgres_dsn(url: str) -> tuple[str, str]:
    """The URL as asyncpg takes it, and as it may be printed."""
    if not re.match(r"postgres(ql)?(\+\w+)?://", url):
        raise MockdeskError(_FORMS)
    unclear = MockdeskError(f"{_FORMS} Percent-encode any / ? # [ or ] in the password.")
    try:
        parts = urlsplit(url)
        query = parse_qsl(parts.query, strict_parsing=True)
    except ValueError:
        raise unclear from None
    credentials, at, hosts = parts.netloc.rpartition("@")
    if "@" in parts.path or parts.fragment or not all(map(_HOST.fullmatch, hosts.split(","))):
        raise unclear
    settings = {"sslmode" if name == "ssl" else name: value for name, value in query if not _IGNORED.fullmatch(name)}
    place = {name: value for name, value in settings.items() if name in ("host", "port", "dbname")}

    def spell(credentials: str, settings: dict[str, str]) -> str:
        return f"postgresql://{credentials}{at}{hosts}{parts.path}?{urlencode(settings, safe='/')}".removesuffix("?")

    return spell(quote(credentials, safe=":%"), settings), spell(credentials.partition(":")[0], place)
