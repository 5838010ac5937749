"""Parts of the pages under Set up."""
