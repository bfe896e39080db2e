"""List all that a program may be written against, one fact a line.

`python -m tests.compat.surface` adds new facts to surface.txt. It never removes one.
"""

import inspect
from pathlib import Path

import click
from pydantic import BaseModel

import mockdesk
from mockdesk.cli import main
from mockdesk.hosting.app import build_app
from mockdesk_server.backend import Backend, Settings

RECORDED = Path(__file__).with_name("surface.txt")
# The server and the grader reach their own objects through these.
INTERNAL = (*(f"python Catalog.{name}" for name in ("domain", "known", "world", "verified")), "python Table.__init__")


def parameters(name, function):
    yield f"python {name}"
    for position, parameter in enumerate(
        p for p in inspect.signature(function).parameters.values() if p.name != "self"
    ):
        place = (
            f" at {position}" if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD) else ""
        )
        yield f"python {name}({parameter.name}){place}{'' if parameter.default is parameter.empty else ', optional'}"


def python():
    for name in mockdesk.__all__:
        value = getattr(mockdesk, name)
        if inspect.isfunction(value):
            yield from parameters(name, value)
            continue
        yield f"python {name}"
        if inspect.isclass(value):
            fields = value.model_fields if issubclass(value, BaseModel) else getattr(value, "_fields", ())
            yield from (f"python {name}.{field}" for field in fields)
            for member, item in vars(value).items():
                if member == "__init__" or not member.startswith(("_", "model_")):
                    if inspect.isfunction(item):
                        yield from parameters(f"{name}.{member}", item)
                    elif isinstance(item, property):
                        yield f"python {name}.{member}"


def commands(command=main, path="mockdesk"):
    yield f"cli {path}"
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            yield from (f"cli {path} {flag}" for flag in parameter.opts)
            yield from [f"cli {path} ${parameter.envvar}"] if parameter.envvar else []
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def routes():
    backend = Backend(Settings("key", "sqlite:///never-opened.db"), mockdesk.Catalog())
    for route in build_app(backend).routes:
        yield from (f"http {method} {route.path_format}" for method in (route.methods or {"*"}) - {"HEAD"})


def surface():
    return {fact for fact in (*python(), *commands(), *routes()) if not fact.startswith(INTERNAL)}


def recorded():
    return set(RECORDED.read_text().splitlines())


if __name__ == "__main__":
    RECORDED.write_text("".join(f"{fact}\n" for fact in sorted(surface() | recorded())))
