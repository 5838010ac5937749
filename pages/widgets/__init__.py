"""Charts and panels that the pages share."""
