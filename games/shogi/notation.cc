#include "games/shogi/notation.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "games/core/errors.h"
#include "games/core/text.h"

namespace polygames::shogi {
namespace {

// Files count from the first player's right, and ranks from the far side.
std::string cell_name(int cell) {
  return {static_cast<char>('5' - kGrid.column(cell)), static_cast<char>('e' - kGrid.row(cell))};
}

[[noreturn]] void refuse(const std::string& reason) {
  throw UserError("bad shogi position: " + reason);
}

struct Fields {
  std::string board;
  std::string hands;
  Player turn;
};

Fields split_fields(std::string_view text) {
  const std::vector<std::string> words = split(text);
  const size_t bracket = words.empty() ? std::string::npos : words[0].find('[');
  const bool bracketed = bracket != std::string::npos && words[0].ends_with(']');
  const size_t needed = bracketed ? 2 : 3;
  if (words.size() < needed || words.size() > (bracketed ? 6 : 4)) {
    refuse("SFEN is the board, b or w, the hands or -, and perhaps a move number");
  }
  if (words[1] != "b" && words[1] != "w") {
    refuse("the side to move must be b or w, not " + quote(words[1]));
  }
  for (size_t i = needed; i < words.size(); ++i) {
    if (words[i] != "-" && parse_int(words[i]).value_or(-1) < 0) {
      refuse(quote(words[i]) + " is not a move number");
    }
  }
  if (!bracketed) return {words[0], words[2], words[1] == "b" ? 0 : 1};
  return {words[0].substr(0, bracket), words[0].substr(bracket + 1, words[0].size() - bracket - 2),
          words[1] == "w" ? 0 : 1};
}

class Reader {
 public:
  explicit Reader(const PieceSet& set) : set_(set), diagram_(set) {}

  Diagram read(const Fields& fields) {
    const std::vector<std::string> ranks = split(fields.board, "/");
    if (std::ssize(ranks) != kGrid.height || std::ranges::count(fields.board, '/') != 4) {
      refuse("the board must have 5 ranks");
    }
    for (int row = 0; row < kGrid.height; ++row) read_rank(ranks[kGrid.height - 1 - row], row);
    if (fields.hands != "-") read_hands(fields.hands);
    if (kings_ != std::array{1, 1}) refuse("each side must have one king");
    diagram_.give_turn_to(1 - fields.turn);
    if (diagram_.in_check()) refuse("the side that has just moved is in check");
    diagram_.give_turn_to(fields.turn);
    return diagram_;
  }

 private:
  // Takes a piece off the front of `text`, and returns its owner and its face.
  std::pair<Player, int> take_piece(std::string_view& text) const {
    const std::string_view token = text.substr(0, text.starts_with('+') ? 2 : 1);
    text.remove_prefix(token.size());
    const std::string name = lower(token);
    const Player owner = name == token ? 1 : 0;
    for (int face = 0; face < set_.face_count; ++face) {
      const std::string known = lower(set_.faces[face].name);
      if (name == known) return {owner, face};
      // Fairy-Stockfish writes Kyoto's pieces as promotions: +N is the gold on the knight's back.
      const int reverse = set_.faces[face].reverse;
      if (reverse != face && name == '+' + known) return {owner, reverse};
    }
    refuse(quote(token) + " is not a piece of this game");
  }

  void read_rank(std::string_view rank, int row) {
    int column = 0;
    std::string_view rest = rank;
    while (!rest.empty() && column < kGrid.width) {
      if (const auto gap = parse_int(rest.substr(0, 1)); gap && *gap > 0) {
        column += *gap;
        rest.remove_prefix(1);
      } else {
        const auto [owner, face] = take_piece(rest);
        place(owner, face, kGrid.cell(column++, row));
      }
    }
    if (!rest.empty() || column != kGrid.width) refuse("rank " + quote(rank) + " is not 5 wide");
  }

  void read_hands(std::string_view rest) {
    while (!rest.empty()) {
      int copies = 1;
      if (const auto digit = parse_int(rest.substr(0, 1)); digit && *digit > 0 && rest.size() > 1) {
        copies = *digit;
        rest.remove_prefix(1);
      }
      const auto [owner, face] = take_piece(rest);
      if (face == set_.king() || (face > set_.king() && set_.promotes())) {
        refuse("a hand cannot hold a king or a promoted piece");
      }
      for (; copies > 0; --copies) place(owner, set_.kind_of(face), kHand);
    }
  }

  void place(Player owner, int face, int cell) {
    const int kind = set_.kind_of(face);
    if (face == set_.king()) {
      ++kings_[owner];
    } else if (++counts_[kind] > PieceSet::kPiecesPerKind) {
      refuse("there are more than two pieces of the kind " + quote(set_.faces[kind].name));
    }
    if (face == PieceSet::kPawn && cell != kHand && set_.promotes()) {
      if (far_row(owner).test(cell)) refuse("the pawn on " + cell_name(cell) + " can never move");
      if (pawn_files_[owner].test(cell)) refuse("one side has two pawns on a file");
      pawn_files_[owner] |= column_cells(kGrid.column(cell));
    }
    diagram_.add(owner, face, cell);
  }

  const PieceSet& set_;
  Diagram diagram_;
  std::array<int, 2> kings_{};
  std::array<int, PieceSet::kMostKinds> counts_{};
  std::array<Cells, 2> pawn_files_{};
};

std::string hand_text(const Diagram& diagram, Player player) {
  std::vector<std::string> names;
  for (int kind = diagram.set().kinds - 1; kind >= 0; --kind) {
    names.insert(names.end(), diagram.in_hand(player, kind),
                 std::string(diagram.set().faces[kind].name));
  }
  return names.empty() ? "-" : join(names, " ");
}

}  // namespace

std::string move_name(const Diagram& diagram, Move move) {
  const PieceSet& set = diagram.set();
  if (move.from == kHand) return std::string(set.faces[move.face].name) + "*" + cell_name(move.to);
  const bool promoted = set.promotes() && move.face != diagram.face_at(move.from);
  return cell_name(move.from) + cell_name(move.to) + (promoted ? "+" : "");
}

std::string standard_name(const PieceSet& set, std::string_view name) {
  if (set.promotes()) return std::string(name);
  if (name.size() == 5 && (name.ends_with('+') || name.ends_with('-'))) name.remove_suffix(1);
  for (int face = 0; name.size() == 5 && face < set.face_count; ++face) {
    if (lower(name.substr(0, 3)) == '+' + lower(set.faces[face].name) + '*') {
      return std::string(set.faces[set.faces[face].reverse].name) + std::string(name.substr(2));
    }
  }
  return std::string(name);
}

Diagram read_sfen(const PieceSet& set, std::string_view text) {
  return Reader(set).read(split_fields(text));
}

Board board_of(const Diagram& diagram) {
  Board board = kGrid.board(Grid::FirstRow::kBottom);
  for (int cell = 0; cell < kCells; ++cell) board.cells[cell].name = cell_name(cell);
  for (const Player player : {0, 1}) {
    diagram.pieces(player).for_each([&](int cell) {
      board.cells[cell].owner = player;
      board.cells[cell].piece = diagram.set().faces[diagram.face_at(cell)].name;
    });
  }
  board.notes = {"first player's hand: " + hand_text(diagram, 0),
                 "second player's hand: " + hand_text(diagram, 1)};
  return board;
}

}  // namespace polygames::shogi
