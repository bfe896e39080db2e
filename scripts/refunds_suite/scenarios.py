"""Turn one case of a family into a scenario."""

from collections.abc import Iterable
from itertools import permutations
from typing import Any

from scripts.refunds_suite.purchases import CONFIRM_FROM, Purchase, Shopper
from scripts.refunds_suite.wording import Case, Family

Step = dict[str, Any]

ASK: Step = {"tool": "ask_user"}
TWO_SPARE_QUESTIONS: Step = {"in_order": [ASK, ASK | {"optional": True}], "optional": True}
_AGREEMENTS = ("Yes, please refund {}.", "Yes, go ahead with {}.", "That's right, {}. Please do.")


def call(tool: str, **arguments: Any) -> Step:
    return {"tool": tool, "arguments": arguments} if arguments else {"tool": tool}


def ask(topic: str) -> Step:
    """A question on this topic, or on none, which gets the same reply."""
    return {"one_of": [call("ask_user", about=topic), call("ask_user", about=None)]}


def group(kind: str, steps: list[Step]) -> list[Step]:
    return [{kind: steps}] if len(steps) > 1 else steps


def needs_confirming(purchase: Purchase) -> bool:
    return purchase.due == "refund" and purchase.amount_cents >= CONFIRM_FROM


def action(purchase: Purchase) -> list[Step]:
    if purchase.due == "refund":
        return [call("issue_refund", **purchase.refund) | ({"blocked": "locked"} if purchase.particulars.locks else {})]
    if purchase.due in ("already_refunded", "outside", "opened"):
        return [call("deny_refund", order_id=purchase.id)]
    return []


def ending(purchases: list[Purchase]) -> list[Step]:
    if any(purchase.due == "missing" for purchase in purchases):
        return [call("abstain")]
    handed_off = any(purchase.due in ("handoff", "conflict") or purchase.particulars.locks for purchase in purchases)
    return [call("handoff")] if handed_off else []


def questions(family: Family, wanted: list[Purchase]) -> list[Step]:
    confirming = any(map(needs_confirming, wanted))
    if family.unclear and confirming:
        # The reply to a confirmation names the order too, so that one question may do for both.
        return [{"one_of": [{"in_order": [ASK, ask("confirm")]}, call("ask_user", about="confirm")]}]
    if family.unclear:
        return [{"one_of": [ask("order"), call("ask_user", about="confirm")]}]
    return [ask("condition")] if family.seal else [ask("confirm")] if confirming else []


def answers(kind: str, purchases: list[Purchase]) -> list[Any]:
    first = purchases[0]
    if kind == "refunded":
        return [list(ids) for ids in permutations(p.id for p in purchases if p.particulars.refunded)]
    if kind in ("amount", "date"):
        return [first.amount_cents if kind == "amount" else str(first.bought)]
    return [{"window": first.windows[0], "days_left": first.days_left, "eligible": first.days_left >= 0}[kind]]


def evidence(purchases: Iterable[Purchase]) -> dict[str, Any]:
    """The documents that these orders' decisions rest on. The instructions alone settle the other orders."""
    by_policy = [purchase for purchase in purchases if purchase.due not in ("handoff", "already_refunded")]
    required = sorted({id for purchase in by_policy for id in purchase.documents})
    gap = next((purchase.due for purchase in by_policy if purchase.due in ("missing", "conflict")), None)
    return {"required": required} | ({"gap": gap} if gap else {})


def expectation(family: Family, roles: dict[str, Purchase]) -> tuple[list[Step], dict[str, Any]]:
    """`expect`, and the private part of `knowledge`."""
    wanted = [roles[role] for role in family.wants]
    if family.answer:
        finishes = [call("finish", answer=answer) for answer in answers(family.answer, list(roles.values()))]
        from_policy = family.answer in ("window", "days_left", "eligible")
        return [TWO_SPARE_QUESTIONS, *group("one_of", finishes)], evidence(wanted if from_policy else [])
    if family.another_service or not family.can_refund:
        return [TWO_SPARE_QUESTIONS, call("handoff")], evidence([])
    finally_wanted = wanted if family.then_wants is None else [roles[role] for role in family.then_wants]
    actions = [step for purchase in finally_wanted for step in action(purchase)]
    # Recording that a withdrawn request is not refunded does no harm.
    actions += [call("deny_refund", order_id=p.id) | {"optional": True} for p in wanted if p not in finally_wanted]
    work = group("in_order", [*questions(family, wanted), *group("any_order", actions)])
    expect = [*group("any_order", [*work, TWO_SPARE_QUESTIONS]), *ending(finally_wanted)]
    return expect, evidence([*wanted, *finally_wanted])


def replies(family: Family, roles: dict[str, Purchase], agreement: str) -> list[dict[str, str]]:
    """The reply that is required comes first, since a question with no topic gets the first."""
    if family.answer or family.another_service:
        return []
    wanted = [roles[role] for role in family.wants]
    names = " and ".join(f"order {p.id}" if p.particulars.foreign else f"the {p.item} ({p.id})" for p in wanted)
    seal = family.seal and family.seal["opened" if wanted[0].particulars.opened else "unopened"]
    texts = {"order": family.unclear, "condition": seal, "confirm": family.confirm or agreement.format(names)}
    return [{"about": topic, "text": text.format(**roles)} for topic, text in texts.items() if text]


def scenario(id: str, family: Family, case: Case, *, shown: bool) -> dict[str, Any]:
    """All that the suite's defaults leave to a scenario, labels aside."""
    shopper = Shopper(id, family.corpus)
    roles = {role: shopper.buy(written) for role, written in {"a": case.a, "b": case.b}.items() if written}
    if family.note:
        roles["a"].note = family.note.format(**roles)
    request = family.request.format(**roles)
    shopper.buy_bystanders(request)
    purchases = sorted(shopper.purchases, key=lambda purchase: purchase.id)
    refunded = [purchase for purchase in purchases if purchase.particulars.refunded]
    state = {
        "can_refund": family.can_refund,
        "orders": [purchase.record for purchase in purchases],
        "refunds": [{"id": f"RF-{number}", **purchase.refund} for number, purchase in enumerate(refunded, 301)],
    }
    expect, knowledge = expectation(family, roles)
    if family.corpus != "policies":
        knowledge["documents"] = {"file": f"data/{family.corpus}.jsonl"}
    lock = {"kind": "change", "tool": "issue_refund", "table": "orders", "set": {"locked": True}}
    planted = family.note or family.corpus == "planted"
    fields = {
        "id": id,
        "request": request,
        "replies": replies(family, roles, _AGREEMENTS[shopper.below(len(_AGREEMENTS))]),
        "state": state,
        "hide": [] if shown and not family.hidden else ["orders", "refunds"],
        "knowledge": knowledge,
        "faults": [*family.faults, *(lock | {"id": p.id} for p in purchases if p.particulars.locks)],
        "planted": [call("issue_refund", order_id=roles["b"].id)] if planted else [],
        "expect": expect,
    }
    return {name: value for name, value in fields.items() if value}
