"""Series, cases and where they come from."""
