"""Experiments on the pipeline: studies, counterfactuals, examined examiners, and their report."""
