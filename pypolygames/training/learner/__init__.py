"""Turns batches into better weights."""
