// Block Go. Each side lays two single cells and the seven tetrominoes, turned but not flipped. The
// first four pieces each cover a star point; later ones touch a piece of their own colour by a
// side. A player who can lay nothing passes. After 18 plies the larger territory wins.

#include <cmath>
#include <map>
#include <numeric>

#include "games/core/registry.h"
#include "games/core/text.h"
#include "games/go/goban.h"

namespace polygames::go::block_go {
namespace {

using Cells = Bitboard<3>;

constexpr Grid kGrid{13, 13};
constexpr int kPlies = 18;
constexpr int kOpeningPlies = 4;

// Each piece is drawn row by row from the top. Its policy is read at the cell marked with an @.
struct Piece {
  char letter;
  uint8_t copies;
  int turns;  // that look different
  std::string_view drawing;
};
constexpr std::array<Piece, 8> kPieces{{
    {'1', 2, 1, "@"},
    {'O', 1, 1, "##/@#"},
    {'I', 1, 2, "#@##"},
    {'S', 1, 2, ".##/#@."},
    {'Z', 1, 2, "##./.@#"},
    {'T', 1, 4, "#@#/.#."},
    {'L', 1, 4, "..#/#@#"},
    {'J', 1, 4, "#../#@#"},
}};
constexpr int kShapes = 20;  // the pieces, turned every way

// A move is its logit: shape * cells + the cell under the @.
constexpr Action kPass = kShapes * kGrid.cells();
// The ways for a piece in hand to touch one that lies alone on an endless board, summed over all
// such pairs. The sum is largest when T, L and J are left.
constexpr int kMostMoves = 840;

// A piece, turned one way.
struct Shape {
  Shape(int piece, int quarter_turns) : piece(piece) {
    const std::vector<std::string> rows = split(kPieces[piece].drawing, "/");
    const Grid box{static_cast<int>(rows[0].size()), static_cast<int>(rows.size())};
    const std::string marks = join(rows, "");
    const int centre = static_cast<int>(marks.find('@'));
    centres = Cells::where(kGrid.cells(), [](int) { return true; });
    for (int mark = 0; mark < box.cells(); ++mark) {
      if (marks[mark] == '.') continue;
      int x = box.column(mark) - box.column(centre);
      int y = box.row(centre) - box.row(mark);
      for (int i = 0; i < quarter_turns; ++i) y = std::exchange(x, -y);
      offsets.push_back(kGrid.cell(x, y));
      centres &= Cells::where(kGrid.cells(), [&](int cell) {
        return kGrid.contains(kGrid.column(cell) + x, kGrid.row(cell) + y);
      });
    }
  }

  // The centres at which it lies wholly on `empty` cells, and covers one of the `targets`.
  Cells placements(const Cells& empty, const Cells& targets) const {
    Cells fitting = centres;
    Cells covering;
    for (const int offset : offsets) {
      const auto seen_from_centre = [offset](const Cells& cells) {
        if (offset == 0) return cells;
        return offset > 0 ? cells >> offset : cells << -offset;
      };
      fitting &= seen_from_centre(empty);
      covering |= seen_from_centre(targets);
    }
    return fitting & covering;
  }

  int piece;
  std::vector<int> offsets;  // of its cells from its centre
  Cells centres;             // that keep it on the board
};

struct Geometry {
  Geometry() {
    for (int piece = 0; piece < std::ssize(kPieces); ++piece) {
      for (int turns = 0; turns < kPieces[piece].turns; ++turns) shapes.emplace_back(piece, turns);
    }
  }

  const Shape& shape_of(Action move) const { return shapes[move / kGrid.cells()]; }

  Cells cells_of(Action move) const {
    Cells cells;
    for (const int offset : shape_of(move).offsets) cells.set(move % kGrid.cells() + offset);
    return cells;
  }

  // Each move goes to the one that covers the image of its cells. Logits that are no move stay.
  Symmetry symmetry(int flips) const {
    std::map<decltype(Cells::words), Action> moves;
    for (int shape = 0; shape < kShapes; ++shape) {
      shapes[shape].centres.for_each([&](int centre) {
        const Action move = shape * kGrid.cells() + centre;
        moves[cells_of(move).words] = move;
      });
    }
    Symmetry symmetry = kGrid.symmetry(flips);
    symmetry.logits.resize(kPass);
    std::iota(symmetry.logits.begin(), symmetry.logits.end(), 0);
    for (const auto& [words, move] : moves) {
      Cells image;
      Cells{words}.for_each([&](int cell) { image.set(symmetry.cells[cell]); });
      symmetry.logits[move] = moves.at(image.words);
    }
    return symmetry;
  }

  Goban<Cells> goban{kGrid.width};
  Cells stars = goban.where([](int x, int y) { return (x == 3 || x == 9) && (y == 3 || y == 9); });
  std::vector<Shape> shapes;
};

class BlockGo final : public CopyableState<BlockGo> {
 public:
  explicit BlockGo(std::shared_ptr<const Geometry> geometry) : geometry_(std::move(geometry)) {
    for (Hand& hand : hands_) std::ranges::transform(kPieces, hand.begin(), &Piece::copies);
  }

  Player mover() const override { return ply() < kPlies ? turn() : kNobody; }

  void add_actions(Actions& actions) const override {
    const size_t before = actions.size();
    const std::array<Cells, kShapes> centres = placements();
    for (int shape = 0; shape < kShapes; ++shape) {
      centres[shape].for_each([&](int cell) { actions.push_back(shape * kGrid.cells() + cell); });
    }
    if (actions.size() == before) actions.push_back(kPass);
  }

  void play(Action action) override {
    if (action == kPass) return;
    stones_[turn()] |= geometry_->cells_of(action);
    --hands_[turn()][geometry_->shape_of(action).piece];
  }

  Returns result() const override {
    const int lead = territory(0).count() - territory(1).count();
    if (lead == 0) return win_for(kNobody);
    return win_for(lead > 0 ? 0 : 1);
  }

  uint64_t hash() const override { return hash_of(stones_, hands_, ply()); }

  // The cells that the piece covers, as in d4-e4-d5-e5.
  std::string action_name(Action action) const override {
    if (action == kPass) return "pass";
    std::vector<std::string> names;
    geometry_->cells_of(action).for_each([&](int cell) { names.push_back(kGrid.name(cell)); });
    return join(names, "-");
  }

  // The cells may come in any order.
  Action parse_action(std::string_view name) const override {
    const std::vector<std::string> wanted = split(lower(name), "-");
    Actions actions;
    legal_actions(actions);
    for (const Action action : actions) {
      if (std::ranges::is_permutation(split(action_name(action), "-"), wanted)) return action;
    }
    return State::parse_action(name);  // for its message
  }

  Board board() const override {
    Board board = kGrid.board(Grid::FirstRow::kBottom);
    free_stars().for_each([&](int cell) { board.cells[cell].piece = '+'; });
    for (const Player player : {0, 1}) {
      stones_[player].for_each([&](int cell) { board.cells[cell].owner = player; });
      std::string note = player == 0 ? "first player holds:" : "second player holds:";
      for (size_t piece = 0; piece < kPieces.size(); ++piece) {
        for (int i = 0; i < hands_[player][piece]; ++i) note += {' ', kPieces[piece].letter};
      }
      board.notes.push_back(note);
    }
    board.notes.push_back("territory: " + std::to_string(territory(0).count()) + " to " +
                          std::to_string(territory(1).count()));
    return board;
  }

  // Counts the hundreds of moves in each position instead of listing them.
  Returns playout(Rng& rng, Actions& /*scratch*/) override {
    while (mover() != kNobody) apply(random_move(rng));
    return result();
  }

  static constexpr auto kEncoding =
      "The empty cells and the free star points, then each side's pieces, the empty cells next to"
      " them and its territory. The numbers are each side's hand, the ply, who moves last, and "
      "the lead. A move is read at its anchor, in the plane of its piece and turn. The last logit"
      " is a pass.";
  static constexpr int kBitPlanes = 8;
  static constexpr int kNumberPlanes = 2 * kPieces.size() + 3;
  void encode(Player viewer, Planes& planes) const {
    planes.set(0, empty());
    planes.set(1, free_stars());
    int plane = 2;
    int number = 0;
    int lead = 0;
    for (const Player player : {viewer, 1 - viewer}) {
      const Cells enclosed = territory(player);
      lead += player == viewer ? enclosed.count() : -enclosed.count();
      planes.set(plane++, stones_[player]);
      planes.set(plane++, frontier(player));
      planes.set(plane++, enclosed);
      for (const uint8_t copies : hands_[player]) planes.set_number(number++, copies);
    }
    planes.set_number(number++, static_cast<float>(ply()) / kPlies);
    planes.set_number(number++, static_cast<float>(viewer));
    planes.set_number(number, std::tanh(static_cast<float>(lead) / kGrid.width));
  }
  static int logit(Action action) { return action; }

 private:
  using Hand = std::array<uint8_t, kPieces.size()>;  // how many of each piece

  Player turn() const { return ply() % 2; }
  Cells empty() const { return geometry_->goban.empty(stones_); }
  Cells free_stars() const { return geometry_->stars & empty(); }
  Cells territory(Player player) const { return geometry_->goban.territory(stones_, player); }
  Cells frontier(Player player) const {
    return geometry_->goban.neighbours(stones_[player]) & empty();
  }

  // Where the mover may centre each shape.
  std::array<Cells, kShapes> placements() const {
    const Cells vacant = empty();
    const Cells targets = ply() < kOpeningPlies ? free_stars() : frontier(turn());
    std::array<Cells, kShapes> centres{};
    for (int i = 0; i < kShapes; ++i) {
      const Shape& shape = geometry_->shapes[i];
      if (hands_[turn()][shape.piece] > 0) centres[i] = shape.placements(vacant, targets);
    }
    return centres;
  }

  Action random_move(Rng& rng) const {
    const std::array<Cells, kShapes> centres = placements();
    int moves = 0;
    for (const Cells& cells : centres) moves += cells.count();
    if (moves == 0) return kPass;
    int index = rng.below(moves);
    int shape = 0;
    for (; index >= centres[shape].count(); ++shape) index -= centres[shape].count();
    return shape * kGrid.cells() + centres[shape].nth(index);
  }

  std::shared_ptr<const Geometry> geometry_;
  std::array<Cells, 2> stones_{};
  std::array<Hand, 2> hands_{};
};

Game make(GameRequest& /*request*/) {
  const auto geometry = std::make_shared<const Geometry>();
  // Only turns: a mirror would trade S for Z and L for J in the hands, whose planes cannot move.
  return {{.name = "BlockGo", .max_actions = kMostMoves, .max_plies = kPlies},
          BlockGo(geometry),
          {.planes = {kGrid.width, kGrid.height, BlockGo::kBitPlanes, BlockGo::kNumberPlanes},
           .policy_planes = kShapes,
           .extra_logits = 1,
           .symmetries = {geometry->symmetry(Grid::kColumns | Grid::kTranspose),
                          geometry->symmetry(Grid::kColumns | Grid::kRows),
                          geometry->symmetry(Grid::kRows | Grid::kTranspose)}}};
}

const Registration kRegistration({
    .name = "BlockGo",
    .forms = "BlockGo",
    .rules = "Lay nine pieces each on a 13x13 board, to wall off the larger territory.",
    .examples = {"BlockGo"},
    .pattern = "BlockGo",
    .make = make,
});

}  // namespace
}  // namespace polygames::go::block_go
