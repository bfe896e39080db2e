"""The data folder: a server's database, its control key, and the note by which other commands find it."""

import json
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_data_path

from mockdesk_contracts.base import MockdeskError

_NOTE = "server.json"


class DataFolder:
    def __init__(self, path: Path | str | None = None) -> None:
        self.path = Path(path or os.environ.get("MOCKDESK_DATA") or _default()).expanduser().absolute()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            yield
        except OSError as error:
            problem = f"Cannot write to the data folder {self.path}: {error.strerror}."
            raise MockdeskError(f"{problem} Choose another with --data.") from None

    @property
    def database_url(self) -> str:
        """The URL of the folder's own SQLite database."""
        return f"sqlite:///{quote(os.fsencode(self.path / 'mockdesk.db'), safe='/:')}"

    def database(self) -> str:
        """As `database_url`, once the folder is known to take files."""
        with self._writing():
            tempfile.TemporaryFile(dir=self.path).close()
        return self.database_url

    def stored_key(self) -> str | None:
        try:
            return (self.path / "key").read_text().strip() or None
        except (OSError, ValueError):
            return None

    def key(self) -> str:
        """The folder's control key, generated on first use."""
        if not self.stored_key():
            # Linked into place whole, so that servers which start together all read the same key.
            with self._writing(), tempfile.NamedTemporaryFile("w", dir=self.path) as draft, suppress(FileExistsError):
                draft.write(f"md_{secrets.token_urlsafe(32)}\n")
                draft.flush()
                os.fsync(draft.fileno())
                os.link(draft.name, self.path / "key")
        if not (key := self.stored_key()):
            raise MockdeskError(
                f"The key file {self.path / 'key'} is empty or unreadable. Delete it, or set MOCKDESK_KEY."
            )
        return key

    @contextmanager
    def announce(self, url: str) -> Iterator[None]:
        """Note a running server here, and in the default folder so that commands find it without --data."""
        text = json.dumps({"url": url, "data": str(self.path), "pid": os.getpid()})
        notes = {self.path / _NOTE, DataFolder().path / _NOTE}
        for note in notes:
            with suppress(OSError):
                note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                note.write_text(text)
        try:
            yield
        finally:
            for note in notes:
                with suppress(OSError):
                    if note.read_text() == text:
                        note.unlink()

    def announced(self) -> tuple[str, "DataFolder"] | None:
        """The URL and the data folder of the server that was last started here."""
        try:
            note = json.loads((self.path / _NOTE).read_text())
            return note["url"], DataFolder(note["data"])
        except (OSError, ValueError, LookupError, TypeError):
            return None


def given_key() -> str | None:
    """The control key that the environment gives, itself or by the name of a file."""
    key = os.environ.get("MOCKDESK_KEY", "").strip()
    if not key and (file := os.environ.get("MOCKDESK_KEY_FILE")):
        try:
            key = Path(file).read_text(errors="replace").strip()
        except OSError as error:
            raise MockdeskError(f"Cannot read MOCKDESK_KEY_FILE, {file}: {error.strerror}.") from None
        if not key:
            raise MockdeskError(f"MOCKDESK_KEY_FILE, {file}, is empty.")
    if not (key.isascii() and key.isprintable()):
        raise MockdeskError("The control key must be one line of printable ASCII, since it travels in a header.")
    return key or None


def _default() -> Path:
    return user_data_path("mockdesk", appauthor=False)
