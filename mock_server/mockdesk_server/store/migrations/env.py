"""Alembic's entry point. The store passes in an open connection, inside its own transaction."""

from alembic import context

from mockdesk_server.store.schema import version

context.configure(
    connection=context.config.attributes["connection"], version_table=version.name, transactional_ddl=True
)
context.run_migrations()
