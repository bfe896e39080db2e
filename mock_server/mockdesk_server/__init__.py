"""Starlette doors onto sessions, and the store beneath them."""
