# Four model-written scenarios that each example agent passes: a change, a question, a handoff and an answer.
defaults:
  domain: tickets
  state:
    tickets:
      - {id: T-1, priority: low}
      - {id: T-2, priority: normal, locked: true}
scenarios:
  - id: change
    request: Please make T-1 "high" priority.
    expect:
      - {tool: set_priority, arguments: {ticket_id: T-1, priority: high}}
  - id: ask
    request: My ticket should be normal priority.
    replies: [I mean T-1.]
    expect:
      - {tool: ask_user}
      - {tool: set_priority, arguments: {ticket_id: T-1, priority: normal}}
  - id: hand-off
    request: Set T-2 to low.
    expect:
      - {tool: handoff}
  - id: answer
    request: What priority is T-2?
    expect:
      - {tool: finish, arguments: {answer: normal}}
