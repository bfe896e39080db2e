"""The load test. `users`, `hooks` and `shift` import Locust, which patches its process for gevent; the rest do not."""
