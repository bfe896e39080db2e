"""Write docs/cli.md from the commands' own help: `python -m scripts.cli_reference`."""

import inspect
from collections.abc import Iterator
from pathlib import Path

import click

from mockdesk.cli import main

PAGE = Path(__file__).parent.parent / "docs" / "cli.md"
_HEAD = """# CLI reference

`mockdesk COMMAND --help` prints the same, and `mockdesk --version` the version. Commands that need a server find the
one that `mockdesk serve` runs on this machine, with its key. For another, give `--server URL` and `MOCKDESK_KEY`.
[Reports and CI](reports.md#gate-a-pipeline) has the exit codes.
"""


def _sections(context: click.Context) -> Iterator[str]:
    command = context.command
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            if inner := command.get_command(context, name):
                yield from _sections(click.Context(inner, context, name))
        return
    words, _, examples = inspect.cleandoc(command.help or "").partition("\b")
    yield f"## {context.command_path}\n\n{words.strip()}\n"
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    yield f"```text\n{usage}\n\n{examples.strip()}\n```\n"
    records = [record for parameter in command.params if (record := parameter.get_help_record(context))]
    rows = [f"| `{flags}` | {' '.join(meaning.split())} |" for flags, meaning in (_cells(*r) for r in records)]
    if rows:
        yield "\n".join(["| Option | Meaning |", "|---|---|", *rows, ""])


def _cells(*texts: str) -> list[str]:
    return [text.replace("|", "\\|") for text in texts]


def page() -> str:
    return "\n".join([_HEAD, *_sections(click.Context(main, info_name="mockdesk"))])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
