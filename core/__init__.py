"""Agents, checks, runs, review, evaluation and the workspace that stores them."""
