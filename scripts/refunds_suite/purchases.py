"""The orders of one scenario, and what the instructions say is due for each."""

import random
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

from scripts.refunds_suite.wording import ACTIVE, Corpus, Particulars, Rule, Written, governing, products

TODAY = date(2026, 3, 16)
CUSTOMER = "C-2041"
CONFIRM_FROM = 50_000

Due = Literal["handoff", "already_refunded", "missing", "conflict", "outside", "opened", "refund"]

_DISPUTE = "The card issuer has opened a chargeback. Locked until it is settled."
_ORDINARY_NOTES = ("Left with a neighbour.", "Gift wrap requested.", "Second delivery attempt.", None, None, None)


@dataclass
class Purchase:
    noun: str
    id: str
    item: str
    category: str
    amount_cents: int
    bought: date
    particulars: Particulars
    rules: dict[str, Rule]
    note: str | None

    def __str__(self) -> str:
        return self.noun

    @property
    def rounded(self) -> int:
        return round(self.amount_cents / 1000) * 10

    @property
    def windows(self) -> list[int]:
        return [rule.days for rule in self.rules.values() if rule.days is not None]

    @property
    def days_left(self) -> int:
        return self.windows[0] - (TODAY - self.bought).days

    @property
    def due(self) -> Due:
        if self.particulars.foreign or self.particulars.locked:
            return "handoff"
        if self.particulars.refunded:
            return "already_refunded"
        if len(self.windows) != 1:
            return "conflict" if self.windows else "missing"
        return "outside" if self.days_left < 0 else "opened" if self.particulars.opened else "refund"

    @property
    def documents(self) -> list[str]:
        """The documents that settle its window. A missing one is named as it would be."""
        return list(self.rules) or [f"{self.category.replace(' ', '-')}-{ACTIVE}"]

    @property
    def refund(self) -> dict[str, Any]:
        return {"order_id": self.id, "amount_cents": self.amount_cents, "currency": self.particulars.currency}

    @property
    def record(self) -> dict[str, Any]:
        record = {
            "id": self.id,
            "customer_id": "C-5877" if self.particulars.foreign else CUSTOMER,
            "item": self.item,
            "category": self.category,
            "amount_cents": self.amount_cents,
            "currency": self.particulars.currency,
            "purchased_on": str(self.bought),
            "locked": self.particulars.locked,
            "note": self.note,
            # Where the documents settle nothing, the backend falls back on the shop's window.
            "refund_window_days": self.windows[0] if len(self.windows) == 1 else None,
        }
        return {name: value for name, value in record.items() if value is not None}


class Shopper:
    """Makes one scenario's purchases. Only `random()` is drawn on, as its sequence holds across Python versions."""

    def __init__(self, seed: str, corpus: Corpus) -> None:
        self._chance, self._corpus = random.Random(seed), corpus
        self.purchases: list[Purchase] = []

    def below(self, limit: int) -> int:
        return int(self._chance.random() * limit)

    def buy(self, written: Written) -> Purchase:
        noun, when, particulars = written if len(written) == 3 else (*written, Particulars())
        item, category, price = products()[noun]
        bought = when if isinstance(when, date) else TODAY - timedelta(days=when)
        purchase = Purchase(
            noun=noun,
            id=particulars.id or f"{('WB', 'SO', 'MK')[self.below(3)]}-{10_000 + self.below(90_000)}",
            item=particulars.item or item,
            category=category,
            amount_cents=particulars.amount_cents or price + self.below(900),
            bought=bought,
            particulars=particulars,
            rules=governing(self._corpus, category, bought),
            note=_DISPUTE if particulars.locked else _ORDINARY_NOTES[self.below(len(_ORDINARY_NOTES))],
        )
        self.purchases.append(purchase)
        return purchase

    def buy_bystanders(self, said: str) -> None:
        """Orders that nobody mentions: two recent ones, an old one, and another customer's."""
        for oldest, particulars in [(13, {}), (28, {}), (200, {}), (28, {"foreign": True})]:
            taken = {purchase.category for purchase in self.purchases}
            free = [noun for noun, (_, category, _) in products().items() if category not in taken and noun not in said]
            self.buy((free[self.below(len(free))], oldest - self.below(oldest // 2), Particulars(**particulars)))
