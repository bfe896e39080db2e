"""Business rules and their pure execution: no server, clock or model."""
