"""Get logs from wherever the user points: a log file, a run file, or a server's session or run."""

import codecs
import re
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from mockdesk_contracts.base import FORMAT, MockdeskError
from mockdesk_contracts.log import Log
from mockdesk_contracts.parsing import MAX_DEPTH, explain, parse_json

if TYPE_CHECKING:
    from mockdesk_contracts.report import Report
    from mockdesk_contracts.run import Episode

_RUN_ID = re.compile(r"r-[0-9a-f]+")


def is_run_id(source: str) -> bool:
    return _RUN_ID.fullmatch(source) is not None


def is_file(source: str) -> bool:
    """Whether the user means a file, existing or not, rather than an id on a server."""
    return not re.fullmatch(r"[\w-]{1,100}", source) or Path(source).exists()


def read_logs(path: Path) -> "Log | tuple[Report, list[Episode]]":
    """A log file's log, or a run file's report and episodes."""
    content = path.read_bytes()
    try:
        # Windows PowerShell saves `mockdesk log ID > FILE` as UTF-16.
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            content = content.decode("utf-16").encode()
        data = parse_json(content, max_depth=2 * MAX_DEPTH)
    except ValueError as error:
        raise MockdeskError(f"{path} is neither a log nor a run file: it is not JSON ({error}).") from None
    keys = data.keys() if isinstance(data, dict) else ()
    if "run" in keys:
        from mockdesk_grader.run_file import read_run_file

        return read_run_file(path)
    if "events" not in keys:
        raise MockdeskError(f"{path} is neither a log nor a run file. `mockdesk log SESSION` exports a log.")
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise MockdeskError(f"{path} has format {data['format']}, from a newer Mockdesk. Upgrade to read it.")
    try:
        return Log.model_validate(data)
    except ValidationError as error:
        raise MockdeskError(f"{path} is a damaged log: {explain(error)}") from None
