"""Say what one clause does. Its first verb decides, as changed by the words that lead up to it."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from mockdesk_client.baselines import vocabulary as words
from mockdesk_client.baselines.vocabulary import Kind

LIGHT = {Kind.FILLER, Kind.TO, Kind.TOPIC, Kind.RETRACT, Kind.WISH, Kind.FROM}
REFERENCES = {Kind.TICKET, Kind.POINTER}
_VERBS = {Kind.READ, Kind.CHANGE, Kind.CHANGED, Kind.UNSUPPORTED, Kind.STATE, Kind.KEEP}


class Act(Enum):
    READ = auto()
    WRITE = auto()
    UNSUPPORTED = auto()
    SPARE = auto()  # "leave it alone", "do not change it"
    CONDITION = auto()  # "if they call again", "should it be high?", "high or low"
    FRAGMENT = auto()  # a bare ticket or topic, which belongs with its neighbours
    REMARK = auto()


class Token(NamedTuple):
    kind: Kind
    text: str


def act_of(text: str, tokens: Sequence[Token], asks: bool) -> Act:
    shape = _Shape(text, tokens, asks)
    act = shape.by_opening() or shape.by_refusal() or shape.by_verb()
    alternatives = {token.kind for before, token in pairwise(tokens) if before.text == "or"}
    if (act is Act.WRITE and alternatives) or (act is Act.READ and Kind.CHANGE in alternatives):
        return Act.CONDITION
    return act


class _Shape:
    def __init__(self, text: str, tokens: Sequence[Token], asks: bool) -> None:
        self.text, self.asks = text, asks
        kinds = [token.kind for token in tokens]
        at = next((index for index, kind in enumerate(kinds) if kind in _VERBS), len(kinds))
        self.verb = kinds[at] if at < len(kinds) else None
        self.kinds, self.lead, self.rest = set(kinds), set(kinds[:at]), kinds[at:]
        self.has_level = Kind.LEVEL in kinds
        self.refers = Token(Kind.FILLER, "it") in tokens or bool({*REFERENCES, Kind.UNNAMED, Kind.TOPIC} & self.kinds)

    def _opens_with(self, pattern: str) -> bool:
        return bool(re.match(rf"{pattern}\b", self.text))

    def by_opening(self) -> Act | None:
        """Conditions, asides and questions show in their first words."""
        if self._opens_with(words.CONDITIONS) or self._opens_with(rf"{words.DELIBERATIONS}(?! (?:be|go|have|say)\b)"):
            return Act.CONDITION
        if self._opens_with(words.ASIDES):
            return Act.REMARK
        inverted = self.asks or Kind.TOPIC in self.kinds or (self.refers and self.has_level)
        if self._opens_with(words.QUESTION_WORDS) or (inverted and self._opens_with(words.QUESTION_OPENERS)):
            return Act.READ if self.refers or self.has_level else Act.REMARK
        return None

    def by_refusal(self) -> Act | None:
        """Refusing any change spares a ticket. Refusing one level, or anything else, is only a remark."""
        if Kind.NOT in self.lead or (
            Kind.NOT in self.kinds and self.verb not in (Kind.READ, Kind.UNSUPPORTED, Kind.KEEP)
        ):
            if self.has_level or self.verb is Kind.KEEP:
                return Act.REMARK
            bare = self.kinds <= LIGHT | REFERENCES | {Kind.NOT}
            return Act.SPARE if bare or {Kind.CHANGE, Kind.CHANGED} & self.kinds else Act.REMARK
        if self.verb is Kind.KEEP or (Kind.KEEP in self.kinds and not self.has_level and self.verb is not Kind.READ):
            return Act.SPARE if Kind.WORD not in self.lead or REFERENCES & self.lead else Act.REMARK
        return None

    def by_verb(self) -> Act:
        wished, plain = Kind.WISH in self.lead, Kind.WORD not in self.lead
        if self.verb is Kind.READ or self._wants_what_stands():
            return Act.READ
        # In "set a ticket that I will name to high", the hedge is only about the part that will be asked for.
        if Kind.HEDGE in (self.kinds if self.has_level and Kind.UNNAMED not in self.kinds else self.lead):
            return Act.REMARK
        if self.verb is Kind.UNSUPPORTED:
            return Act.UNSUPPORTED if plain and (self.refers or Kind.STATE not in self.kinds) else Act.REMARK
        if self.verb is Kind.CHANGE or (self.verb is Kind.CHANGED and wished):
            return self._change(wished, plain)
        if wished and self.has_level and (plain or self.refers):
            return Act.REMARK if Kind.GLANCE in self.kinds or re.search(words.PAST_LEVEL, self.text) else Act.WRITE
        if self.verb or {Kind.WORD, Kind.FIELD, Kind.GLANCE, Kind.DESCRIPTION} & self.kinds:
            return Act.READ if self.asks and self.verb is Kind.STATE and self.has_level else Act.REMARK
        return self._verbless()

    def _wants_what_stands(self) -> bool:
        """An order for "the current priority" is a read, when its verb is unknown or only one of giving."""
        fetches = self._opens_with(words.GIVING) or not (self.verb or Kind.TO in self.kinds)
        return fetches and not self.has_level and bool(re.search(words.AS_IT_STANDS, self.text))

    def _change(self, wished: bool, plain: bool) -> Act:
        # In "raising it can wait" and "Dana forgot to raise it", a change is spoken of and not asked for.
        if not wished and (self._opens_with(r"(?!bring)\w+ing") or (not plain and Kind.TO in self.lead)):
            return Act.REMARK
        # So it is when the change is the subject of a statement: "a move to high is out of scope".
        if Kind.LEVEL in self.rest and Kind.STATE in self.rest[self.rest.index(Kind.LEVEL) :]:
            return Act.REMARK
        target = next((kind for kind in self.rest if kind in (Kind.FIELD, Kind.UNSUPPORTED, Kind.LEVEL)), Kind.LEVEL)
        return Act.WRITE if target is Kind.LEVEL or "priorit" in self.text else Act.UNSUPPORTED

    def _verbless(self) -> Act:
        if self.has_level:
            return Act.WRITE if Kind.TO in self.kinds or not (self.asks or Kind.FROM in self.kinds) else Act.REMARK
        wanted = self.asks or {Kind.WISH, Kind.FROM} & self.kinds or re.search(rf"\b{words.TOPIC_CUES}\b", self.text)
        return Act.READ if Kind.TOPIC in self.kinds and wanted else Act.FRAGMENT
