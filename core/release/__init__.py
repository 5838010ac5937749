"""Whether an agent may be switched on: contracts, the gate, sign-offs, and issuing certificates."""
