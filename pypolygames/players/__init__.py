"""Whatever chooses moves: a type for each kind, and how they are named and run."""
