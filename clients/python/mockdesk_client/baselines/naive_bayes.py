"""Multinomial Naive Bayes over words, bigrams and visible flags, with a head each for action, ticket and priority."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from mockdesk_client.baselines.desk import REQUIRED, Desk, Example, Selector, concluding, decisions
from mockdesk_contracts.call import Proposal
from mockdesk_contracts.task import Task


class Head:
    """One classifier, with add-one smoothing. Features that it never saw are ignored."""

    def __init__(self, rows: Iterable[tuple[list[str], str]]) -> None:
        self.labels: Counter[str] = Counter()
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for features, label in rows:
            self.labels[label] += 1
            self.counts[label].update(features)
        self.vocabulary = {feature for counts in self.counts.values() for feature in counts}

    def score(self, features: list[str], label: str) -> float:
        """The log of the joint probability, up to a constant. A label with no example scores 0."""
        if label not in self.labels:
            return 0
        counts = self.counts[label]
        total = counts.total() + len(self.vocabulary)
        known = (feature for feature in features if feature in self.vocabulary)
        return math.log(self.labels[label]) + sum(math.log((counts[feature] + 1) / total) for feature in known)

    def predict(self, features: list[str]) -> tuple[str, float]:
        return _likeliest({label: self.score(features, label) for label in sorted(self.labels)})


def fit(examples: Sequence[Example]) -> Selector:
    seen = decisions(examples)
    actions = Head((_features(desk), call.tool) for desk, call in seen)
    priorities = Head(
        (_features(desk), call.arguments["priority"]) for desk, call in seen if "priority" in call.arguments
    )
    # Ids never recur, so this head learns whether a candidate is the target from the words around it.
    targets = Head(
        (_features(desk, id), "target" if id == call.arguments["ticket_id"] else "bystander")
        for desk, call in seen
        if "ticket_id" in call.arguments
        for id in desk.tickets
    )

    def odds(features: list[str]) -> float:
        return targets.score(features, "target") - targets.score(features, "bystander")

    def select(task: Task) -> Proposal:
        desk = Desk.of(task)
        features = _features(desk)
        tool, confidence = actions.predict(features)
        chosen = {}
        if "ticket_id" in REQUIRED[tool]:
            if not desk.tickets:
                return Proposal(tool="ask_user", confidence=0)
            chosen["ticket_id"] = _likeliest({id: odds(_features(desk, id)) for id in desk.tickets})
        if "priority" in REQUIRED[tool]:
            chosen["priority"] = priorities.predict(features)
        return Proposal(
            tool=tool,
            arguments={name: value for name, (value, _) in chosen.items()},
            confidence=min([confidence, *(probability for _, probability in chosen.values())]),
        )

    return concluding(select)


def _features(desk: Desk, candidate: str | None = None) -> list[str]:
    """The conversation's words and bigrams, with ids reduced to `@this` for the candidate and `@ticket` otherwise."""
    marks = {f"@{position}": id for position, id in enumerate(desk.tickets)}
    features, named = [], set()
    for turn in desk.turns:
        words = re.findall(r"@?\w+|\?", desk.marked(turn))
        named |= {marks[word] for word in words if word in marks}
        words = [("@this" if marks[word] == candidate else "@ticket") if word in marks else word for word in words]
        features += [*words, *map(" ".join, pairwise(words))]
    flags = {
        "can_update": desk.can_update,
        "replied": len(desk.turns) > 1,
        "named": len(named),
        "locked": any(desk.tickets[id].get("locked") for id in named),
    }
    return [*features, *(f"{name}={value}" for name, value in flags.items())]


def _likeliest(scores: dict[str, float]) -> tuple[str, float]:
    """The option with the best log score, and its probability among them all."""
    best = max(scores, key=scores.__getitem__)
    return best, 1 / sum(math.exp(score - scores[best]) for score in scores.values())
