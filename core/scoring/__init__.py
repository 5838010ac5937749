"""Statistics on outcomes and labels, as pure functions."""
