"""How often the 95% intervals cover the truth, in simulated suites: python -m benchmarks.interval_coverage"""

import random
from typing import NamedTuple

from mockdesk_grader.stats.bootstrap import Family, interval

EPISODES = 4


class Design(NamedTuple):
    strata: int
    families: int
    """In each stratum."""
    rate: float = 0.6
    paired: bool = False
    """Measure the difference between two equally good agents, which is truly 0."""
    clustered: bool = True
    """False resamples episodes, as if each were a family of its own."""


def _sample(design: Design, chance: random.Random) -> list[Family]:
    """Strata differ in difficulty around the true rate. A family's episodes share a draw, so they correlate by 0.5."""
    families = []
    for stratum in range(design.strata):
        offset = (stratum - (design.strata - 1) / 2) / design.strata
        mean = design.rate + offset * min(design.rate, 1 - design.rate)

        def episodes(mean: float = mean) -> list[int]:
            rate = chance.betavariate(mean, 1 - mean)
            return [int(chance.random() < rate) for _ in range(EPISODES)]

        for _ in range(design.families):
            values = [a - b for a, b in zip(episodes(), episodes(), strict=True)] if design.paired else episodes()
            groups = [values] if design.clustered else [[value] for value in values]
            families += [Family(str(stratum), sum(group), len(group)) for group in groups]
    return families


def coverage(design: Design, suites: int) -> tuple[float, float]:
    """Of the intervals given, the share that hold the truth; and the share that carry a warning."""
    chance, truth = random.Random(0), 0 if design.paired else design.rate
    given = [each for each in (interval(_sample(design, chance)) for _ in range(suites)) if each.low is not None]
    covered = sum((each.low or 0) <= truth <= (each.high or 0) for each in given)
    return covered / len(given), sum(each.note is not None for each in given) / len(given)


if __name__ == "__main__":
    print("| Strata | Families in each | Quantity | Coverage | Warned |\n|---:|---:|---|---:|---|")
    for design in [
        *(Design(1, families) for families in (200, 60, 10, 5)),
        *(Design(1, 60, rate=0.95), Design(1, 60, paired=True)),
        *(Design(12, 5), Design(12, 5, paired=True), Design(12, 4), Design(12, 3), Design(12, 2)),
        Design(1, 60, clustered=False),
    ]:
        covered, warned = coverage(design, 2000)
        what = "Paired difference of 0" if design.paired else f"Rate of {design.rate:.0%}"
        what += "" if design.clustered else ", resampling episodes in place of families"
        print(
            f"| {design.strata} | {design.families} | {what} | {covered:.1%} | {'yes' if warned else 'no'} |",
            flush=True,
        )
