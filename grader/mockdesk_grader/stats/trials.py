"""pass^k and pass@k, estimated without bias from repeated trials."""

from collections import Counter
from collections.abc import Iterable
from math import comb, fsum

from mockdesk_contracts.report import Reliability
from mockdesk_grader.stats.results import Result

_SHOWN = (*range(1, 11), 20, 50, 100, 200, 500)


def reliability(results: Iterable[Result], trials: int) -> list[Reliability]:
    passes: Counter[tuple[str, str]] = Counter()
    for result in results:
        passes[result.key[:2]] += result.strict
    cases = Counter(min(passed, trials) for passed in passes.values())

    def all_among(k: int, *, passing: bool) -> float:
        """The chance that k of a case's trials, drawn without replacement, all pass or all fail."""
        ways = fsum(n * comb(c if passing else trials - c, k) / comb(trials, k) for c, n in cases.items())
        return ways / len(passes)

    return [
        Reliability(k=k, pass_all=all_among(k, passing=True), pass_any=1 - all_among(k, passing=False))
        for k in sorted({*_SHOWN, trials})
        if passes and k <= trials
    ]
