"""Tools that take a question, and answer it from the data as it stood at a case's time."""
