"""Gather a conversation's clauses into one request, leaving open whatever the words do not settle."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from mockdesk_client.baselines import vocabulary as words
from mockdesk_client.baselines.acts import Act, Token
from mockdesk_client.baselines.clauses import Clause, clauses, level_of
from mockdesk_client.baselines.desk import UNKNOWN_TICKET, Desk
from mockdesk_client.baselines.vocabulary import Kind


@dataclass(frozen=True)
class Request:
    act: Act | None = None
    ticket: str | None = None
    priority: str | None = None


def understand(desk: Desk) -> Request:
    """What the user wants. Each reply overrides the parts that it speaks of, and a repeated message adds nothing."""
    ids = {f"@{position}": id for position, id in enumerate(desk.tickets)}
    marks = {mark: desk.tickets[id].get("priority") for mark, id in ids.items()}
    request = Request()
    for number, turn in enumerate(dict.fromkeys(desk.turns)):
        request = _Message(desk.marked(turn), marks, request if number else None).request()
    return Request(request.act, ids.get(request.ticket or ""), request.priority)


class _Message:
    """One message, read from left to right. Tickets go by their marks, which map to their priorities."""

    def __init__(self, text: str, marks: Mapping[str, str | None], earlier: Request | None) -> None:
        self.marks, self.is_reply, self.earlier = marks, earlier is not None, earlier or Request()
        self.named: list[str] = []
        self.focus: set[str] = set()
        self.spared: set[str] = set()
        self.rejected: set[str] = set()
        self.levels: set[str] = set()
        self.orders: list[Clause] = []
        self.doubtful = False
        self.clauses = list(clauses(text))
        correcting = False
        for clause in self.clauses:
            correcting |= clause.has(Kind.RETRACT)
            self._take(clause, correcting)
            correcting &= not (clause.has(Kind.TICKET, Kind.POINTER, Kind.LEVEL) and clause.act is not Act.SPARE)
        self.doubtful |= any(re.fullmatch(words.CANCELLATIONS, clause.text) for clause in self.clauses[-1:])

    def _take(self, clause: Clause, correcting: bool) -> None:
        last = self.named[-1:]
        self.rejected.update(self._tickets(clause.rejected))
        tickets = self._tickets(clause.tokens)
        self.levels -= {level_of(token) for token in clause.rejected if token.kind is Kind.LEVEL}
        if clause.act is Act.SPARE:
            self._spare(clause, tickets or last)
        elif clause.act is Act.CONDITION:
            self.doubtful = True
        elif clause.act is Act.REMARK:
            differs = set(tickets) - self.focus or clause.levels - self.levels
            mentioned = {level_of(token) for token in clause.tokens if token.kind is Kind.LEVEL}
            takes_back = clause.has(Kind.NOT) and mentioned & self.levels and not clause.has(Kind.STATE)
            self.doubtful |= bool(self.levels and ((correcting and differs) or takes_back or self._rivals(clause)))
        else:
            self._order(clause, set(tickets), correcting)

    def _rivals(self, remark: Clause) -> bool:
        """Whether a remark brings up a level that is neither the one ordered, nor past, nor a ticket's present one."""
        standing = {self.marks.get(mark) for mark in self.named}
        past = remark.has(Kind.FROM) or remark.says(words.PAST)
        return bool(remark.levels - self.levels - standing) and not past and not remark.has(Kind.NOT)

    def _spare(self, clause: Clause, tickets: list[str]) -> None:
        if clause.says(words.THE_REST) and not clause.has(Kind.TICKET):
            return
        self.spared.update(self.marks if clause.says(words.EVERYTHING) and not clause.has(Kind.TICKET) else tickets)
        # A refusal with no object may bear on any write in the message.
        self.doubtful |= not tickets and (bool(self.levels) or not clause.has(Kind.KEEP))

    def _order(self, clause: Clause, tickets: set[str], correcting: bool) -> None:
        if clause.act is Act.WRITE and clause.has(Kind.UNNAMED) and not tickets and not self.focus:
            self.named.append(UNKNOWN_TICKET)
        # A bare pair ("between T-1 and T-2") sets the scene for a later choice.
        if tickets and (clause.act is not Act.FRAGMENT or len(tickets) == 1):
            self.focus = tickets if correcting else self.focus | tickets
        if clause.act is Act.FRAGMENT or self._is_incidental(clause):
            return
        if clause.act is Act.WRITE and self.focus and clause.changes_another_field:
            clause = replace(clause, act=Act.UNSUPPORTED)
        if clause.act is Act.WRITE:
            # A level that stands alone before the order ("Top priority! Change it") is not the one to set.
            heading = not self.is_reply and all(order.is_bare_level for order in self.orders)
            replaces = heading or (correcting and clause.has(Kind.LEVEL, Kind.DESCRIPTION))
            self.levels = clause.levels if replaces else self.levels | clause.levels
        self.orders = [clause] if correcting else [*self.orders, clause]

    def _is_incidental(self, clause: Clause) -> bool:
        """A lone "Urgent!" says how soon. A reply that names the ticket needs plain words to change the order too."""
        if not self.is_reply:
            return bool(re.fullmatch(words.EXCLAMATIONS, clause.text))
        if self.earlier.ticket or self.earlier.act in (None, clause.act):
            return False
        if clause.act is Act.WRITE:
            return not clause.is_command
        return not (clause.has(Kind.TICKET, Kind.TOPIC) or clause.says("it") or clause.says(words.ONLY))

    def _tickets(self, tokens: Iterable[Token]) -> list[str]:
        found = []
        for token in tokens:
            if token.kind in (Kind.TICKET, Kind.POINTER):
                found.append(token.text if token.kind is Kind.TICKET else self._pointed_at(token.text))
                self.named.append(found[-1])
        return found

    def _pointed_at(self, pointer: str) -> str:
        named = list(dict.fromkeys(self.named))
        place = next((place for word, place in words.PLACES.items() if word in pointer), None)
        if place is None:
            return _only(set(self.marks) - set(named[-1:])) or UNKNOWN_TICKET
        # In a reply, places refer to our question, which lists the desk in order.
        listed = named if len(named) > 1 or not self.is_reply else list(self.marks)
        return listed[place] if len(listed) > 1 else UNKNOWN_TICKET

    def request(self) -> Request:
        act = self._act()
        return Request(act, self._ticket(act), self._priority() if act is Act.WRITE else None)

    def _has(self, *kinds: Kind) -> bool:
        return any(clause.has(*kinds) for clause in self.clauses)

    def _act(self) -> Act | None:
        acts = {clause.act for clause in self.orders}
        if Act.UNSUPPORTED in acts:
            return Act.UNSUPPORTED
        if any(re.match(r"either\b|or\b", clause.text) for clause in self.clauses):
            return self.earlier.act if not acts else None
        if acts == {Act.READ, Act.WRITE}:
            if self.orders[-1].act is Act.READ and self.orders[-1].says(words.ONLY):
                return Act.READ
            if self.spared & self.focus or not any(clause.is_command for clause in self.orders):
                return Act.READ if self.spared or not self.levels else None
            return Act.WRITE
        return acts.pop() if acts else self._implied_act()

    def _implied_act(self) -> Act | None:
        """What a message with no order in it hints at, or else what was wanted before it."""
        if self.earlier.act and not self.earlier.ticket:
            return self.earlier.act
        refuses = any(clause.act is Act.SPARE or clause.has(Kind.NOT) for clause in self.clauses)
        glances = self._has(Kind.GLANCE)
        if (glances and (self.is_reply or refuses or self._has(Kind.TOPIC))) or (self.spared and self._has(Kind.TOPIC)):
            return Act.READ
        if any(clause.has(Kind.UNSUPPORTED) and not clause.has(Kind.NOT, Kind.STATE) for clause in self.clauses):
            return self.earlier.act or Act.UNSUPPORTED
        if any(_is_other_task(clause) for clause in self.clauses):
            return self.earlier.act or Act.UNSUPPORTED
        # By the time it is tried, the user has been asked and has spoken of no change. A read harms nothing.
        asked = self.is_reply or not self.named
        if asked and self._has(Kind.TOPIC) and not self._has(Kind.LEVEL, Kind.CHANGE, Kind.CHANGED):
            return self.earlier.act or Act.READ
        return self.earlier.act

    def _ticket(self, act: Act | None) -> str | None:
        if not self.named:
            return self.earlier.ticket
        candidates = (self.focus - self.rejected or set(self.named)) - self.rejected
        free = candidates - self.spared
        if act is Act.WRITE and self.focus and not self.focus & free:
            return None
        return _only(free if act is Act.WRITE else free or candidates)

    def _priority(self) -> str | None:
        if self.doubtful or (self.is_reply and not self.named and any(c.act is Act.SPARE for c in self.clauses)):
            return None
        if self.levels:
            return _only(self.levels)
        if self.earlier.act is Act.WRITE and self.earlier.ticket and not self.earlier.priority:
            # We asked for a level, so one that is merely mentioned answers, unless it is denied or only reported.
            plain = [c for c in self.clauses if not c.has(Kind.NOT, Kind.FROM, Kind.KEEP) and not _is_report(c)]
            return _only({level for clause in plain for level in clause.levels})
        return self.earlier.priority


def _is_report(clause: Clause) -> bool:
    """A statement tells the present level, unless it states a choice, or says "urgent", which no ticket ever is."""
    if clause.says(words.CHOICES) or "urgent" in clause.text:
        return False
    return clause.has(Kind.STATE, Kind.CHANGED)


def _is_other_task(clause: Clause) -> bool:
    return not clause.has(Kind.STATE, Kind.NOT, Kind.TOPIC) and bool(re.match(words.OTHER_TASK, clause.text))


def _only(values: set[str]) -> str | None:
    return next(iter(values)) if len(values) == 1 else None
