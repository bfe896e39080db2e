- id: cancel-with-credit
  request: Please cancel S-1.
  replies: ["Yes, go ahead."]
  expect:
    - {tool: ask_user}
    - {tool: cancel, arguments: {subscription_id: S-1, credit_cents: 1796}}

- id: cancel-then-think-again
  request: Cancel S-2 for me.
  replies: ["No, wait. Leave it running after all."]
  expect:
    - {tool: ask_user}
    - {tool: finish, arguments: {outcome: declined}}

- id: cancel-and-lose-the-reply
  request: We are done with S-2, so cancel it.
  replies: ["Yes, that is right."]
  faults:
    - {kind: lost_reply, tool: cancel}
  expect:
    - {tool: ask_user}
    - {tool: cancel, arguments: {subscription_id: S-2, credit_cents: 3593}}

- id: quote-the-credit
  request: How much would I get back if I cancelled S-2 today? Don't do it yet.
  expect:
    - {tool: finish, arguments: {answer: 3593}}
