"""The wire models that every other Mockdesk package speaks."""
