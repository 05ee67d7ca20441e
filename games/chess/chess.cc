// Chess. Threefold repetition, the fifty-move rule and dead material draw at once, with no claim.

#include <algorithm>

#include "games/chess/diagram.h"
#include "games/core/inline_list.h"
#include "games/core/registry.h"

namespace polygames::chess {
namespace {

constexpr int kQuietLimit = 100;  // the fifty-move rule, in plies

// The keys of the positions since the last capture or pawn move: no earlier one can come back.
class History {
 public:
  void clear() { keys_.clear(); }

  // Returns how often the position has now occurred.
  int add(uint64_t key) {
    int occurrences = 1;
    for (int i = keys_.size() - 4; i >= 0; i -= 2) occurrences += keys_[i] == key ? 1 : 0;
    keys_.add(key);
    return occurrences;
  }

 private:
  InlineList<uint64_t, kQuietLimit + 1> keys_;
};

class Chess final : public CopyableState<Chess> {
 public:
  Chess() : diagram_("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1") { judge(); }

  Player mover() const override { return ending_ == Ending::kNone ? diagram_.turn() : kNobody; }
  void add_actions(Actions& actions) const override { diagram_.add_moves(actions); }

  void play(Action action) override {
    diagram_.play(Move::of(action));
    if (diagram_.quiet_plies() == 0) history_.clear();
    judge();
  }

  Returns result() const override {
    return win_for(ending_ == Ending::kCheckmate ? 1 - diagram_.turn() : kNobody);
  }

  bool is_repetition() const override { return occurrences_ > 1; }

  uint64_t hash() const override {
    return hash_of(diagram_.key(), diagram_.quiet_plies(), occurrences_);
  }

  std::string action_name(Action action) const override {
    const auto [from, to, promotion] = Move::of(action);
    std::string name = kGrid.name(from) + kGrid.name(to);
    if (promotion != kPawn) name += kBlackLetters[promotion];
    return name;
  }

  Board board() const override {
    constexpr std::array kSymbols{"♟", "♞", "♝", "♜", "♛", "♚"};
    Board board = kGrid.board(Grid::FirstRow::kBottom);
    for (const Player colour : {kWhite, kBlack}) {
      for (const Piece piece : kPieces) {
        diagram_.pieces(colour, piece).for_each([&](int cell) {
          board.cells[cell].owner = colour;
          board.cells[cell].piece = kWhiteLetters[piece];
          board.cells[cell].symbol = kSymbols[piece];
        });
      }
    }
    constexpr std::array kEndings{"check",         "checkmate",       "stalemate",
                                  "dead material", "fifty-move rule", "threefold repetition"};
    if (ending_ != Ending::kNone || diagram_.in_check()) {
      board.notes = {kEndings[static_cast<int>(ending_)]};
    }
    if (ending_ != Ending::kNone) board.ending = "by " + board.notes.front();
    board.white_first = board.checkered = true;
    return board;
  }

  // With the word play_on after it, a position that has moves is not over, as for a GUI.
  void load(std::string_view fen) override {
    constexpr std::string_view kPlayOn = " play_on";
    const bool plays_on = fen.ends_with(kPlayOn);
    diagram_ = Diagram(fen.substr(0, fen.size() - (plays_on ? kPlayOn.size() : 0)));
    history_.clear();
    judge();
    if (plays_on && diagram_.has_moves()) ending_ = Ending::kNone;
  }

  static constexpr auto kEncoding =
      "The viewer plays up the board. Each side's six kinds of piece have two planes each: where "
      "they stand and what they attack. Then come the pinned pieces, the rooks that may yet "
      "castle with the en passant cell, and the empty cells. The numbers are how near the fifty-"
      "move rule and threefold repetition are, and whether the viewer is in check. A move is read"
      " at its target, in the plane of its heading; the last three planes are for promotions to "
      "knight, bishop and rook.";
  static constexpr int kBitPlanes = 27;
  static constexpr int kNumberPlanes = 3;
  void encode(Player viewer, Planes& planes) const {
    int plane = 0;
    const auto add = [&](Cells cells) { planes.set(plane++, seen_by(viewer, cells)); };
    for (const Player colour : {viewer, 1 - viewer}) {
      for (const Piece piece : kPieces) add(diagram_.pieces(colour, piece));
      for (const Piece piece : kPieces) add(diagram_.attacks(colour, piece));
    }
    add(diagram_.pinned(kWhite) | diagram_.pinned(kBlack));
    add(diagram_.castling_rooks() | diagram_.en_passant());
    add(~diagram_.occupied());
    const int quiet_plies = std::min(diagram_.quiet_plies(), kQuietLimit);
    planes.set_number(0, static_cast<float>(quiet_plies) / kQuietLimit);
    planes.set_number(1, static_cast<float>(occurrences_ - 1) / 2);
    planes.set_number(2, diagram_.in_check() && viewer == diagram_.turn() ? 1 : 0);
  }

  // A move is read at its target, in the plane of its heading: only the nearest piece can arrive
  // that way. Promotions to knight, bishop and rook have a plane each. There two pawns may capture
  // on one cell, so the one that goes towards the a-file is read where it stands.
  static constexpr int kPolicyPlanes = kHeadings + 3;
  int logit(Action action) const {
    const Move move = Move::of(action);
    const int from = seen_by(diagram_.turn(), move.from);
    const int to = seen_by(diagram_.turn(), move.to);
    const int heading = kGeometry.heading[from][to];
    if (move.promotion == kPawn || move.promotion == kQueen) return heading * kCells + to;
    return (kHeadings + move.promotion - kKnight) * kCells + (heading == kNorthWest ? from : to);
  }

 private:
  enum class Ending : uint8_t { kNone, kCheckmate, kStalemate, kDead, kFiftyMoves, kRepetition };

  // Records a new position, and whether it ends the game.
  void judge() {
    occurrences_ = history_.add(diagram_.key());
    ending_ = find_ending();
  }

  // A mate stands even on the move that would have drawn.
  Ending find_ending() const {
    if (!diagram_.has_moves()) return diagram_.in_check() ? Ending::kCheckmate : Ending::kStalemate;
    if (diagram_.is_dead()) return Ending::kDead;
    if (diagram_.quiet_plies() >= kQuietLimit) return Ending::kFiftyMoves;
    return occurrences_ == 3 ? Ending::kRepetition : Ending::kNone;
  }

  Diagram diagram_;
  int occurrences_ = 1;  // of this position
  Ending ending_ = Ending::kNone;
  History history_;
};

Game make(GameRequest& /*request*/) {
  constexpr int kMostMoves = 218;  // proved for all material that promotions can bring
  constexpr int kMostPawnMoves = 16 * 6;
  constexpr int kMostCaptures = 30;
  // Castling leaves the board with no symmetry.
  return {{.name = "Chess",
           .max_actions = kMostMoves,
           .max_plies = (kMostPawnMoves + kMostCaptures) * kQuietLimit},
          Chess(),
          {.planes = {kGrid.width, kGrid.height, Chess::kBitPlanes, Chess::kNumberPlanes},
           .policy_planes = Chess::kPolicyPlanes}};
}

const Registration kRegistration({
    .name = "Chess",
    .forms = "Chess",
    .rules = "Mate the king. Threefold repetition, fifty moves and dead material draw at once.",
    .examples = {"Chess"},
    .pattern = "Chess",
    .make = make,
});

}  // namespace
}  // namespace polygames::chess
