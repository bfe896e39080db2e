"""Create the event log, and the tables for scenarios, suites, runs, idempotency keys and the readiness probe."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

    def text(name: str) -> sa.Column[str]:
        return sa.Column(name, sa.Text, nullable=False)

    op.create_table(
        "events",
        sa.Column("session", id, primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("called", sa.Boolean, nullable=False),
        sa.Column("ended", sa.Text),
        text("body"),
    )
    op.create_table(
        "blobs",
        sa.Column("hash", id, primary_key=True),
        sa.Column("used_at", sa.BigInteger, nullable=False),
        text("body"),
    )
    op.create_table("suites", sa.Column("name", id, primary_key=True), text("manifest"))
    op.create_table("runs", sa.Column("id", id, primary_key=True), text("body"), text("plan"))
    op.create_table(
        "request_keys",
        sa.Column("key", id, primary_key=True),
        text("fingerprint"),
        sa.Column("id", id, nullable=False, index=True),
    )
    op.create_table("probes", sa.Column("name", id, primary_key=True), sa.Column("at", sa.BigInteger, nullable=False))
