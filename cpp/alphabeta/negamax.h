#pragma once

#include <functional>
#include <memory>

#include "cpp/alphabeta/move_order.h"
#include "cpp/alphabeta/transpositions.h"

namespace polygames::alphabeta {

// A position within a search, as that has left it.
struct InnerNode {
  const Position& position;
  const Actions& actions;
  int best;  // its place, or -1 if no move stood out
  int score;
  Bound bound;
  int depth;
};

// Principal variation search, below the root, on one thread. It knows no game: the policy orders
// the moves, and says which are worth less depth, and which may change a leaf's value.
class Negamax {
 public:
  // Unless it `prunes`, it finds the minimax value at just the depth given. The model and the
  // table must outlive it.
  Negamax(const TableModel& model, TranspositionTable& table, bool prunes);

  // Moves the root to a game's first position, and then on.
  void reset(const State& start);
  void apply(Action action);
  const Position& root() const { return frames_.front()->position; }

  // Begins a search, with the latest weights, and gives the root's own score. `is_over` is asked
  // now and then, until it says so.
  int begin(std::function<bool()> is_over);
  // With their logits for merits.
  MoveList& root_moves() { return frames_.front()->moves; }
  // The score of the root's move that is tried after so many others, within a window. It means
  // nothing if the search has stopped.
  int try_root_move(Move move, int tried, int depth, int alpha, int beta);
  // The best play after that move, if its score was within the window.
  const Actions& line() const { return frames_[1]->line; }

  bool has_stopped() const { return stopped_; }
  uint64_t nodes() const { return nodes_; }

  std::function<void(const InnerNode&)> on_node;

 private:
  struct Frame {
    explicit Frame(const State& start) : position(start, 0) {}

    Position position;
    Player mover = 0;
    uint64_t repeated = 0;  // a hash of the positions that have come up twice on the way here
    Arrivals arrivals{};
    int guess = 0;    // the network's score, corrected
    int choices = 0;  // the legal moves
    MoveList moves;
    Actions line;
  };
  struct Window {
    int alpha, beta;
    bool is_open() const { return beta - alpha > 1; }
  };
  struct Best {
    int score = -kBeyond;
    int place = -1;
  };

  void make_move(int ply, Move move);
  int score_for(Player player, int ply, int depth, Window window);
  int score_chance(Player player, int ply, int depth);
  int try_move(int ply, Move move, int depth, int reduction, bool is_first, Window window);
  int search(int ply, int depth, Window window);
  Best search_moves(int ply, int depth, Window window, int first, bool is_forced);
  void reward(int ply, int depth, int tried);
  int quiesce(int ply, int depth, Window window);
  int evaluate(Frame& frame);
  bool generate_moves(int ply);
  uint64_t key_of(const Frame& frame) const;

  const Encoder& encoder_;
  const GameInfo& game_;
  TableRunner runner_;
  TranspositionTable& table_;
  bool prunes_;
  std::vector<std::unique_ptr<Frame>> frames_;
  History history_;
  Corrections corrections_;

  std::function<bool()> is_over_;
  bool stopped_ = false;
  uint64_t nodes_ = 0;
  int root_depth_ = 0;
  // Rises with each score that a repetition has decided. Such a score holds for one path alone.
  uint64_t repetitions_ = 0;
};

}  // namespace polygames::alphabeta
