"""Python's cycle collector, in the processes that are Mockdesk's own."""

import gc


def collect_less_often() -> None:
    """By default, the imports and every batch of requests or logs set it off, and it finds next to nothing."""
    gc.set_threshold(20_000)
