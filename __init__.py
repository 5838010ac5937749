"""Casebench: review model-monitoring alerts, and measure the agents that triage them."""
