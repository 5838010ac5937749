"""Matcher the numbers in a finding, and holding them against its evidence."""
