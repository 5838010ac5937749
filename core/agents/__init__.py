"""The finding schema, the prompts, the two architectures and the reviewer agent."""
