"""The thresholds that `run` and `report` share, and the exit code that follows from them."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mockdesk.cli import Exit
from mockdesk.cli.terminal import say

if TYPE_CHECKING:
    from mockdesk_contracts.report import Report

Command = TypeVar("Command", bound=Callable[..., Any])


def read_rate(text: str) -> float:
    """An option's type: a rate from 0 to 1, or a percentage with its sign."""
    try:
        rate = float(f"{text[:-1]}e-2" if text.endswith("%") else text)
    except ValueError:
        rate = math.nan
    if not 0 <= rate <= 1:
        raise click.BadParameter(f"{text!r} is no rate. Write it from 0 to 1, as 0.9, or as 90%.")
    return rate


def threshold_options(command: Command) -> Command:
    """Passes the command `min_strict` and `max_wrong_writes`."""
    command = click.option(
        "--max-wrong-writes",
        type=click.IntRange(min=0),
        metavar="N",
        help="Exit 1 when more than N wrong writes were executed.",
    )(command)
    return click.option(
        "--min-strict", type=read_rate, metavar="RATE", help="Exit 1 when the strict rate is below this, as 0.9 or 90%."
    )(command)


def exit_code(report: "Report", min_strict: float | None, max_wrong_writes: int | None) -> int:
    """Says why on stderr. Failed episodes alone give 0, and an incomplete run outranks a missed threshold."""
    from mockdesk_grader.wording import accounting_text, counted, fraction, percent

    strict, executed, missed = report.strict, report.counts.wrong_writes_executed, []
    if min_strict is not None and (strict.rate or 0) < min_strict:
        missed.append(
            f"strict success is {fraction(strict)} ({percent(strict.rate)}), below --min-strict {min_strict:g}"
        )
    if max_wrong_writes is not None and executed > max_wrong_writes:
        missed.append(f"{counted(executed, 'wrong write')} executed, above --max-wrong-writes {max_wrong_writes}")
    for reason in missed:
        say(f"Failed: {reason}.", err=True, fg="red")
    if not report.complete:
        say(f"Incomplete: {accounting_text(report)}", err=True, fg="yellow")
        return Exit.INCOMPLETE
    return Exit.FAILED if missed else Exit.OK
