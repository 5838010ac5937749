"""Each package imports only those below it in the layers contract of pyproject.toml."""
