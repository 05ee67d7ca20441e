#include "games/core/setup.h"

#include "games/core/errors.h"
#include "games/core/text.h"

namespace polygames {

Setup::Setup(std::string_view text, int cell_count, std::string_view game) {
  const std::vector<std::string> fields = split(lower(text));
  if (fields.size() == 2) cells = join(split(fields[0], "/"), "");
  if (std::ssize(cells) != cell_count || cells.find_first_not_of("xo-.") != std::string::npos ||
      (fields[1] != "x" && fields[1] != "o")) {
    throw UserError(std::string(game) + " position is " + std::to_string(cell_count) +
                    " of X, O or -, then a space, then X or O for the side to move");
  }
  turn = fields[1] == "x" ? 0 : 1;
}

}  // namespace polygames
