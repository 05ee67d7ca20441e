// What a network sees of a shogi position, turned so that the viewer plays up the board.
//
// A move is read at its target, in a plane for the step that brings it there: only one piece can
// come from each direction. Then come the planes for declining a promotion, then those for drops.

#include "games/shogi/encoding.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace polygames::shogi {
namespace {

constexpr int kAttackPlanes = 2;  // attacked, and attacked twice

// A move that may promote ends on the far row or steps back from it, never both, so the three
// backward steps share the planes of the three forward ones.
constexpr int kDeclinePlanes = 5;

int first_drop_plane(const PieceSet& set) {
  return set.promotes() ? kLineSteps + kDeclinePlanes : static_cast<int>(kSteps.size());
}

int drop_planes(const PieceSet& set) { return set.promotes() ? set.kinds : 2 * set.kinds; }

int mirrored_step(int step) {
  const Step image{-kSteps[step].right, kSteps[step].ahead};
  return static_cast<int>(std::ranges::find(kSteps, image) - kSteps.begin());
}

int mirrored_plane(const PieceSet& set, int plane) {
  if (plane >= first_drop_plane(set)) return plane;
  const int first = set.promotes() && plane >= kLineSteps ? kLineSteps : 0;
  return first + mirrored_step(plane - first);
}

}  // namespace

EncoderInfo encoder_info(const PieceSet& set, std::string mirrored_start) {
  const int policy_planes = first_drop_plane(set) + drop_planes(set);
  Symmetry mirror = kGrid.symmetry(Grid::kColumns);
  mirror.start = std::move(mirrored_start);
  for (int plane = 0; plane < policy_planes; ++plane) {
    const int first = mirrored_plane(set, plane) * kCells;
    for (const int image : mirror.cells) mirror.logits.push_back(first + image);
  }
  return {.planes = {kGrid.width, kGrid.height, 2 * (set.face_count + kAttackPlanes) + 1,
                     2 * set.kinds + (set.promotes() ? 4 : 3)},
          .policy_planes = policy_planes,
          .symmetries = {mirror},
          .about =
              "The viewer plays up the board. For each side, a plane for each face of a piece, "
              "then the cells that it attacks once and twice. Then the empty cells and, with a "
              "die, the targets that it allows. The numbers are each side's hand, whether the "
              "viewer is to move, check, repetitions and, with promotion, the seat. A move is read "
              "at its target, in a plane for the step that brings it there; then come the planes "
              "for declining a promotion, and those for drops."};
}

void encode(const Diagram& diagram, int repeats, Player viewer, Planes& planes) {
  const PieceSet& set = diagram.set();
  int plane = 0;
  int number = 0;
  const auto add_cells = [&](Cells cells) { planes.set(plane++, seen_by(viewer, cells)); };
  const auto add_number = [&](float value) { planes.set_number(number++, value); };

  for (const Player player : {viewer, 1 - viewer}) {
    Cells attacked;
    Cells attacked_twice;
    diagram.pieces(player).for_each([&](int cell) {
      planes.set(plane + diagram.face_at(cell), seen_by(viewer, cell));
      const Cells attacks = diagram.attacks(player, cell);
      attacked_twice |= attacked & attacks;
      attacked |= attacks;
    });
    plane += set.face_count;
    add_cells(attacked);
    add_cells(attacked_twice);
    for (int kind = 0; kind < set.kinds; ++kind) add_number(diagram.in_hand(player, kind) / 2.0f);
  }
  add_cells(diagram.empty());
  add_number(diagram.turn() == viewer ? 1 : 0);
  add_number(diagram.in_check() ? 1 : 0);
  add_number(repeats / 2.0f);
  // The seat matters only in Minishogi, whose first player loses by repetition.
  if (set.promotes()) add_number(viewer == 0 ? 1 : 0);
}

int logit(const Diagram& diagram, Move move) {
  const PieceSet& set = diagram.set();
  const int to = seen_by(diagram.turn(), move.to);
  if (move.from == kHand) {
    const int slot = move.face < set.king() ? move.face : move.face - 1;
    return (first_drop_plane(set) + slot) * kCells + to;
  }
  const int step = kPaths[seen_by(diagram.turn(), move.from)][to].step;
  const bool declines =
      move.face == diagram.face_at(move.from) && diagram.may_promote(move.from, move.to);
  return (declines ? kLineSteps + step % kDeclinePlanes : step) * kCells + to;
}

}  // namespace polygames::shogi
