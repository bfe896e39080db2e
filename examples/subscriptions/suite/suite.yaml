defaults:
  domain: subscriptions
  state:
    today: 2026-03-10
    customer_id: c-1
    plans:
      - {id: starter, monthly_cents: 900, seats: 3}
      - {id: team, monthly_cents: 4900, seats: 10}
      - {id: business, monthly_cents: 19900, seats: 50}
    subscriptions: {file: subscriptions.csv}
