"""How a dataset's models are doing: now, and over a period."""
