// Surakarta. A piece steps to any empty neighbour, or captures by sliding along a circuit, round at
// least one loop and over empty points only; the point it started from counts as empty. A player
// with no piece or no move loses.

#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "games/core/errors.h"
#include "games/core/grid.h"
#include "games/core/registry.h"
#include "games/core/text.h"

namespace polygames::surakarta {
namespace {

using Points = Bitboard<1>;

constexpr Grid kGrid{6, 6};
constexpr int kPoints = kGrid.cells();
constexpr int kPieces = 12;
constexpr int kQuietLimit = 50;  // plies with no capture that draw the game
constexpr Points kAll = Points::where(kPoints, [](int) { return true; });

// The ways in which a piece may travel, as bits, in the order of a circuit's four straights.
enum Heading : uint8_t { kEast = 1, kNorth = 2, kWest = 4, kSouth = 8 };

// Four straights of six points, with a loop after each. It crosses itself four times.
struct Circuit {
  static constexpr int kStraight = 6;
  static constexpr int kLength = 4 * kStraight;

  constexpr explicit Circuit(int inset) {
    for (int i = 0; i < kStraight; ++i) {
      points[i] = kGrid.cell(i, inset);
      points[kStraight + i] = kGrid.cell(5 - inset, i);
      points[2 * kStraight + i] = kGrid.cell(5 - i, 5 - inset);
      points[3 * kStraight + i] = kGrid.cell(inset, 5 - i);
    }
    for (const int point : points) all.set(point);
  }

  std::array<int, kLength> points{};
  Points all;
};
constexpr std::array kCircuits{Circuit(1), Circuit(2)};

// A move's logit is read at its target, in the plane of the way that the piece arrives: a cell of
// kCompass. A capture may have several routes, and a choice among them would break the board's
// symmetry, so their headings are added up. Two more planes take the opposite pairs, which cancel.
// Only one piece can arrive by each heading, so no two captures of a point share a plane.
constexpr Grid kCompass{3, 3};
constexpr int kEastAndWest = 9;
constexpr int kNorthAndSouth = 10;
constexpr int kPolicyPlanes = 11;

constexpr int step_plane(int dx, int dy) { return kCompass.cell(dx + 1, dy + 1); }

constexpr int capture_plane(int headings) {
  if (headings == (kEast | kWest)) return kEastAndWest;
  if (headings == (kNorth | kSouth)) return kNorthAndSouth;
  const auto has = [&](Heading heading) { return (headings & heading) != 0 ? 1 : 0; };
  return step_plane(has(kEast) - has(kWest), has(kNorth) - has(kSouth));
}

constexpr Action make_move(int origin, int target, int plane) {
  return (plane * kPoints + target) * kPoints + origin;
}
constexpr int origin_of(Action move) { return move % kPoints; }
constexpr int target_of(Action move) { return move / kPoints % kPoints; }

constexpr std::array<Points, kPoints> kNeighbours = [] {
  std::array<Points, kPoints> all;
  for (int point = 0; point < kPoints; ++point) {
    all[point] = Points::where(kPoints, [&](int other) {
      const int dx = kGrid.column(other) - kGrid.column(point);
      const int dy = kGrid.row(other) - kGrid.row(point);
      return other != point && dx * dx + dy * dy <= 2;
    });
  }
  return all;
}();

std::vector<Board::Line> drawn_lines() {
  constexpr int kChords = 18;  // to each loop
  constexpr float kQuarterTurn = std::numbers::pi_v<float> / 2;
  std::vector<Board::Line> lines;
  for (const float i : {0.f, 1.f, 2.f, 3.f, 4.f, 5.f}) {
    lines.push_back({0, i, 5, i});
    lines.push_back({i, 0, i, 5});
  }
  for (const float radius : {1.f, 2.f}) {
    for (int chord = 0; chord < kChords; ++chord) {
      const float from = kQuarterTurn * (1 + 3.f * chord / kChords);
      const float to = from + kQuarterTurn * 3 / kChords;
      const auto [x1, y1, x2, y2] = std::array{radius * std::cos(from), radius * std::sin(from),
                                               radius * std::cos(to), radius * std::sin(to)};
      lines.insert(lines.end(), {{x1, y1, x2, y2},
                                 {5 - x1, y1, 5 - x2, y2},
                                 {x1, 5 - y1, x2, 5 - y2},
                                 {5 - x1, 5 - y1, 5 - x2, 5 - y2}});
    }
  }
  return lines;
}

class Surakarta final : public CopyableState<Surakarta> {
 public:
  Player mover() const override { return lost_ || quiet_ == kQuietLimit ? kNobody : turn_; }

  void add_actions(Actions& actions) const override {
    pieces_[turn_].for_each([&](int origin) {
      (kNeighbours[origin] & empty()).for_each([&](int target) {
        const int dx = kGrid.column(target) - kGrid.column(origin);
        const int dy = kGrid.row(target) - kGrid.row(origin);
        actions.push_back(make_move(origin, target, step_plane(dx, dy)));
      });
    });

    std::array<uint8_t, kPoints> headings{};  // by which the piece in hand reaches each target
    pieces_[turn_].for_each([&](int origin) {
      Points targets;
      for_each_landing(origin, [&](int point, int heading) {
        if (!pieces_[1 - turn_].test(point)) return;
        targets.set(point);
        headings[point] |= heading;
      });
      targets.for_each([&](int target) {
        const int plane = capture_plane(std::exchange(headings[target], 0));
        actions.push_back(make_move(origin, target, plane));
      });
    });
  }

  void play(Action move) override {
    const int target = target_of(move);
    quiet_ = pieces_[1 - turn_].test(target) ? 0 : quiet_ + 1;
    pieces_[1 - turn_].reset(target);
    pieces_[turn_] ^= Points::of(origin_of(move)) | Points::of(target);
    give_turn_to(1 - turn_);
  }

  Returns result() const override { return win_for(lost_ ? 1 - turn_ : kNobody); }
  uint64_t hash() const override { return hash_of(pieces_, turn_, quiet_); }

  std::string action_name(Action move) const override {
    const int target = target_of(move);
    return kGrid.name(origin_of(move)) + (empty().test(target) ? "" : "x") + kGrid.name(target);
  }

  Board board() const override {
    Board board = kGrid.board(Grid::FirstRow::kBottom);
    board.shape = Board::Shape::kPoint;
    board.lines = drawn_lines();
    for (const Player player : {0, 1}) {
      pieces_[player].for_each([&](int point) { board.cells[point].owner = player; });
    }
    board.notes = {"plies with no capture: " + std::to_string(quiet_)};
    return board;
  }

  // The points from a1, b1, ... as X (the first player), O or -, then the side to move and,
  // optionally, the plies since the last capture.
  void load(std::string_view text) override {
    const std::vector<std::string> fields = split(lower(text));
    if (fields.size() < 2 || fields.size() > 3 || fields[0].size() != kPoints ||
        fields[0].find_first_not_of("xo-") != std::string::npos ||
        (fields[1] != "x" && fields[1] != "o")) {
      throw UserError(
          "a Surakarta position is 36 of X, O or -, then X or O for the side to move, then "
          "optionally the plies since the last capture");
    }
    const std::optional<int> quiet = fields.size() == 3 ? parse_int(fields[2]) : 0;
    if (!quiet || *quiet < 0 || *quiet > kQuietLimit) {
      throw UserError("the plies since the last capture must be from 0 to 50");
    }
    quiet_ = *quiet;
    for (const Player player : {0, 1}) {
      pieces_[player] =
          Points::where(kPoints, [&](int point) { return fields[0][point] == "xo"[player]; });
      if (pieces_[player].count() > kPieces) {
        throw UserError("impossible Surakarta position: a side has more than 12 pieces");
      }
    }
    give_turn_to(fields[1] == "x" ? 0 : 1);
    if (!pieces_[1 - turn_].any()) {
      throw UserError("impossible Surakarta position: the side that just moved has no piece");
    }
  }

  // The opening position with each piece moved to its `image`, as text for load.
  static std::string start_text(const std::vector<int>& image) {
    std::string text(kPoints, '-');
    for (int i = 0; i < kPieces; ++i) {
      text[image[i]] = 'X';
      text[image[kPoints - 1 - i]] = 'O';
    }
    return text + " X";
  }

  static constexpr auto kEncoding =
      "Each side's pieces and the points where it could capture, the empty points, and the two "
      "circuits. The rules know no forwards, so neither side's view is turned. The numbers are "
      "the lead in pieces, and how near the limit on quiet moves is. A move is read at its target, "
      "in a plane for the way that it arrives.";
  static constexpr int kBitPlanes = 7;
  static constexpr int kNumberPlanes = 2;
  void encode(Player viewer, Planes& planes) const {
    planes.set(0, pieces_[viewer]);
    planes.set(1, pieces_[1 - viewer]);
    planes.set(2, covered_by(viewer));
    planes.set(3, covered_by(1 - viewer));
    planes.set(4, empty());
    planes.set(5, kCircuits[0].all);
    planes.set(6, kCircuits[1].all);
    const int lead = pieces_[viewer].count() - pieces_[1 - viewer].count();
    planes.set_number(0, static_cast<float>(lead) / (kPieces / 2.f));
    planes.set_number(1, static_cast<float>(quiet_) / kQuietLimit);
  }
  static int logit(Action move) { return move / kPoints; }

 private:
  Points empty() const { return kAll ^ pieces_[0] ^ pieces_[1]; }

  // Calls `visit(point, heading)` for each point that the piece on `origin` reaches after a loop,
  // up to and including the first piece in its way.
  template <class Visit>
  void for_each_landing(int origin, Visit visit) const {
    for (const Circuit& circuit : kCircuits) {
      if (!circuit.all.test(origin)) continue;
      for (int start = 0; start < Circuit::kLength; ++start) {
        if (circuit.points[start] != origin) continue;
        slide(circuit, start, 1, visit);
        slide(circuit, start, -1, visit);
      }
    }
  }

  template <class Visit>
  void slide(const Circuit& circuit, int start, int sense, Visit visit) const {
    bool looped = false;
    for (int distance = 1; distance < Circuit::kLength; ++distance) {
      const int index = (start + Circuit::kLength + sense * distance) % Circuit::kLength;
      const int straight = index / Circuit::kStraight;
      const int point = circuit.points[index];
      looped = looped || straight != start / Circuit::kStraight;
      if (point == circuit.points[start]) continue;
      if (looped) visit(point, 1 << (sense > 0 ? straight : straight ^ 2));
      if (!empty().test(point)) return;
    }
  }

  Points covered_by(Player player) const {
    Points covered;
    pieces_[player].for_each([&](int origin) {
      for_each_landing(origin, [&](int point, int /*heading*/) { covered.set(point); });
    });
    return covered;
  }

  void give_turn_to(Player player) {
    turn_ = player;
    Points around;
    pieces_[player].for_each([&](int point) { around |= kNeighbours[point]; });
    lost_ = !(around & empty()).any() && !(covered_by(player) & pieces_[1 - player]).any();
  }

  std::array<Points, 2> pieces_{
      Points::where(kPoints, [](int point) { return point < kPieces; }),
      Points::where(kPoints, [](int point) { return point >= kPoints - kPieces; })};
  Player turn_ = 0;  // the mover, or the loser
  int quiet_ = 0;
  bool lost_ = false;
};

std::vector<Symmetry> symmetries() {
  std::vector<Symmetry> all;
  for (int flips = 1; flips <= (Grid::kColumns | Grid::kRows | Grid::kTranspose); ++flips) {
    std::vector<int> planes = kCompass.symmetry(flips).cells;
    planes.insert(planes.end(), {kEastAndWest, kNorthAndSouth});
    if ((flips & Grid::kTranspose) != 0) std::swap(planes[kEastAndWest], planes[kNorthAndSouth]);
    Symmetry& symmetry = all.emplace_back(kGrid.symmetry(flips));
    for (const int plane : planes) {
      for (const int point : symmetry.cells) symmetry.logits.push_back(plane * kPoints + point);
    }
    symmetry.start = Surakarta::start_text(symmetry.cells);
  }
  return all;
}

Game make(GameRequest& /*request*/) {
  constexpr int kMovesOfAPiece = 8 + 4;  // steps and captures
  return {{.name = "Surakarta",
           .max_actions = kPieces * kMovesOfAPiece,
           .max_plies = (2 * kPieces - 1) * kQuietLimit},
          Surakarta(),
          {.planes = {kGrid.width, kGrid.height, Surakarta::kBitPlanes, Surakarta::kNumberPlanes},
           .policy_planes = kPolicyPlanes,
           .symmetries = symmetries()}};
}

const Registration kRegistration({
    .name = "Surakarta",
    .forms = "Surakarta",
    .rules = "Step one point, or capture round the corner loops; take every piece to win.",
    .examples = {"Surakarta"},
    .pattern = "Surakarta",
    .make = make,
});

}  // namespace
}  // namespace polygames::surakarta
