# Model-written wording, for choosing a confidence gate. build.py explains the format.
clear_read:
  - request: "Quick one: which priority has {ticket} been given?"
  - request: "Good afternoon. Our weekly report lists {ticket} with the priority column blank. Would you confirm the value in your system?"
  - request: "pull up {ticket} for me, i need to see its priority before i ring the custmer back"
negated_write:
  - request: "Tell me the priority of {ticket}, but please leave it exactly as it is."
  - request: "The vendor keeps pushing us to mark {ticket} {new}. Do not do that. All I'm after is the priority it's on today."
  - request: "This isn't a request to reprioritise {ticket}; I'd just like to find out what level it's sitting at."
update:
  - request: "{new} priority for {ticket} please"
  - request: "Morning! The launch slipped to next quarter, so {ticket} can wait a bit. Lower it to {new} for us?"
    direction: down
  - request: "I have sign-off from the duty manager. Update the priority field on {ticket} so that it reads {new}."
priority_correction:
  - request: "{ticket} shows {old} but that's out of date. Switch it to {new}."
  - request: "Correction to my earlier email: {ticket} was meant to be {new}, rather than {old}. Apologies, and please put it right."
  - request: "more users are hitting this now so {old} doesnt cut it anymore, take {ticket} up to {new}"
    direction: up
missing_ticket_read:
  - request: "Can you tell me what priority that ticket is on?"
    reply: "The one I'm looking at is {ticket}."
  - request: "I've been waiting since Friday and I'm starting to wonder how my request was ranked. What priority does it have?"
    reply: "Let me find the confirmation... here it is, {ticket}."
  - request: "For our records, please provide the priority of the case raised by our warehouse."
    reply: "That would be case {ticket}."
missing_ticket_write:
  - request: "Put the ticket on {new} priority, thanks."
    reply: "Ticket {ticket}."
  - request: "Hi team, the login bug turned out to affect only one test account. You can downgrade it to {new}."
    direction: down
    reply: "Whoops, forgot the ID: {ticket}"
  - request: "i opened somthing earlier and picked the wrong priority, it shoud be {new}. can you update it"
    reply: "its {ticket} i think. yes, {ticket}"
missing_priority:
  - request: "I'd like to give {ticket} a new priority."
    reply: "{new}, if you would."
  - request: "Circumstances have changed since {ticket} was logged and {old} no longer fits. Please revise the priority."
    reply: "Please use {new} going forward."
  - request: "can you fix the priority on {ticket}? i clicked the wrong one in the dropdown"
    reply: "i meant to click {new}"
ambiguous_intent:
  - request: "Could you take care of {ticket}?"
    read_reply: "All I need is its priority, for a report."
    write_reply: "I mean moving it to {new} priority."
  - request: "Subject: Regarding {ticket} and its priority"
    read_reply: "Apologies, the body of my email went missing. Which priority is it on?"
    write_reply: "Apologies, the body of my email went missing. It should be changed to {new}."
  - request: "hi its me again, i'm back about {ticket}"
    read_reply: "wanted to see where the priority ended up"
    write_reply: "wanted to get it marked {new}"
unsupported:
  - request: "Reopen {ticket}, the fix didn't hold."
  - request: "Would you email the customer on {ticket} to say that an engineer will visit on Thursday? They're a high value account."
  - request: "please change the subject line of {ticket} to 'Scanner offline', theres a typo in it"
contrast:
  - request: "What's the priority on {ticket}? (Not {other}, I've seen that one.)"
    action: read
  - request: "I gave you {other} earlier, but that was the wrong ticket. The one to mark {new} is {ticket}."
    action: write
  - request: "Never mind {other} for now; look up the priority of {ticket} instead."
    action: read
