"""The speed benchmarks. Run `uv run python -m benchmarks.speed --help` in the checkout."""
