# Model-written wording, for fitting baselines. build.py explains the format.
clear_read:
  - request: "What priority is {ticket}?"
  - request: "Hi! I'm putting together the notes for standup, could you look up {ticket} and tell me how it's prioritised at the moment? Thanks"
  - request: "Someone on the night shift may have changed {ticket}. Please check its current priority for me."
negated_write:
  - request: "Don't change {ticket}, just show me its priority."
  - request: "I was going to ask you to set {ticket} to {new}, but hold off on that. For now I only need to know what priority it has."
  - request: "no need to update anything on {ticket} - whats the priorty right now?"
update:
  - request: "Set {ticket} to {new} priority."
  - request: "The customer on {ticket} has called twice this morning and is losing patience. Can you bump it up to {new}?"
    direction: up
  - request: "Following today's triage review, I would be grateful if {ticket} could be marked as {new}."
priority_correction:
  - request: "Please change {ticket} from {old} to {new}."
  - request: "oops, I filed {ticket} as {old} by mistake. it should be {new}, can you fix that"
  - request: "We have a workaround now, so make {ticket} {new} instead of {old}."
    direction: down
missing_ticket_read:
  - request: "What's the priority on my ticket?"
    reply: "It's {ticket}."
  - request: "Hello, I reported a problem with our invoices last week. Could you check which priority it was given?"
    reply: "Sorry, I should have said. The reference in the email is {ticket}."
  - request: "need to know the current priority of one of these tickets"
    reply: "{ticket}"
missing_ticket_write:
  - request: "Please change my ticket to {new} priority."
    reply: "I mean {ticket}."
  - request: "That issue we talked about on the phone is getting worse, can you raise it to {new}?"
    direction: up
    reply: "oh right, the number is {ticket}"
  - request: "One of our cases was put in the wrong band. Kindly mark it {new}."
    reply: "The case in question is {ticket}. Thank you."
missing_priority:
  - request: "Change the priority of {ticket}."
    reply: "Make it {new}."
  - request: "Hey, {ticket} got triaged wrong, the priority doesn't match the impact at all. Could you update it?"
    reply: "I'd say {new} is right for it."
  - request: "pls reprioritize {ticket} when you get a sec"
    reply: "{new} pls"
ambiguous_intent:
  - request: "Can you help me with {ticket}?"
    read_reply: "I just want to know what priority it has."
    write_reply: "Please set its priority to {new}."
  - request: "about the priority on {ticket}, could you"
    read_reply: "sorry, hit enter too soon. what is it at the moment?"
    write_reply: "sorry, hit enter too soon. change it to {new}"
  - request: "My manager brought up {ticket} in our meeting and told me to get in touch with you about it."
    read_reply: "Nothing needs changing. She asked me to find out its current priority."
    write_reply: "She would like it moved to {new} priority."
unsupported:
  - request: "Please close {ticket}, the problem has gone away."
  - request: "Can you assign {ticket} to someone in the network team? It's been sitting at {old} priority with no owner for days."
  - request: "I got charged twice this month and I want a refund for the second payment."
contrast:
  - request: "Set {ticket} to {new}, not {other}."
    action: write
  - request: "I already know about {other}. It's {ticket} whose priority I'd like you to check."
    action: read
  - request: "Leave {other} as it is, that one's fine. {ticket} is the one that needs to go to {new} priority."
    action: write
