"""Durable storage, and the only part of Mockdesk that speaks SQL."""

from mockdesk_server.store.store import SessionStatus, Store

__all__ = ["SessionStatus", "Store"]
