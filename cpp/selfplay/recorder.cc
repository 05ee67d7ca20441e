#include "cpp/selfplay/recorder.h"

namespace polygames {

Recorder::Recorder(const Model& model)
    : encoder_(*model.encoder()),
      shape_(RecordShape::of(*model.game(), encoder_)),
      input_{Planes(shape_.planes), {}} {
  record_.weights_version = model.version();
}

void Recorder::add_step(const Playthrough& game, const Position& position,
                        const SearchResult& result) {
  record_.moves = game.actions();
  actions_.clear();
  for (const Candidate& candidate : result.candidates) actions_.push_back(candidate.action);
  input_.encode(encoder_, position, actions_);
  record_.add_step(shape_, input_, result);
}

void Recorder::finish(const Playthrough& game, const Position& last, bool resigned) {
  using enum GameRecord::Ending;
  record_.moves = game.actions();
  record_.ending = resigned ? kResigned : last.state().is_over() ? kByRules : kUnfinished;
  // The search's value, unlike a certain win, does not teach the network to be too sure.
  record_.returns = record_.ending == kByRules ? last.state().returns()
                                               : record_.last_value(shape_.players).returns;
  for (const auto& [step, choice] : reinforced_) record_.reinforce(shape_, step, choice);
  for (Player viewer = 0; viewer < shape_.players; ++viewer) {
    encoder_.encode(last, viewer, input_.planes);
    append_packed(input_.planes, record_.final_planes);
  }
}

}  // namespace polygames
