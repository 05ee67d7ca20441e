// A game whose rules have been compiled from Python: see pypolygames/rules/compiler/.
#pragma once

#include <atomic>

#include "cpp/bindings/hosted_game.h"
#include "games/compiled/program.h"

namespace polygames::bindings {

using Trail = std::vector<uint16_t>;  // each option that was taken, by its place

struct CompiledPosition final : HostedPosition, std::enable_shared_from_this<CompiledPosition> {
  Trail trail;
  // In the middle of a move: the position in which it was made; none for the first deal.
  std::shared_ptr<const CompiledPosition> base;
  std::vector<compiled::Value> options;
  compiled::Arena memory;                        // of those
  mutable std::shared_ptr<HostedPosition> twin;  // in the interpreter; under the GIL
};

// What a call has ended in, when only the interpreter can tell what should happen.
struct Fault {
  std::string reason;
  int site, refused_site;  // as Machine has them
};

// By itself it needs no Python, as it names moves and draws with compiled code too.
class CompiledHost : public Host {
 public:
  CompiledHost(const compiled::Code* code, std::span<const uint64_t> constants);
  ~CompiledHost() override;

  const compiled::Program& program() const { return program_; }
  // As the constants describe it.
  static std::shared_ptr<Game> make_game(const std::shared_ptr<CompiledHost>& host);
  // Whether it costs less to try all of a position's moves than to evaluate it.
  bool has_cheap_moves(int cells);

  // After the option with this place, or with no position at the start. Null after a fault.
  std::shared_ptr<CompiledPosition> try_step(const CompiledPosition* from, int place, Fault& fault);
  bool try_planes(const HostedPosition& of, Player viewer, std::span<float> values, Fault& fault);

  bool is_quick() const override { return true; }
  std::shared_ptr<HostedPosition> start() override;
  std::shared_ptr<HostedPosition> step(const HostedPosition& position, Action action) override;
  std::shared_ptr<HostedPosition> finish_move(const HostedPosition& position,
                                              const ChooseOutcome& choose, Actions& taken) override;
  Keys things() override;
  bool may_end_with(const HostedPosition& position, Action action) override;
  void planes(const HostedPosition& position, Player viewer, std::span<float> values) override;
  std::string name(const HostedPosition& position, size_t index) override;
  Board board(const HostedPosition& position, Player viewer) override;
  std::vector<double> playout(const HostedPosition& position, uint64_t seed, int plies) override;

 protected:
  // The logits of each of the moves, one after another; none if one is no proper move.
  virtual std::vector<Logit> logits_of(compiled::Runner& m, Player mover,
                                       std::span<const compiled::Value> moves);
  // In place of a step that has ended in a fault.
  virtual std::shared_ptr<HostedPosition> rescue(const CompiledPosition* from, int place,
                                                 const Fault& fault);

 private:
  // The logits of one move of one player's. Any thread may add one, and none is ever removed.
  struct KnownMove {
    uint64_t key;
    std::vector<Logit> logits;
  };
  // Who moves, with their options; and the odds of those, or the returns.
  struct Outlook {
    Player mover = kNobody;
    const compiled::Sequence* options = nullptr;
    const compiled::Sequence* numbers = nullptr;
  };

  compiled::Rules& begin(compiled::Runner& m, std::span<const int32_t> store) const;
  compiled::Rules& make_move(compiled::Runner& m, const CompiledPosition* from, int place,
                             const Trail& trail, compiled::Runner::Script script) const;
  // Fills in a new position, from rules whose call has ended or awaits an outcome.
  void describe(compiled::Runner& m, const compiled::Rules& rules, CompiledPosition& made);
  Outlook look_at(compiled::Runner& m, const compiled::Rules& rules) const;
  void find_logits(compiled::Runner& m, CompiledPosition& position);
  std::atomic<KnownMove*>& slot_of(uint64_t key);

  compiled::Program program_;
  compiled::Value setup_, play_, result_, chances_, legal_moves_;
  compiled::Type type_;
  int players_, terms_;
  bool has_keys_;
  std::vector<int32_t> first_store_;
  std::vector<std::atomic<KnownMove*>> known_moves_;
  std::atomic<size_t> known_count_ = 0;
};

}  // namespace polygames::bindings
