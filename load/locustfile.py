"""Mockdesk's load test, for plain `locust`: headless, from its web page, or distributed. See docs/load-test.md.

locust -f load/locustfile.py --host http://127.0.0.1:8787 --headless --users 200 --spawn-rate 50 --run-time 30
"""

from mockdesk.load.users import Agent

__all__ = ["Agent"]
