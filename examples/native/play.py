"""Plays a game against itself with an exported player, and with nothing installed:

pypolygames export --checkpoint pretrained:Connect4 --out bot.cc
c++ -std=c++20 -O3 -fPIC -shared bot.cc -o libbot.so
python play.py ./libbot.so
"""

import ctypes
import sys

CHANCE, OVER = -1, -2

library = ctypes.CDLL(sys.argv[1])
library.bot_new.restype = ctypes.c_void_p
library.bot_result.restype = ctypes.c_double
for function in library.bot_think, library.bot_roll, library.bot_error:
    function.restype = ctypes.c_char_p

bot = ctypes.c_void_p(library.bot_new(1))
while (player := library.bot_player(bot)) != OVER:
    seconds = ctypes.c_double(0.05)
    move = library.bot_roll(bot) if player == CHANCE else library.bot_think(bot, 400, seconds)
    if move is None or library.bot_play(bot, move) != 0:
        sys.exit(library.bot_error().decode())
    print(move.decode(), end=" ")
print(f"\nThe first player gets {library.bot_result(bot, 0):g}")
library.bot_free(bot)
