"""Experiments on the pipeline: a study's grid, counterfactuals, examined examiners and the judge."""
