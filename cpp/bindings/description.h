// A game, and a picture, from what pypolygames/rules/ says of them. That is read from Python's own
// objects, or in an exported player from those of its compiled rules.
#pragma once

#include <algorithm>

#include "cpp/bindings/hosted_game.h"

namespace polygames::bindings {

// A BoardDescription, of pypolygames/rules/board.py.
using DrawnBoard =
    std::tuple<std::vector<std::string>,
               std::vector<std::tuple<std::string, float, float, int, std::string, float>>,
               std::vector<std::tuple<float, float, float, float, int>>, std::string, std::string,
               bool, std::vector<double>>;

inline Board board_from(const DrawnBoard& drawn) {
  using enum Board::Shape;
  const auto& [notes, cells, segments, shape, svg, white_first, scores] = drawn;
  Board board{.shape = shape == "hexagon" ? kHexagon
                       : shape == "point" ? kPoint
                                          : kSquare,
              .notes = notes,
              .white_first = white_first,
              .svg = svg,
              .points = scores};
  for (const auto& [name, x, y, owner, piece, size] : cells) {
    board.cells.push_back(
        {.name = name, .x = x, .y = y, .owner = owner, .piece = piece, .size = size});
  }
  for (const auto& [x1, y1, x2, y2, owner] : segments) {
    board.segments.push_back({x1, y1, x2, y2, owner});
  }
  return board;
}

// `read(name, into)` sets `into` to that attribute of a GameAdapter, of
// pypolygames/rules/hosted.py.
template <class Read>
std::shared_ptr<Game> make_described_game(Read read, std::shared_ptr<Host> host, GameInfo info) {
  const auto get = [&]<class T>(const char* name, T value) {
    read(name, value);
    return value;
  };
  read("name", info.name);
  read("players", info.players);
  read("zero_sum", info.zero_sum);
  read("max_actions", info.max_actions);
  read("max_plies", info.max_plies);
  read("cyclic", info.cyclic);
  read("teams", info.teams);
  read("seats", info.seats);
  read("hides_information", info.hides_information);

  const auto rules_in = [&](const char* name) {
    using Rules = std::vector<std::vector<std::tuple<int, int, int, int, int, float, float>>>;
    std::vector<std::vector<PlaneRule>> by_viewer;
    for (const auto& viewer : get(name, Rules{})) {
      std::vector<PlaneRule>& own = by_viewer.emplace_back();
      for (const auto& [slot, low, high, plane, cell, base, scale] : viewer) {
        own.push_back({slot, low, high, plane, cell, base, scale});
      }
    }
    return by_viewer;
  };
  PlaneRules plane_rules{rules_in("plane_rules"), get("legal_planes", std::vector<int>{}),
                         rules_in("secret_rules")};

  const auto earlier = get("earlier_layouts", std::vector<HostedLayout>{});
  const HostedLayout newest{get("shape", std::array<int, 3>{}), get("policy_planes", 0),
                            get("extra_logits", 0)};
  EncoderInfo encoder = hosted_encoder(newest, static_cast<int>(earlier.size()) + 1, info.players);
  const bool reads_store = !plane_rules.by_viewer.empty();
  if (reads_store) {
    read("bit_planes", encoder.planes.bit_planes);
    read("number_planes", encoder.planes.number_planes);
  }
  const auto [secret_bits, secret_numbers] = get("secret_planes", std::array<int, 2>{});
  plane_rules.secret_shape = {encoder.planes.width, encoder.planes.height, secret_bits,
                              secret_numbers};
  read("move_terms", encoder.move_terms);
  encoder.checks_own_symmetries = encoder.move_terms > 0 || reads_store;
  using Tables = std::vector<std::tuple<std::vector<int>, std::vector<int>, std::vector<int>>>;
  for (const auto& [cells, logits, planes] : get("symmetries", Tables{})) {
    Symmetry& symmetry = encoder.symmetries.emplace_back(Symmetry{cells, logits});
    if (!std::ranges::is_sorted(planes)) (reads_store ? symmetry.bits : symmetry.fields) = planes;
  }
  std::vector encoders{std::move(encoder)};
  for (int version = 1; const HostedLayout& layout : earlier) {
    encoders.push_back(hosted_encoder(layout, version++, info.players));
  }
  return make_hosted_game(std::move(info), std::move(host), encoders, std::move(plane_rules),
                          get("needs_memory", false));
}

}  // namespace polygames::bindings
