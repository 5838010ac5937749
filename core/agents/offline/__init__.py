"""The offline analyst and reviewer: statistics behind the provider protocol, not a language model."""
