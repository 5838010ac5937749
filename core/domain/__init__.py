"""The records that cross the packages' borders. They are frozen, and do no I/O."""
