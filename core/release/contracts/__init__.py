"""The contracts that come with Casebench."""
