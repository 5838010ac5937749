"""Parts of the pages under Review."""
