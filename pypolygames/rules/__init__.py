"""A user's own game: the class that it derives from, and its way into the game contract."""
