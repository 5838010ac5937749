"""Parts of the pages under Evaluate."""
