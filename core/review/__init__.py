"""The queue, people's decisions and the chain that protects them."""
