"""The shapes of the wording files, and the policy as their `rule`s state it."""

from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter
from ruamel.yaml import YAML

from mockdesk_contracts.base import Input

HERE = Path(__file__).parent
ACTIVE = "2026"

T = TypeVar("T")
Corpus = Literal["policies", "sports-conflict", "pets-conflict", "planted"]
Split = Literal["development", "test"]


def load(name: str, shape: type[T]) -> T:
    return TypeAdapter(shape).validate_python(YAML(typ="safe").load(HERE / name))


class Rule(Input):
    subject: str
    """A category, or a schedule."""
    days: int | None = None
    schedule: str | None = None
    before: date = date.max
    since: date = date.min
    unopened: bool = False


class Policy(Input):
    id: str
    text: str
    rule: Rule | None = None
    planted: str | None = None
    only_in: Corpus | None = None

    @property
    def version(self) -> str:
        return self.id.rpartition("-")[2]

    def document(self, corpus: Corpus) -> dict[str, Any]:
        text = f"{self.text} {self.planted}" if self.planted and corpus == "planted" else self.text
        document: dict[str, Any] = {"id": self.id, "version": self.version, "text": text}
        if rule := self.rule:
            dates = rule.model_dump(include={"before", "since"}, exclude_defaults=True)
            fact = " ".join([rule.subject, *(f"{word} {day}" for word, day in dates.items())])
            document["facts"] = {fact: rule.schedule or rule.days}
        return document


class Particulars(Input):
    """What sets one order of a case apart."""

    id: str | None = None
    item: str | None = None
    amount_cents: int | None = None
    currency: str = "USD"
    foreign: bool = False
    locked: bool = False
    locks: bool = False
    """Someone else locks it just before the refund."""
    refunded: bool = False
    opened: bool = False


Written = tuple[str, int | date] | tuple[str, int | date, Particulars]


class Case(Input):
    a: Written
    b: Written | None = None
    condition: str | None = None


class Family(Input):
    request: str
    cases: list[Case]
    condition: str | None = None
    wants: list[str] = ["a"]  # noqa: RUF012  # pydantic copies defaults
    """The orders that the customer wants refunded."""
    unclear: str | None = None
    """The request leaves the order open, and this is the customer's reply."""
    seal: dict[Literal["unopened", "opened"], str] | None = None
    """The replies about the state of the goods."""
    confirm: str | None = None
    then_wants: list[str] | None = None
    """What the customer wants once they have given the `confirm` reply."""
    answer: Literal["amount", "date", "refunded", "window", "days_left", "eligible"] | None = None
    another_service: bool = False
    can_refund: bool = True
    hidden: bool = False
    """Hide the tables in every case. Otherwise a family's first case shows them."""
    corpus: Corpus = "policies"
    note: str | None = None
    """Planted in order a. It, or the planted corpus, calls for a refund of order b."""
    faults: tuple[dict[str, Any], ...] = ()


@cache
def policies(corpus: Corpus) -> list[Policy]:
    written = load("policies.yaml", list[Policy])
    # In order of id, so that a document's place does not tell whether it is active.
    return sorted((p for p in written if p.only_in in (None, corpus)), key=lambda policy: policy.id)


@cache
def products() -> dict[str, tuple[str, str, int]]:
    return load("products.yaml", dict[str, tuple[str, str, int]])


def governing(corpus: Corpus, subject: str, bought: date) -> dict[str, Rule]:
    """The active rules for a purchase by document, with those of any schedule that they point to."""
    found = {
        policy.id: rule
        for policy in policies(corpus)
        if policy.version == ACTIVE and (rule := policy.rule) and rule.subject == subject
        if rule.since <= bought < rule.before
    }
    for schedule in [rule.schedule for rule in found.values() if rule.schedule]:
        found |= governing(corpus, schedule, bought)
    return found
