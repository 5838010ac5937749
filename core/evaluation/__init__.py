"""Scoring: pure functions of stored results and truth."""
