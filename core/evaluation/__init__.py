"""Stored runs joined to their labels, and the reports on them."""
