"""The kinds of model whose logs can be read."""
