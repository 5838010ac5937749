"""Deterministic checks on a finding, and the policy that sends a case to a person."""
