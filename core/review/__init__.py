"""The queue, people's decisions, and the safeguards around them."""
