"""The Python side of self-play: the assembler, its batches, the search budget and the league."""
