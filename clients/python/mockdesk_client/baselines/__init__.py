"""Selectors for the tickets domain that any agent should be compared with. They propose calls and execute none."""
