"""Bring a database to the schema of this release."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from mockdesk_contracts.base import MockdeskError
from mockdesk_server.store.schema import HEAD

_LOCK = 0x6D6F636B


def migrate(connection: Connection) -> None:
    """Run inside a write transaction. Of several replicas that start together, one migrates and the rest wait."""
    if connection.dialect.name == "postgresql":
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _LOCK})
    current = None
    if inspect(connection).has_table("alembic_version"):
        current = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if current == HEAD:
        return

    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    if current and current not in {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}:
        raise MockdeskError(
            f"The database has schema {current}, from a newer Mockdesk (this one knows up to {HEAD}). "
            "Upgrade Mockdesk, or use another database."
        )
    command.upgrade(config, HEAD)
