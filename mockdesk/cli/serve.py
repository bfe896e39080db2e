"""`mockdesk serve`."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mockdesk.cli.options import data_option, domain_option
from mockdesk.cli.terminal import say

if TYPE_CHECKING:
    from mockdesk_domains.catalog import Catalog


F = TypeVar("F", bound=Callable[..., Any])


def _option(name: str, *names: str, **settings: Any) -> Callable[[F], F]:
    variable = "MOCKDESK_" + name.removeprefix("--").upper().replace("-", "_")
    return click.option(name, *names, envvar=variable, show_envvar=True, show_default=True, **settings)


@click.command("serve")
@_option("--host", default="127.0.0.1", help="The address to listen on.")
@_option("--port", type=click.IntRange(0, 65535), default=8787, help="0 picks a free port.")
@data_option
@_option("--database", metavar="URL", help="sqlite:///FILE or postgresql://...  [default: SQLite in the data folder]")
@_option("--suite", "suites", type=click.Path(), multiple=True, help="A suite to serve by its name. Repeatable.")
@domain_option
@_option("--public-url", metavar="URL", help="What agent URLs start with, behind a proxy or a port mapping.")
@_option("--allowed-host", "allowed_hosts", multiple=True, help="A further host name for the MCP door. Repeatable.")
@_option("--idle-seconds", type=click.FloatRange(0, min_open=True), default=3600, help="When an idle session expires.")
def command(
    host: str,
    port: int,
    data: Path | None,
    database: str | None,
    suites: tuple[str, ...],
    catalog: "Catalog",
    public_url: str | None,
    allowed_hosts: tuple[str, ...],
    idle_seconds: float,
) -> None:
    """Run the mock backend.

    The control key is MOCKDESK_KEY, or else is generated into the data folder, where other commands find it.

    \b
    Examples:
      mockdesk serve
      mockdesk serve --port 9000 --suite ./scenarios --domain ./billing.py
    """
    from mockdesk.data_folder import DataFolder
    from mockdesk.serving import Server, listen, local_url
    from mockdesk.ui import sign_in_link
    from mockdesk_client.transport import client_options
    from mockdesk_domains.suite import load_suite
    from mockdesk_server.backend import Backend, Settings

    if public_url:
        client_options(public_url)
    folder, given_key = DataFolder(data), os.environ.get("MOCKDESK_KEY", "").strip()
    settings = Settings(
        given_key or folder.key(), database or folder.database(), public_url, allowed_hosts, idle_seconds
    )
    backend = Backend(settings, catalog, [load_suite(suite, catalog) for suite in suites])
    listener = listen(host, port)
    url = local_url(listener)
    with ExitStack() as stack:

        def on_ready() -> None:
            stack.enter_context(folder.announce(url))
            say(f"Mockdesk is listening on {url}")
            say(f"Control key: {'MOCKDESK_KEY' if given_key else folder.path / 'key'}")
            say(f"Watch it live: {sign_in_link((public_url or url).rstrip('/'), settings.key)}")

        Server(backend, listener).run(on_ready)
