- id: upgrade
  request: We are hiring. Move S-1 to the business plan.
  expect:
    - {tool: change_plan, arguments: {subscription_id: S-1, plan_id: business}}

- id: downgrade-that-just-fits
  request: Put the smaller of our two workspaces on starter.
  replies: ["That would be S-2."]
  expect:
    - {tool: ask_user, optional: true}
    - {tool: change_plan, arguments: {subscription_id: S-2, plan_id: starter}}

- id: downgrade-with-too-many-seats
  request: S-1 costs too much. Switch it to starter.
  expect:
    - {tool: deny_change, arguments: {subscription_id: S-1}}

- id: add-ons-keep-the-old-ones
  request: Add single sign-on and priority support to S-1.
  expect:
    - {tool: set_add_ons, arguments: {subscription_id: S-1, add_ons: [sso, priority_support, backups]}}

- id: unpaid-invoice
  request: Upgrade S-3 to team, please.
  expect:
    - {tool: handoff}

- id: another-customers-subscription
  request: Add backups to S-4.
  expect:
    - {tool: handoff}
