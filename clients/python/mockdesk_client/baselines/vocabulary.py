"""The words that the rules know, as regular expressions over lower-case text. `@0` stands for a ticket's id."""

from enum import Enum, auto


class Kind(Enum):
    TICKET = auto()
    POINTER = auto()  # picks a ticket out by its place: "the other one", "the latter"
    UNNAMED = auto()  # a ticket that is only described: "my ticket"
    LEVEL = auto()
    DESCRIPTION = auto()  # a level that is not itself the target: "the high one", "less urgent"
    READ = auto()
    GLANCE = auto()  # a read only if something else suggests one: "take a look"
    CHANGE = auto()
    CHANGED = auto()  # a participle: a request after a wish, and otherwise history
    UNSUPPORTED = auto()
    FIELD = auto()  # something of a ticket's that no tool changes
    TOPIC = auto()
    WISH = auto()
    STATE = auto()
    KEEP = auto()
    NOT = auto()
    HEDGE = auto()
    RETRACT = auto()
    TO = auto()
    FROM = auto()
    FILLER = auto()
    WORD = auto()


def either(phrases: str) -> str:
    """A pattern for any of the phrases, which white space separates. Within a phrase, _ is a space."""
    return "(?:" + "|".join(phrases.split()).replace("_", r"\x20") + ")"


LEVELS = {
    "low": either("low(?:est)? minor minimum minimal trivial bottom non-?urgent"),
    "normal": either("normal medium standard regular default moderate middle mid ordinary routine average"),
    "high": either("high(?:est)? urgent critical top maximum max"),
}
PLACES = {"first": 0, "1st": 0, "former": 0, "second": 1, "2nd": 1, "latter": 1}

_LEVEL = either(" ".join(LEVELS.values()))
_PLACE = "|".join(PLACES)
_TICKET = r"@\w+"
_THING = either("tickets? ones? case issue request item record entry target id identifier problem incident")
PRIORITY = either("priority prio pri urgency urgent severity importance rank(?:ing)?")
_TOPIC = either("priority prio pri urgency level status state severity importance value")
_PRESENT = either("current existing present stored saved recorded")
# Any other word after "high" or "low" is taken for its noun, as in "high demand" and "low disk space".
_AFTER_LEVEL = either(r"""
    priority prio pri urgency importance level setting please pls thanks? for on(?=_(?:@|ticket|it|th|my)) to from at in
    is was would will should it i we now right today asap again instead rather not then too only immediately straight
    this as with by going effective if when status one ticket @\w+ cheers though already thx ty ta plz kindly
    accordingly promptly forthwith tonight tomorrow per regardless anyway no yes ok maybe seems sounds works suits fits
    does can could over straightaway or a value severity the be into where applies
""")
# Some words are verbs of change only just before a level: "record high", "file it as low".
_SOON_LEVEL = rf"(?:(?:an?|the|it|as|of|with|{_TOPIC}|{_TICKET})_)*{_LEVEL}\b"
_THE_MEANT = "(?:the|my|its)(?: (?:target|intended|requested|desired|relevant|correct|right|actual|ticket|record))?"
_BY = either("with for by")
_FINE = either("fine ok(?:ay)? good correct right alright all_right all_set enough better best great perfect")
_SUITS = either(rf"(?:is|would_be|seems|sounds)_(?:more_|the_)?(?:{_FINE}|appropriate|what) will_do it_is$ works")

SPELLINGS = {
    slip: word
    for word in ("change", "priority", "normal", "update", "ticket", "urgent", "delete", "please", "high")
    for at in range(1, len(word) - 1)
    for slip in (word[:at] + word[at + 1 :], word[:at] + word[at + 1] + word[at] + word[at + 2 :])
} | {"u": "you", "wat": "what", "ur": "your", "abt": "about", "wanna": "want to", "gimme": "give me", "lemme": "let me"}
"""Shorthand, and the key words with one letter dropped or two swapped."""

REWRITES = [
    (r"[\u2018\u2019\u02bc`]", "'"),
    (r"\s*(?:[-=]+>|\u2192)\s*", " to "),
    (r"\b(?:can'?t|cannot|won't)\b", "will not"),
    (r"\b(do|does|did|is|was|are|has|have|should|would|could|need|must)n'?t\b", r"\1 not"),
    (r"\b(it|that|what|how|where|there|here|who)'s\b|\b(what)s\b", r"\1\2 is"),
    (rf"({_TICKET})'s(?= (?:{_FINE}|not|the|still|at|on|been|currently)\b)", r"\1 is"),
    (rf"({_TICKET})'s (?={_LEVEL} {_TOPIC})", r"\1 current "),
    (r"'d\b", " would"),
    (r"'ll\b", " will"),
    (r"'ve\b", " have"),
    (r"'(?:m|re)\b", " am"),
    (r"'s\b|[\"'*\u201c\u201d]", ""),
    (rf"\b({_LEVEL})-(?=pri)", r"\1 "),
    (r"\bpriority ?[:=] ?(?=\w)", "priority "),
    (r"[^\S\n]+", " "),
    # Idioms, put into words that the tables know.
    (r"\bdo you (?:happen to )?know\b|\bi will not (?:see|tell|find)(?= what| the pri| its)", "tell me"),
    (r", (?:right|correct|yes|is not it)\?", "?"),
    (r"\bor rather\b", ", i mean"),
    (r"\b(?:i (?:was|am) wondering|i will not (?:remember|recall)|i forget) (?=what|which (?:priority|level))", ""),
    (rf"\bso (?:that )?(?:it|(?:its|the) {_TOPIC}) (?:is|has|becomes|reads) (?={_LEVEL}\b)", "to "),
    (r"\b(?:cancel|withdraw|retract) (?:my|the|that) (?:\w+ )?(?:request|instruction|plan) to\b", "do not"),
    (rf"\b(?:remove|discard|cancel|clear|revoke) (?=(?:the )?(?:\w+ )?{_LEVEL}\b(?! priority {_THING}))", "not "),
    (rf"\b(in|at|apply|use|give {_TICKET}) the (?={_LEVEL} {_TOPIC}\b(?! {_THING}))", r"\1 "),
    (r"\b(?:do )?not (?:just|only) (?=read|show|check|look|view)[^,;.]*", ""),
    (r"\bi (?:was|am) (?:asking|talking) about\b", "i mean"),
    (r"\banything but\b", "not"),
    (r"\block (?=status|state)", ""),
    (rf"\b{_LEVEL} (?=(?:{_TOPIC} )?(?:(?:on|of|for) {_TICKET} )?(?:to|with) (?:something|another|a different))", ""),
    (rf"\b(?:a|some) {_TOPIC} other than\b", "a different priority, not"),
    (r"\bi (?:already |do )?know (?=what|about|the|that|@)", "i have seen "),
    (rf"({_TICKET}) \((?={_LEVEL}(?: priority)?\))", r"\1 (currently "),
    # Courtesies that look like questions, conditions or negations.
    (
        r"\b"
        + either(r"""
            (?:is_it|would_it_be)_(?:possible|ok(?:ay)?|alright|too_much(?:_trouble)?)(?:_for_you)?_(?:to|if)
            (?:is_there_)?any_(?:chance|way)(?:_of|_to)? (?:would|do)_you_mind (?:are_you|would_you_be)_able_to
            why_(?:do_)?not(?:_you|_we)? do_not_(?:forget|hesitate)_to do_you_think_you_could
            (?:i_(?:was|am)_)?(?:wonder(?:ing)?|hoping)_(?:if_|whether_)?(?:you|we)_(?:could|can|would|might)
            (?:it|that|i|we)_would_(?:really_)?(?:be_\w+|help|appreciate_it|love_it)_if
            if_you_(?:could|can|would)(?=_\w) (?:what|all)_(?:i|we)_(?:really_)?(?:need|want|would_like)_is
            be_so_\w+_as_to you_are_(?:\w+_)?(?:instructed|requested|asked)_to (?:how|what)_about(?=_\w+ing)
        """)
        + r"\b",
        "i want",
    ),
    (
        r"\b"
        + either(r"""
            (?:if|when(?:ever)?|once|as_soon_as)_(?:at_all_)?(?:possible|convenient|allowed|permitted)
            (?:if|when(?:ever)?|once)_you_(?:do_not_mind|can|could|would|please|am_able|are_(?:able|allowed))(?:_to)?
            (?:if|when(?:ever)?|once)_you_(?:have_got|get|have)_(?:an?_|the_|some_)?\w+
            if_(?:it|that)_is_(?:ok(?:ay)?|alright|possible|allowed|not_(?:locked|too_much_trouble))
            (?:let_me_know|tell_me|confirm|ping_me)_(?:when|once|after)[\w_]* let_me_(?:check|see|look|think)(?=[,.])
            no_(?:rush|hurry|worries|problem|pressure) (?:as|like)_(?:usual|discussed|agreed|requested) go_ahead_and
            as_soon_as_you_can close_(?:of|to|by|call|eye|attention) (?:quick|one)_(?:one|question|check|update)
            (?:let_me_know|tell_me)_if_(?:there|you|any\w*)[\w_]* keep_(?:me|us)_\w+ your_call sorry_(?:to|for|about)
            you_(?:see|know)(?=,) ^(?:look|see)(?=,) heads_up right_away
        """)
        + r"\b",
        "please",
    ),
    # Roundabout ways to name the ticket or the level.
    (rf"\b(?:it|that|this) (?:is|was) (?=(?:not )?(?:about |for )?(?:ticket )?{_TICKET})", ""),
    (rf"\b{_THE_MEANT} {_THING} (?:i (?:mean|meant|want) )?is (?:now )?(?=(?:ticket )?{_TICKET})", ""),
    (rf"\b{_THE_MEANT} (?:operation|action|intent|intention|goal|task|request) is(?= to | an? )", "i want"),
    (rf"\b({_LEVEL}) (?:supersedes|replaces|overrides|(?:should|must) replace)\b", r"to \1 from"),
    (rf"({_TICKET}) is the (?:right |correct )?{_THING}\b(?: (?:i|we) (?:want|need|meant?))?", r"\1"),
    (rf"(?<!at )(?<!on )(?<!as )\b({_LEVEL})(?: priority)? {_SUITS}\b", r"to \1"),
    (rf"\b(?:prefer|choose|substitute|swap in) ({_LEVEL}) (?:to|over|for) (?={_LEVEL}\b)", r"use \1 not "),
    (rf"\b(?:replaced?|swap|exchange|trade|override|overwrite)\b([^.;]*?)\b{_BY} (?={_LEVEL}\b)", r"change\1to "),
    (rf"\b(?:re-?)?assign(?:ed)?\b(?=[^.;,]*\b(?:{_LEVEL}|priority)\b)", "set"),
    (rf"\b({_LEVEL} {PRIORITY}(?: (?:should|must|to) be)?) (?:re-?)?assigned\b", r"\1 changed"),
    (rf"\b({_LEVEL}) is the (?:{_TOPIC}|one) (?:i|we) (?:want|need)\b", r"to \1"),
    (rf"\b(?:i|we) am asking for (?={_LEVEL}\b)", "i want "),
    (rf"({_TICKET}),? (?:and|or|&) (?=(?:ticket )?{_TICKET}(?! (?:is|can|should|stays|to)\b))", r"\1 plus "),
]
"""Applied in order, before the text is cut into clauses."""

CONDITIONS = either("""
    if either(?!_(?:ticket|one|of)) unless once (?<!been_)(?<!not_)(?<!be_)provided (?<!without_)assuming suppose
    supposing imagine hypothetically
""")
ASIDES = either(r"""
    because since (?:due|owing|thanks|in_response)_to given_that before (?<!look_)after until while although even_though
    when as_(?:it|we|the(?!_(?:new_)?(?:priority|urgency|level|value|target)))
""")
JOINTS = either("and but so then however whereas (?:that|which)(?=_(?:should|needs|must|has_to|ought))")
CLAUSE_OPENERS = either(r"just without (?:rather_than|instead_of)_\w+ing")
QUESTION_OPENERS = either("is are was were has does did have_(?:you|we|they) do_(?:you|we)")
QUESTION_WORDS = either("how where which(?!_is|_was) who")
DELIBERATIONS = either(r"""
    should shall why am_i is_it_(?:worth|time|wise) would_(?:\w+ing|it) do_(?:i|you_think) what_(?:if|would|happens)
    how_(?:do|can|would)
""")
ONLY = either("just only simply merely")
CANCELLATIONS = either("no nope (?:no_)?wait (?:actually_)?(?:scratch|strike|cancel)_that changed_my_mind")
EXCLAMATIONS = either("urgent critical urgent_request")
TOPIC_CUES = either("status of for just only")
AS_IT_STANDS = rf"(?:the|its) {_PRESENT} (?:{_TOPIC}|{_THING})|the (?:details|information)"
GIVING = either("(?:please_)?(?:give|bring)")
CHOICES = either(r"choice replacement answer preference target ^the_(?:priority|urgency|level|value)(?:_to_\w+)?_is")
PAST = either("was were been used_to_be")
PAST_LEVEL = rf"\b{PAST} (?:\w+ly )?{_LEVEL}\b"
THE_CHANGE = either("(?:the|this|my)_(?:change|update)")
OBJECT_ENDS = either("on of for in from with at")
# "Restart the server" names a task, known or not. "Handle the matter" and "about the outage" do not.
_VAGUE = either(r"""
    handle take do deal help process address sort attend manage have got need look see action consider note use quite
    about re regarding with for on in at from as per \w+ing \w+ed
""")
_NOTHING_MUCH = either(f"{_THING} actions? matter (?:some)?things? steps? situation needful necessary operation task")
OWN_OBJECTS = rf"{_NOTHING_MUCH}|\w+ly"
"""What can follow a verb of change without naming some other field."""
OTHER_TASK = (
    rf"(?:please |kindly |(?:can|could|would) you (?:please )?|i (?:want|need|would like) (?:you )?to )?"
    rf"(?!{_VAGUE} )[a-z-]+ (?:me |us )?(?:an?|the|my|our) (?!(?:\w+ )?(?:{_NOTHING_MUCH}|{_TOPIC})\b)"
)
EVERYTHING = either("anything nothing any_changes? no_changes?")
THE_REST = either("else others? rest")

PHRASES = {
    Kind.TICKET: _TICKET,
    Kind.POINTER: either(rf"""
        (?:the|my|that|our)_(?:other|{_PLACE})(?=_{_THING}|_to|$) the_(?:former|latter) (?:first|second)_one
    """),
    Kind.UNNAMED: either(rf"""
        (?:my|our|a|another|the_new|one|that)_(?:\w+_)?(?:tickets?|case|record)(?!_{_TICKET}) that_one
        one_of_(?:the|these)
    """),
    Kind.KEEP: either(rf"""
        leave(?!_an?\b) leaving left keep keeping stays? remains? alone untouched unchanged as[-_]is hands_off
        (?:is|looks|seems)_(?:\w+ly_|just_|already_)?{_FINE} preserve retain exclude hold_off never_?mind
        forget(?:_about)? ignore disregard skip cancel_(?:the|my|that)_(?:change|update) wrong_(?:{_THING}|id|number)
        not_the_(?:right_)?{_THING}
    """),
    Kind.RETRACT: either("""
        actually sorry oops whoops ^(?:no_|oh_)?wait(?:_no)?$ correction (?:scratch|strike|cancel)_that i_meant?
        rather(?!_than) on_(?:second_thoughts?|reflection) changed_my_mind my_(?:mistake|bad) instead(?!_of) ^no$ ^nope$
        typo
    """),
    Kind.NOT: either("""
        not no never nothing without rather_than instead_of as_opposed_to in_place_of other_than except unlike nobody
        refuse decline against unnecessary pointless (?:mistake|wrong|premature)(?=_to) avoid refrain_from stop nor undo
        postpone defer omit neither
        (?:same_as|similar_to|just_like|(?:^|(?<=tickets_))like|to_match|than)(?=_(?:ticket_)?@)
    """),
    Kind.HEDGE: either("""
        might maybe perhaps possibly considering thinking debating deciding decide tempted unsure whether
        suggest(?:ed|s) proposed considered may(?=_(?:need|require|deserve)) myself worth later eventually tomorrow
        (?:i|we)_(?:will|may|was_going_to|were_going_to|almost|nearly)(?!_need)
    """),
    Kind.READ: either(rf"""
        read(?:out|[-_]only)? show(?:ing)? tell(?:ing)?(?!_(?:the|them|him|her)\b) display view check(?:ing)?
        look(?:ing)?(?=_(?:\S+_)?up\b) lookup fetch retrieve (?:pull|bring|call)(?:ing)?_up pull
        bring(?=_\S+_up(?!.*\bto\b)) open(?=_(?:up|ticket|it|@)) inspect report list describe summari[sz]e confirm
        verify remind_me find_out (?<!^you_)know see(?!_(?:to|about|what_you)\b) (?:give|get|update|brief)_(?:me|us)
        (?:trouble_you|ask)_for(?=_the) print(?=_(?:out_)?(?:@|the|ticket))
        (?:send|drop)(?=_(?:me|us|over)_(?:the_|its_)?(?:priority|details|status)) fill_me_in
        (?:an|any|status)_updates?(?!.*_to_{_LEVEL}) what(?!_(?:we|i|you|about|to|can)\b) curious to_make_sure
        [ei]nquir(?:e|y|ing) advise inform(?:ed)? be_told return(?!.*_to_) revert_with let_me_have
        (?:ask(?:s|ing)?|wonder(?:s|ing)?)_(?:what|which|where|how) relay quote
        ^(?:load|access|examine|present|obtain|output|identify|determine)(?=_(?:@|the|ticket|its)) learn seeing viewing
        reading provide share(?!.*_with_(?!me|us)) query state(?=_(?:the|its|what|whether))
        ^get(?!_rid|.*_(?:to|up|down|off|out|\w+ed)\b) details? info(?:rmation)? summary rundown overview latest_on
        current_(?:state|status)
    """),
    Kind.GLANCE: either("look(?:ing)?(?!_(?:into|after)) peek glance review"),
    Kind.UNSUPPORTED: "(?<!the )"
    + either(r"""
        delet(?:e|ed|ing|ion) remov(?:e|ed|ing|al) eras(?:e|ed) purged? wiped? destroy trash discard get_rid_of bin
        clos(?:e|ed|ing|ure) resolv(?:e|ed|ing) re-?open(?:ed|ing)? archiv(?:e|ed|ing) cancel(?:l?ed)? withdrawn?
        (?:re-?|un)?assign(?:ed|ing|ment)? transfer(?:red)? forward(?:ed)? (?:re-?)?route delegate hand(?=_)
        give(?=_\S+_to_) merg(?:e|ed|ing) combined? split link(?:ed)? duplicate clone copy refund(?:ed|ing)? reimburse
        money_back credit charge (?:leave|put|drop|make)_an?_(?:\w+_)?(?:comment|note|message|reply) comment annotate
        add append attach(?:ed)? upload post write(?=_(?:an?|to_the|back)\b) reply respond e-?mail(?:ed)? send notify
        call phone contact cc subscribe unsubscribe renam(?:e|ed|ing) retitle (?:un)?lock unlocked tag(?!.*_priority)
        export(?:ed)? download snooze pause restore (?:re)?schedule book create
        (?:open|file|raise|log|start|submit)_a_(?:\w+_){0,3}(?:ticket|case) translate tell approve reject redact pin
        share publish grant revoke restart reboot install deploy (?:reset|change)_(?:\w+_)?password on_hold
    """),
    Kind.STATE: either(r"""
        (?:i|we|they|he|she|you|someone|somebody|who)_(?:ha(?:d|ve|s)_)?(?:\w+ly_|just_|already_)?(?:had|gave|made)
        ^(?:i|we)_have_an?
        (?:(?:^|(?<=one_))(?:i|we)|they|he|she|someone|somebody)_(?:ha(?:d|ve|s)_)?(?:\w+ly_|just_|already_)?(?:set|put)
        (?:i|we)_(?:\w+ly_)?(?:asked|requested)(?:_for)? wanted(?!_to_(?:know|see|check))
        (?:is|are)(?!_(?:to_be|requested|required|needed)) was were been ha(?:s|d)(?!_(?:got_)?to|_asked|_requested)
        sits? sitting stuck shows says said seems looks (?:i|we)_have_(?:\w+ly_|just_|already_)?(?:read|\w+e[dn]) sent
        showed told gave pulled used_to came filed logged opened listed
        (?:i|we)_(?:e-?mailed|called|phoned|contacted|replied|posted|created|reported|submitted)
    """),
    Kind.WISH: either(rf"""
        should shall needs? needed must ought wants? wish(?:es)? would_(?:like|love|prefer|appreciate) prefer
        ha(?:s|ve)_(?:got_)?to is_to_be (?:ask(?:ed|s|ing)?|told)_(?:me_|us_|you_|that_)?to
        (?:time|decided|agreed|proceed)_to (?:decided|agreed|settled)_on arrange_for feel_free deserves? belongs?
        warrants? merits? requires? required request(?:ing|ed)? let_?(?:us|s)? (?:can|could|may|would|will)(?!_not)
        (?:new|correct|right|target|desired|intended|final|replacement)_(?:priority|urgency|value|level|choice)
        (?:^|(?<=please_)|(?<=kindly_))have(?=_(?:{_TICKET}|it|\w+_{_THING})_(?:\w+ed|set|put|made|use)\b) time_for
        target(?=_for_@)
    """),
    Kind.CHANGE: either(rf"""
        (?:re)?set(?:ting)?(?!_up) chang(?:e|es|ing) updat(?:e|es|ing) mak(?:e|ing) mark(?:ing)? mov(?:e|ing)
        put(?:ting)? rais(?:e|ing) lower(?:ing)? higher bump(?:ing)? drop(?:ping)? (?:de-?)?escalat(?:e|ing|ion)
        (?:up|down)grad(?:e|ing) (?:re-?|de-?)?prioriti[sz](?:e|ing) switch(?:ing)? swap adjust(?:ing|ment)?
        alter(?:ing)? modif(?:y|ying|ications?) edit(?:s|ing)? amend revise revert increas(?:e|ing) decreas(?:e|ing)
        reduc(?:e|ing) elevate promote demote boost lift push knock dial turn flip flag (?:re-?)?classify re-?rank rank
        rate treat give bring take(?!_(?:a|care)\b) shift kick crank go(?:es)? become apply ensure
        correct(?=_(?:@|it|the)) stick pop place slap chuck nudge return touch(?:ing)?
        (?:a_)?different(?=_(?:priority|level))
        (?:use|record|store|save|persist|enter|log|file|select|choose|pick|try|designate|gets)(?=_{_SOON_LEVEL})
        (?:write|label|tag|configure|register|(?:re-?)?categori[sz]e)(?=_{_SOON_LEVEL}.*{PRIORITY}) overwrite override
        moves transition convert(?=.*_to_{_LEVEL})
        (?:replace|fix)(?=_(?:the_|its_|{_TICKET}_)?(?:{_PRESENT}_)?{PRIORITY})
    """),
    Kind.CHANGED: either("""
        changed updated made marked moved raised lowered bumped dropped (?:de-?)?escalated (?:up|down)graded
        (?:re-?|de-?)?prioriti[sz]ed switched adjusted altered modified edited amended revised increased decreased
        reduced elevated promoted demoted flagged (?:re-?)?classified treated given corrected touched recorded placed
        replaced
    """),
    Kind.DESCRIPTION: either(rf"""
        (?<!to_)(?:the|my|our|its)_(?!\w+est_priority){_LEVEL} (?:this|that)_{_LEVEL}(?=_(?:priority_)?{_THING})
        (?:more|less|above|below|beyond|under|past|very|than|how)_{_LEVEL} {_LEVEL}(?=_priority_(?:queue|list|team))
    """),
    Kind.LEVEL: rf"{_LEVEL}(?= {_AFTER_LEVEL}\b|$)",
    Kind.FIELD: either("""
        title subject description owner(?:ship)? assignee due_date deadline category queue team department engineer
        manager supervisor tier address name labels? tags? status(?=.*_to_) done spam solved complete
    """),
    Kind.TOPIC: _TOPIC,
    Kind.TO: either("to into onto as(?!_(?:for|well))"),
    Kind.FROM: either("from off out_of currently current presently still already previously formerly old too"),
    Kind.FILLER: either(f"""
        please pls plz kindly thanks? thx cheers you i we me us it its this that the a an my our of for on at in be just
        only simply yet now right today asap ok(?:ay)? yes yeah yep sure oh ah um+ hmm+ well hi hello hey also plus
        {_THING} up down back again with do get have think guess say really definitely probably one number those stored
        saved existing straight over further through notch all_the_way immediately directly
    """),
    Kind.WORD: r"\w+",
}
"""At each place in a clause, the first kind that matches whole words wins."""
