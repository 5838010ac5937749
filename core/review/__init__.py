"""People's decisions, the safeguards around them, and how a case is put before a reviewer."""
