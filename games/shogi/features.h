#pragma once

#include "games/core/features.h"
#include "games/shogi/diagram.h"

namespace polygames::shogi {

inline constexpr FeatureInfo kMinishogiFeatures{
    20, 8,
    "More bit planes follow for each side: its hanging pieces, the cells that it controls, those "
    "that are safe to move to, the targets of its checks by a drop and by a move, of its drops "
    "that attack a piece, of its moves that win material and that lose none, and the cells from "
    "which a bishop and a rook would check. More numbers follow: for each side its king's moves, "
    "its attacks around the other king and its best capture; then the balance of material, and "
    "whether the opponent threatens a mate by one check or two."};

void add_minishogi_features(const Diagram& diagram, Player viewer, FeatureWriter& features);

}  // namespace polygames::shogi
