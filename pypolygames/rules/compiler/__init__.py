"""Turns rules with declared state into C++: see "Compiled rules" in docs/architecture.md."""
