"""A run's spec, the per-case pipeline and its execution."""
