"""Games and positions as text and files: our records, SGF, PGN, FEN and the protocols' words."""
