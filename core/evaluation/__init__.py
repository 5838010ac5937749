"""Scoring: statistics that are pure functions, and the reports that read a stored run and apply them."""
