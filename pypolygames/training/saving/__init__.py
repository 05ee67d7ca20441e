"""When a run saves, and what becomes of its files."""
