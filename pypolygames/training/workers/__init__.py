"""Self-play in other processes and on other machines: the worker server, and its clients."""
