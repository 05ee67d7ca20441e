"""Counters, and their writers: JSON lines, TensorBoard and the terminal."""
