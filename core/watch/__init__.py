"""Watching live sources: the watch file, a round of fetching and triage, and notifications."""
