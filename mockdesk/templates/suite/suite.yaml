# yaml-language-server: $schema=suite.schema.json
# Every scenario in this folder starts from these keys, and may set its own over them.
defaults:
  domain: hotel
  state:
    today: 2026-03-01
    guest_id: g-1
    bookings: {file: bookings.csv}
