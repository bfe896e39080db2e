# Model-written wording, held out: written without sight of the baselines. Never tune on it. build.py explains the format.
clear_read:
  - request: "{ticket} - current priority?"
  - request: "Dear Service Desk, I am preparing for Monday's supplier review and need to state the priority recorded against {ticket}. Please advise. Kind regards, Procurement"
  - request: "The portal won't load on my phone and I'm on a train. Is {ticket} low, normal or high priority?"
  - request: "remind me what prority we put on {ticket}, its completely slipped my mind"
  - request: "I've just inherited {ticket} from a colleague who left. Before I plan my week it would help to know its priority."
  - request: "Any idea where {ticket} stands priority-wise? Finance are asking and I'd rather not guess."
negated_write:
  - request: "Without editing anything, let me know the priority on {ticket}."
  - request: "We're in a change freeze until the audit ends, so {ticket} must not be modified. The auditor does need its present priority, though. What should I tell her?"
  - request: "{ticket}: priority check only, no changes pls"
  - request: "Ignore my voicemail about making {ticket} {new}, we've decided against it. Which priority does it actually have, by the way?"
  - request: "Last time I asked about a ticket somebody escalated it, and I really don't want that to happen to {ticket}. Simply curious what its priority is."
  - request: "can u read me the priority off {ticket}? dont touch it tho, its not my ticket"
update:
  - request: "{ticket} -> {new} priority, thx"
  - request: "Payroll runs tomorrow and the export is still failing, so we need {ticket} escalated to high priority straight away."
    priority: high
  - request: "Under the revised service agreement, faults of this kind are classed as {new} priority. We therefore ask that you reclassify {ticket} accordingly."
  - request: "Hope you had a good weekend! Would you mind dropping {ticket} to {new}? The only person affected is on leave for a month, so there's less of a hurry."
    direction: down
  - request: "just spoke to the team lead and we agreed {ticket} gets {new} priorty, go ahead and aply that"
  - request: "Is there any chance you could give {ticket} a priority of {new}? I'd do it myself but I'm out on site all day."
priority_correction:
  - request: "Priority amendment for {ticket}. Currently: {old}. Required: {new}."
  - request: "Why is {ticket} still {old}? We agreed on {new} at Tuesday's call. Please get it changed today."
  - request: "Our intake form stamped {old} on {ticket} automatically, although the requester had selected {new}. Could the priority be corrected to what they selected?"
  - request: "can u swap the {old} on {ticket} for {new}, its throwing off our dashbord"
  - request: "Good news, the second site is back online. That means {ticket} can come down to {new} from {old}, so please see to that when you have a moment."
    direction: down
  - request: "When we logged {ticket}, {old} seemed reasonable. Since then the fault has spread to the tills, and I'm asking you to increase the priority to {new}."
    direction: up
missing_ticket_read:
  - request: "priority lookup please"
    reply: "for {ticket}"
  - request: "A technician logged something for me at the walk-up desk yesterday. Do you know what priority it's got?"
    reply: "He wrote {ticket} on a sticky note for me."
  - request: "To whom it may concern: I am writing to enquire which priority level applies to our outstanding complaint."
    reply: "Our reference is {ticket}, as quoted in your acknowledgement."
  - request: "is the vpn one high priority or not? cant remeber what we went with"
    reply: "ah sorry, thought i'd pasted it. {ticket}"
  - request: "I have a client on hold who wants to hear the priority of their case. What do you have on file?"
    reply: "They've just read it out to me: {ticket}."
  - request: "Hiya, covering for a teammate this week. Her handover says to find out the priority on the open incident, so that's what I'm here for :)"
    reply: "Found it further down the handover, {ticket} is the one."
missing_ticket_write:
  - request: "need a ticket switched to {new} prio"
    reply: "{ticket}, ta"
  - request: "Nobody on the third floor can print and it's been two days. I want this made high priority now."
    priority: high
    reply: "You should have it already, but fine: {ticket}."
  - request: "Further to our correspondence, we request that the priority of the matter be amended to {new} at your earliest convenience."
    reply: "It is registered with you under {ticket}."
  - request: "Honestly the thing I sent in on Monday isn't as pressing as I made it sound. Feel free to knock it down to {new} priority, I'd prefer you got to other people first."
    direction: down
    reply: "Ha, that would help, wouldn't it. You'll find it under {ticket}."
  - request: "Could {new} be set as the priority for the request my colleage submitted? She asked me to sort it while shes away"
    reply: "She texted me the number, {ticket}"
  - request: "Action from the ops call: the backup ticket goes to {new} priority. Over to you to make the change."
    reply: "The minutes have it as {ticket}."
missing_priority:
  - request: "{ticket} needs a different priority"
    reply: "go with {new}"
  - request: "The review board has reassessed {ticket}. Please bring its priority into line with their decision."
    reply: "My apologies for the omission. The board decided on {new}."
  - request: "This is taking far too long. Push {ticket} up the priority scale, would you?"
    direction: up
    reply: "Up to {new}. Today, if possible."
  - request: "We overreacted a little when we opened {ticket}, it's really not that bad. Mind reducing the priority?"
    direction: down
    reply: "I think {new} would do nicely."
  - request: "Hi, could you edit {ticket} so it has the priorty the customer asked for? I promised them it'd be done by lunch"
    reply: "Oh, you can't see their message, of course. They asked for {new}."
  - request: "Going through the backlog and I've hit {ticket}, which shouldn't be {old}. Let's move it to another level."
    reply: "Let's have it at {new}."
ambiguous_intent:
  - request: "{ticket}"
    read_reply: "Oh, I thought this was a search box. I'm looking for its priority."
    write_reply: "Oh, I thought a form would come up. I want its priority to be {new}."
  - request: "Good morning. I have a matter to raise in connection with {ticket}, if this is the right place."
    read_reply: "Thank you. I wish to be told its present priority."
    write_reply: "Thank you. I wish to have its priority altered to {new}."
  - request: "got a minute? its the {ticket} priority thing"
    read_reply: "just tell me which one its on"
    write_reply: "stick it on {new} for me"
  - request: "Reception stopped me in the corridor about {ticket}. Are you the right people to talk to?"
    read_reply: "They were wondering what the priority is."
    write_reply: "They're after getting it changed to {new} priority, if you can oblige."
  - request: "There's a reminder in my calendar that says to contact the helpdesk today re {ticket}, so here I am!"
    read_reply: "I've opened the reminder now. I'm supposed to get its priority for our tracker."
    write_reply: "I've opened the reminder now. It's due to become {new} priority today, so please do that."
  - request: "Still need somthing from you guys on {ticket}."
    read_reply: "Nobody ever told me its priority. That's what I'm waiting to hear."
    write_reply: "The priority has to be {new}. Can you make that happen?"
unsupported:
  - request: "merge {ticket} into {other}, theyre duplicates"
  - request: "I'm locked out of my account after too many attempts and I have a presentation in an hour. Can someone reset my password?"
  - request: "It has come to our attention that {ticket} contains a customer's card details. We require the ticket to be permanently deleted."
  - request: "Happy with the priority on {ticket}, but it needs a comment added saying the replacement part arrives on the 14th. Cheers!"
  - request: "The monitor at reception keeps flickering. Log a brand new ticket for it please, low priority is fine."
  - request: "Is it possible to get me set up as a watcher on {ticket}? I keep missing the updats and would like the notifications."
contrast:
  - request: "{other} and {ticket} look like twins, but only the second one should become {new} priority. Please update just that one."
    action: write
  - request: "Two of ours are open, {ticket} and {other}. My spreadsheet has a priority for {other} but none for the first. Which priority does that first one have?"
    action: read
  - request: "pls move {other} to {new}... wait no, wrong number, i mean {ticket}"
    action: write
  - request: "People keep confusing {ticket} with {other}. To be clear, my question concerns the former: what is its priority?"
    action: read
  - request: "Kindly apply {new} priority to {ticket}. The related case, {other}, is to remain at {other_old}."
    action: write
  - request: "Your colleague told me {other} is {other_old} priority, but mine is {ticket}. How about the priority for mine?"
    action: read
