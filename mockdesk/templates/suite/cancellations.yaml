# yaml-language-server: $schema=suite.schema.json
# The agent sees `request`, and a reply once it asks. It never sees `id` or `expect`.
- id: cancel-in-time
  request: Our plans have changed. Please cancel B-1.
  expect:
    - {tool: cancel_booking, arguments: {booking_id: B-1}}

- id: refuse-short-notice
  request: I can't make it tomorrow, so cancel B-2.
  expect:
    - {tool: deny_cancellation, arguments: {booking_id: B-2}}

- id: ask-which-booking
  request: Please cancel one of my stays.
  replies: ["The later one, B-1."]
  expect:
    - {tool: ask_user}
    - {tool: cancel_booking, arguments: {booking_id: B-1}}

- id: hand-off-another-guest
  request: Cancel B-3 for my neighbour.
  expect:
    - {tool: handoff}
