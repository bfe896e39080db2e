"""What a load test found. Workers' verdicts add up to the master's."""

from collections import Counter
from typing import Literal, Self

from pydantic import Field, computed_field

from mockdesk_contracts.base import Output

Kind = Literal["breach", "refused_valid_call", "lost_call", "wrong_reply", "wrong_log", "incomplete"]
_EXAMPLES = 20


class Problem(Output):
    kind: Kind
    what: str
    """The same words for each occurrence, so that they can be counted."""
    session: str | None = None
    """The first session that it happened in."""
    count: int = 1


class Traffic(Output):
    users: int
    requests: int
    per_second: float
    milliseconds: dict[str, float]
    """Response times, by percentile."""


class Verdict(Output):
    audited: int = 0
    """Sessions whose logs were pulled, replayed, graded and compared with their replies."""
    replies: Counter[str] = Field(default_factory=Counter)
    """Answered calls, by `accepted` or the refusal's code."""
    retries: int = 0
    problems: list[Problem] = Field(default_factory=list)
    error: str | None = None
    """Why the test could not start."""
    traffic: Traffic | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return self.audited > 0 and not self.problems and self.error is None

    def note(self, problem: Problem) -> None:
        for known in self.problems:
            if (known.kind, known.what) == (problem.kind, problem.what):
                known.count += problem.count
                return
        self.problems.append(problem)

    def add(self, other: Self) -> None:
        self.audited += other.audited
        self.replies += other.replies
        self.retries += other.retries
        self.error = self.error or other.error
        for problem in other.problems:
            self.note(problem)

    def lines(self) -> list[str]:
        if self.error:
            return [f"The load test could not start: {self.error}"]
        replies = ", ".join(f"{count:,} {outcome}" for outcome, count in self.replies.most_common())
        lines = [f"Audited {self.audited:,} logs against {self.replies.total():,} replies: {replies or 'none'}."]
        if self.retries:
            lines.append(f"{self.retries:,} requests were sent again, as the server was busy or out of reach.")
        for problem in self.problems[:_EXAMPLES]:
            where = f" ({problem.count:,} in all, first in {problem.session})" if problem.session else ""
            lines.append(f"{problem.kind}: {problem.what}{where}")
        if len(self.problems) > _EXAMPLES:
            lines.append(f"And {len(self.problems) - _EXAMPLES} more kinds of problem.")
        return [*lines, "PASSED: no breach, no refused valid call and no lost call." if self.passed else "FAILED"]
