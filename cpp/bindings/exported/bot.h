/* A Bot is one game in progress, and the player that thinks about it. Moves are their names.
 *
 * A call that fails changes nothing and gives NULL, or BOT_ERROR, and bot_error says why. A string
 * holds until the next call on that Bot that gives one, or makes a move. Each thread needs a Bot of
 * its own. All share one network, which the first bot_new loads.
 */
#pragma once

#ifdef _WIN32
#define BOT_API
#else
#define BOT_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Bot Bot; /* NOLINT(modernize-use-using) */
enum { BOT_CHANCE = -1, BOT_OVER = -2, BOT_ERROR = -3 };

/* The seed decides its dice, and the moves that it draws. */
BOT_API Bot* bot_new(unsigned seed);
BOT_API void bot_free(Bot* bot);
/* Of this thread's last call that failed. */
BOT_API const char* bot_error(void);

/* Begins a game: at the usual start if `position` is NULL, or else at one such as a FEN. Gives 0.
 */
BOT_API int bot_reset(Bot* bot, const char* position);
/* A player's move, or chance's. Gives 0. */
BOT_API int bot_play(Bot* bot, const char* move);
/* The seat that is to move, from 0; or BOT_CHANCE, or BOT_OVER. */
BOT_API int bot_player(Bot* bot);
BOT_API int bot_move_count(Bot* bot);
BOT_API const char* bot_legal_move(Bot* bot, int index);
/* Once the game is over: from -1 to 1. Until then, 0. */
BOT_API double bot_result(Bot* bot, int seat);

/* Each gives a move, and does not play it. Where information is hidden, it sees only what the mover
 * has seen. A search ends at whichever limit comes first: 0 seconds is no limit, and 0 simulations
 * are the raw network. Levels go from 1 to 10. */
BOT_API const char* bot_think(Bot* bot, int simulations, double seconds);
BOT_API const char* bot_think_at_level(Bot* bot, int level);
/* Chance's, drawn by its probabilities. */
BOT_API const char* bot_roll(Bot* bot);

/* As the last search found them: its mover's value, from -1 to 1, and a move's probability. */
BOT_API double bot_value(Bot* bot);
BOT_API double bot_policy(Bot* bot, const char* move);

#ifdef __cplusplus
}
#endif
