#include "cpp/selfplay/contestant.h"

#include <stdexcept>

#include "games/core/errors.h"

namespace polygames {

void Contestant::check(const Game& game) const {
  if (!model || budget.simulations < 0 || !(budget.seconds >= 0)) {
    throw std::invalid_argument("a player needs a model, and a budget that is not negative");
  }
  const GameInfo& own = model->game()->info();
  // Rules in Python may change under one name and digest, as when a notebook's cell is run again.
  const EncoderInfo& known = model->game()->encoders().front()->info();
  const EncoderInfo& given = game.encoders().front()->info();
  if (own.name != game.info().name || own.origin.options != game.info().origin.options ||
      own.origin.digest != game.info().origin.digest || own.players != game.info().players ||
      known.planes != given.planes || known.logits() != given.logits()) {
    throw UserError("a player of " + own.name + " cannot play " + game.info().name +
                    (own.name == game.info().name ? " with other options or rules" : ""));
  }
}

}  // namespace polygames
