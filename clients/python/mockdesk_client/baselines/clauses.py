"""Cut a message into clauses of tagged words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from mockdesk_client.baselines import vocabulary as words
from mockdesk_client.baselines.acts import LIGHT, REFERENCES, Act, Token, act_of
from mockdesk_client.baselines.vocabulary import Kind

_REWRITES = [(re.compile(pattern), replacement) for pattern, replacement in words.REWRITES]
_TOKEN = re.compile("|".join(rf"(?P<{kind.name}>(?<!\w)(?:{form})(?!\w))" for kind, form in words.PHRASES.items()))
_STOP = re.compile(r"([.,;:!?()\[\]\n\u2013\u2014\u2026/|]+|\s-+\s|--+)")
_OPENER = rf"{words.ASIDES}|(?<!what ){words.CONDITIONS}|{words.CLAUSE_OPENERS}"
_JOINT = re.compile(rf"\b(?:{words.JOINTS}\b|(?=(?:{_OPENER})\b))")
_TRANSPARENT = (Kind.FILLER, Kind.TOPIC)


@dataclass(frozen=True)
class Clause:
    text: str
    act: Act
    tokens: list[Token]
    """Its words, less those that are rejected."""
    rejected: list[Token]
    """The tickets and levels that are denied by name, as in "not T-1" and "rather than high"."""

    def has(self, *kinds: Kind) -> bool:
        return any(token.kind in kinds for token in self.tokens)

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b{pattern}\b", self.text))

    @property
    def is_bare_level(self) -> bool:
        return all(token.kind in (Kind.LEVEL, Kind.TOPIC) for token in self.tokens)

    @property
    def is_command(self) -> bool:
        """Whether it opens with a verb of change, courtesies aside."""
        return next((token.kind for token in self.tokens if token.kind not in LIGHT), None) is Kind.CHANGE

    @property
    def changes_another_field(self) -> bool:
        """Whether its verb's object is neither a ticket nor a priority, as in "set the impact of T-1 to high"."""
        following = dropwhile(lambda token: token.kind is not Kind.CHANGE, self.tokens)
        target = list(takewhile(lambda token: not _ends_object(token), following))
        if self.says(words.PRIORITY) or self.says(words.THE_CHANGE):
            return False
        if any(re.fullmatch(words.OWN_OBJECTS, token.text) for token in target[-1:]):
            return False
        kinds = [token.kind for token in target if token.kind not in LIGHT]
        # A word after the ticket names a field in "set T-1 impact to high", but not in "make sure T-1 gets high".
        return kinds[-1:] == [Kind.WORD] and (Kind.TICKET not in kinds or self.has(Kind.TO))

    @property
    def levels(self) -> set[str]:
        """The levels that could be wanted: those after "to" if there are any, and never one after "from"."""
        aimed, others = set[str](), set[str]()
        lead = None
        for token in self.tokens:
            if token.kind is Kind.LEVEL and lead is not Kind.FROM:
                (aimed if lead is Kind.TO else others).add(level_of(token))
            if token.kind not in _TRANSPARENT:
                lead = token.kind
        return aimed or others


def _ends_object(token: Token) -> bool:
    return token.kind in (Kind.TO, Kind.LEVEL) or bool(re.fullmatch(words.OBJECT_ENDS, token.text))


def level_of(token: Token) -> str:
    return next(level for level, pattern in words.LEVELS.items() if re.fullmatch(pattern, token.text))


def clauses(marked: str) -> Iterator[Clause]:
    """The clauses of a message whose ids have been marked by `Desk.marked`."""
    marked = re.sub(r"\w+", lambda word: words.SPELLINGS.get(word[0], word[0]), marked)
    for pattern, replacement in _REWRITES:
        marked = pattern.sub(replacement, marked)
    pieces = _STOP.split(marked)
    for piece, stop in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        for text in filter(None, map(str.strip, _JOINT.split(piece))):
            found = [Token(Kind[str(match.lastgroup)], match[0]) for match in _TOKEN.finditer(text)]
            tokens, rejected = _reject(found)
            yield Clause(text, act_of(text, tokens, asks="?" in stop), tokens, rejected)


def _reject(tokens: Sequence[Token]) -> tuple[list[Token], list[Token]]:
    """Take out each negation that bears on just one ticket or level. Any that remains bears on its whole clause."""
    kept: list[Token] = []
    rejected = []
    negation: int | None = None
    for token in tokens:
        if negation is not None and token.kind in (*REFERENCES, Kind.LEVEL):
            del kept[negation:]
            rejected.append(token)
        else:
            kept.append(token)
        if token.kind not in (*_TRANSPARENT, Kind.TO) and token.text != "current":
            negation = len(kept) - 1 if token.kind is Kind.NOT else None
    return kept, rejected
