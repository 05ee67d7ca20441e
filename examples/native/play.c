/* Plays a game against itself with an exported player:
 *
 *     pypolygames export --checkpoint pretrained:Connect4 --out bot.cc
 *     c++ -std=c++20 -O3 -c bot.cc && cc -I. -c play.c && c++ play.o bot.o -o play
 *     ./play
 *
 * With a number of simulations, as in `./play 400 <positions.txt`, it instead gives its move for
 * each line of moves that it reads.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bot.cc" /* in C, only its declarations */

static void check(int is_well) {
  if (is_well) return;
  fprintf(stderr, "%s\n", bot_error());
  exit(1);
}

static void play_itself(Bot* bot) {
  while (bot_player(bot) != BOT_OVER) {
    const char* move = bot_player(bot) == BOT_CHANCE ? bot_roll(bot) : bot_think_at_level(bot, 5);
    check(move != NULL);
    printf("%s ", move);
    check(bot_play(bot, move) == 0);
  }
  printf("\nThe first player gets %g\n", bot_result(bot, 0));
}

static void answer_lines(Bot* bot, int simulations) {
  static char line[1 << 16];
  while (fgets(line, sizeof line, stdin)) {
    bot_reset(bot, NULL);
    for (char* move = strtok(line, " \r\n"); move; move = strtok(NULL, " \r\n")) {
      check(bot_play(bot, move) == 0);
    }
    const char* best = bot_think(bot, simulations, 0);
    check(best != NULL);
    printf("%s %.4f\n", best, bot_value(bot));
  }
}

int main(int count, char** arguments) {
  Bot* bot = bot_new(1);
  check(bot != NULL);
  if (count > 1) {
    answer_lines(bot, atoi(arguments[1]));
  } else {
    play_itself(bot);
  }
  bot_free(bot);
  return 0;
}
