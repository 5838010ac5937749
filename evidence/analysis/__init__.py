"""The statistics that several kinds of evidence share."""
