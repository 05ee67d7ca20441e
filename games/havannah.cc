// Havannah. A chain wins if it is a ring round at least one cell, whoever holds that; a bridge
// between two corners; or a fork between three edges, to which the corners do not belong. A full
// board is a draw. Under the pie rule the second player may take over the first stone's colour.

#include <cstdlib>

#include "games/core/grid.h"
#include "games/core/registry.h"

namespace polygames::havannah {
namespace {

constexpr int kMaxSize = 10;

// The hexagon lies in a square grid, where a1 touches b2. Moves are sites: the cells of a grid that
// is wide enough for any board and a margin, so that every cell has six sites around it.
constexpr int kStride = 2 * kMaxSize;
constexpr int kSites = kStride * (kStride + 1) + 1;
constexpr Action kSwap = kSites;
constexpr std::array kSteps{1, kStride + 1, kStride, -1, -kStride - 1, -kStride};  // clockwise

// A set of directions, each moved one place clockwise.
constexpr unsigned turned(unsigned directions) { return (directions << 1 | directions >> 5) & 63; }

// What a cell or a chain touches: a bit for each edge, and one for any corner.
using Borders = uint8_t;
constexpr Borders kEdges = 63;
constexpr Borders kCorner = 64;
constexpr int count_edges(Borders borders) { return std::popcount<unsigned>(borders & kEdges); }

struct Geometry {
  explicit Geometry(int size) : radius(size - 1), grid{2 * size - 1, 2 * size - 1} {
    for (int cell = 0; cell < grid.cells(); ++cell) {
      const int x = grid.column(cell) - radius;
      const int y = grid.row(cell) - radius;
      if (std::abs(x - y) > radius) continue;
      const int site = (grid.row(cell) + 1) * kStride + grid.column(cell) + 1;
      sites.push_back(site);
      cells[site] = cell;
      const std::array reach{x, y, y - x, -x, -y, x - y};  // towards each edge
      for (int edge = 0; edge < 6; ++edge) {
        if (reach[edge] == radius) borders[site] |= 1 << edge;
      }
      if (count_edges(borders[site]) == 2) borders[site] = kCorner;
    }
  }

  // Cells of the grid that are off the board stay where they are.
  Symmetry symmetry(int sixths, bool mirrored) const {
    Symmetry symmetry = grid.symmetry(0);
    for (const int site : sites) {
      int x = grid.column(cells[site]) - radius;
      int y = grid.row(cells[site]) - radius;
      for (int i = 0; i < sixths; ++i) y = std::exchange(x, x - y);
      if (mirrored) std::swap(x, y);
      symmetry.cells[cells[site]] = grid.cell(x + radius, y + radius);
    }
    return symmetry;
  }

  int radius;
  Grid grid;
  std::vector<int> sites;           // those on the board
  std::array<int, kSites> cells{};  // each site's in the grid
  std::array<Borders, kSites> borders{};
};

// The stones of both colours, joined into chains by union-find.
class Chains {
 public:
  Chains() { labels_.fill(kNoLabel); }

  bool is_empty(int site) const { return labels_[site] == kNoLabel; }
  bool holds(int colour, int site) const { return labels_[site] / kLabelsPerColour == colour; }
  Borders borders_of(int stone) const { return links_[root_of(stone)].borders; }

  // The chain that a new stone would make.
  struct Join {
    std::array<uint8_t, 3> roots{};  // of the chains that it touches
    int count = 0;
    Borders borders = 0;
    bool wins = false;
  };

  // The stone's friendly neighbours lie in up to three arcs. If two of them are of one chain
  // already, the stone closes a ring round a cell between them. The only other ring is a solid one.
  Join join_at(int colour, int site, Borders borders) const {
    const unsigned friends = friends_around(colour, site);
    Join join{.borders = borders};
    for (unsigned starts = friends & ~turned(friends); starts != 0; starts &= starts - 1) {
      const uint8_t root = root_of(site + kSteps[std::countr_zero(starts)]);
      const bool ring = join.roots[0] == root || join.roots[1] == root;
      const bool bridge = (join.borders & links_[root].borders & kCorner) != 0;
      join.wins |= ring || bridge;
      join.borders |= links_[root].borders;
      join.roots[join.count++] = root;
    }
    join.wins |= count_edges(join.borders) >= 3 || encloses_friend(colour, site, friends);
    return join;
  }

  void add(int colour, int site, const Join& join) {
    const uint8_t root =
        join.count > 0 ? join.roots[0] : colour * kLabelsPerColour + ++labels_used_[colour];
    for (int i = 1; i < join.count; ++i) links_[join.roots[i]].parent = root;
    links_[root] = {root, join.borders};
    labels_[site] = root;
  }

 private:
  // Only a stone with no friendly neighbour takes a new label, and no more than 95 such stones fit
  // on the largest board. Label 0 is never used.
  static constexpr int kLabelsPerColour = 96;
  static constexpr uint8_t kNoLabel = 255;

  struct Link {
    uint8_t parent;
    Borders borders;  // of the whole chain, at its root
  };

  uint8_t root_of(int stone) const {
    uint8_t label = links_[labels_[stone]].parent;
    while (links_[label].parent != label) label = links_[label].parent;
    return label;
  }

  unsigned friends_around(int colour, int site) const {
    unsigned directions = 0;
    for (int i = 0; i < 6; ++i) directions |= unsigned{holds(colour, site + kSteps[i])} << i;
    return directions;
  }

  // Whether `site` is the last gap round a friendly stone, which is then the middle one of three
  // friends in an arc.
  bool encloses_friend(int colour, int site, unsigned friends) const {
    unsigned ends = friends & turned(friends) & turned(turned(friends));
    for (; ends != 0; ends &= ends - 1) {
      const int middle = site + kSteps[(std::countr_zero(ends) + 5) % 6];
      if (std::popcount(friends_around(colour, middle)) == 5) return true;
    }
    return false;
  }

  std::array<uint8_t, kSites> labels_;
  std::array<Link, 2 * kLabelsPerColour> links_{};
  std::array<uint8_t, 2> labels_used_{};
};

class Havannah final : public CopyableState<Havannah> {
 public:
  Havannah(std::shared_ptr<const Geometry> geometry, bool pie)
      : geometry_(std::move(geometry)),
        empty_cells_(static_cast<int>(geometry_->sites.size())),
        pie_(pie) {}

  Player mover() const override { return won_ || empty_cells_ == 0 ? kNobody : seat_of(turn_); }

  void add_actions(Actions& actions) const override {
    for (const int site : geometry_->sites) {
      if (chains_.is_empty(site)) actions.push_back(site);
    }
    if (can_swap()) actions.push_back(kSwap);
  }

  void play(Action site) override {
    if (site == kSwap) {
      swapped_ = true;
      return;
    }
    const Chains::Join join = join_at(turn_, site);
    chains_.add(turn_, site, join);
    stones_hash_ ^= mix(2 * site + turn_);
    --empty_cells_;
    won_ = join.wins;
    if (!won_) turn_ = 1 - turn_;
  }

  Returns result() const override { return win_for(won_ ? seat_of(turn_) : kNobody); }
  uint64_t hash() const override { return hash_of(stones_hash_, swapped_); }

  std::string action_name(Action action) const override {
    return action == kSwap ? "swap" : geometry_->grid.name(geometry_->cells[action]);
  }

  Board board() const override {
    Board board{.shape = Board::Shape::kHexagon, .won_by = Board::Goal::kChain};
    const Board square = geometry_->grid.board(Grid::FirstRow::kTop);
    for (const int site : geometry_->sites) {
      Board::Cell& cell = board.cells.emplace_back(square.cells[geometry_->cells[site]]);
      cell.x += (geometry_->radius - cell.y) / 2;
      if (!chains_.is_empty(site)) cell.owner = seat_of(chains_.holds(0, site) ? 0 : 1);
    }
    return board;
  }

  Returns playout(Rng& rng, Actions& sites) override {
    while (pie_ && ply() < 2) apply(random_action(*this, rng, sites));
    legal_actions(sites);
    while (mover() != kNobody) {
      Action& site = sites[rng.below(empty_cells_)];
      play(site);
      site = sites[empty_cells_];
    }
    return result();
  }

  static constexpr auto kEncoding =
      "The cells of the board and the empty ones, then five planes for each side: its stones, "
      "those that "
      "reach a corner, an edge and two edges, and its winning moves. The numbers say whether this "
      "stone may be swapped, and whether the viewer may swap. A move is read at its cell, and the "
      "last logit is a swap.";
  enum SidePlane : uint8_t { kStones, kOnCorner, kOnEdge, kOnTwoEdges, kWinningMoves, kSidePlanes };
  static constexpr int kBitPlanes = 2 + 2 * kSidePlanes;
  void encode(Player viewer, Planes& planes) const {
    for (const int site : geometry_->sites) {
      planes.set(0, geometry_->cells[site]);
      if (chains_.is_empty(site)) planes.set(1, geometry_->cells[site]);
    }
    encode_side(seat_of(viewer), 2, planes);
    encode_side(1 - seat_of(viewer), 2 + kSidePlanes, planes);
    planes.set_number(0, pie_ && ply() == 0 ? 1 : 0);
    planes.set_number(1, can_swap() ? 1 : 0);
  }
  int logit(Action action) const {
    return action == kSwap ? geometry_->grid.cells() : geometry_->cells[action];
  }

 private:
  bool can_swap() const { return pie_ && ply() == 1; }
  // Also the colour of a seat.
  Player seat_of(int colour) const { return swapped_ ? 1 - colour : colour; }

  Chains::Join join_at(int colour, int site) const {
    return chains_.join_at(colour, site, geometry_->borders[site]);
  }

  void encode_side(int colour, int first, Planes& planes) const {
    for (const int site : geometry_->sites) {
      const auto set = [&](SidePlane plane) { planes.set(first + plane, geometry_->cells[site]); };
      if (chains_.holds(colour, site)) {
        const Borders borders = chains_.borders_of(site);
        set(kStones);
        if ((borders & kCorner) != 0) set(kOnCorner);
        if (count_edges(borders) >= 1) set(kOnEdge);
        if (count_edges(borders) >= 2) set(kOnTwoEdges);
      } else if (!won_ && chains_.is_empty(site) && join_at(colour, site).wins) {
        set(kWinningMoves);
      }
    }
  }

  std::shared_ptr<const Geometry> geometry_;
  Chains chains_;
  uint64_t stones_hash_ = 0;
  int empty_cells_;
  int turn_ = 0;  // the colour to move, or the one that won
  bool pie_;
  bool swapped_ = false;
  bool won_ = false;
};

Game make(GameRequest& request) {
  const int size = request.number(1, "size", {3, kMaxSize, 8});
  const bool pie = request.has(2);
  const auto geometry = std::make_shared<const Geometry>(size);
  const int cells = static_cast<int>(geometry->sites.size());
  std::vector<Symmetry> symmetries;
  for (int i = 1; i < 12; ++i) symmetries.push_back(geometry->symmetry(i % 6, i >= 6));
  return {{.name = "Havannah" + std::to_string(size) + (pie ? "pie" : ""),
           .max_actions = cells,
           .max_plies = cells + (pie ? 1 : 0),
           .easier = of_size("Havannah", (easier_side(2 * size - 1) + 1) / 2, pie ? "pie" : "")},
          Havannah(geometry, pie),
          {.planes = {geometry->grid.width, geometry->grid.height, Havannah::kBitPlanes, 2},
           .extra_logits = 1,
           .symmetries = symmetries}};
}

const Registration kRegistration({
    .name = "Havannah",
    .forms = "HavannahN, HavannahNpie, HavannahNpieExt (N from 3 to 10; 8 if left out)",
    .rules =
        "Make a ring, or join two corners or three edges. With pie, the second player may swap.",
    .examples = {"Havannah8", "Havannah4", "Havannah5pie"},
    .pattern = R"(Havannah(\d+)?(pie(?:Ext)?)?)",
    .make = make,
});

}  // namespace
}  // namespace polygames::havannah
