"""Plumbing that knows nothing of cases: names, progress, workers, files and versions."""
