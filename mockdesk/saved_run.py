"""Play a run so that it ends in a file, and so that whatever stops it, it can be resumed."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mockdesk.local import local_server
from mockdesk.partial_run import Note, PartialRun
from mockdesk.running import Plan, RunResult
from mockdesk_client.control import Control
from mockdesk_client.runner.workers import Watcher
from mockdesk_client.transport import ServerError
from mockdesk_contracts.base import MockdeskError
from mockdesk_contracts.run import Run
from mockdesk_grader.run_file import read_run_file


def play_to_file(
    plan: Plan,
    out: Path,
    watcher: Watcher,
    control: Control | None,
    listening: Mapping[str, Any],
    *,
    resume: bool,
    force: bool,
) -> RunResult:
    """Without `control`, the run has a server of its own, with `listening` for its host, port and public URL."""
    with ExitStack() as stack:
        partial = stack.enter_context(PartialRun(out))
        note = None if force else partial.note()
        if note and not resume:
            problem = f"{partial.path} holds an unfinished run"
            raise MockdeskError(f"{problem}. Go on with --resume, or start again with --force.")
        if resume and not note:
            saved = _saved(plan, out, partial)
            if saved.report.complete:
                watcher.on_note(f"{out} is complete. Nothing was run.")
                return saved
            note = Note(saved.report.run.id, own_server=False)
            if not control:
                problem = f"{out} is incomplete, and {partial.path} is gone"
                raise MockdeskError(f"{problem}. Give the --server that it ran on, or start again with --force.")
        if note and note.own_server == bool(control):
            raise MockdeskError(f"That run was started {'without' if control else 'with'} --server. Resume it so too.")
        if not note:
            partial.clear()
        own_server = control is None
        control = control or stack.enter_context(
            local_server(catalog=plan.catalog, suites=plan.suite.served, data=partial.path, **listening)
        )
        run = _same(plan, control.progress(note.run_id).run, out) if note else plan.register(control)
        partial.remember(Note(run.id, own_server))
        try:
            result = plan.play(control, run, watcher, resuming=resume)
        except ServerError as error:
            raise MockdeskError(f"{error} The server keeps what was played: go on with --resume.") from None
        result.save(out)
        if result.report.complete:
            partial.forget()
        return result


def _saved(plan: Plan, out: Path, partial: PartialRun) -> RunResult:
    if not out.exists():
        raise MockdeskError(f"There is no {out} or {partial.path} to resume. Leave out --resume to start the run.")
    saved = RunResult(*read_run_file(out))
    _same(plan, saved.report.run, out)
    return saved


def _same(plan: Plan, run: Run, out: Path) -> Run:
    if differences := plan.differences(run):
        problem = f"Cannot resume {out}: it was started with another {', '.join(differences)}"
        raise MockdeskError(f"{problem}. Run it as it was, or start again with --force.")
    return run
