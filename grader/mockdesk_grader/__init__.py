"""Scores, replay, statistics and reports: pure functions of logs."""
