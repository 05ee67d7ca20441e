#pragma once

#include <string_view>
#include <vector>

namespace polygames::go {

// For each point, the share of playouts after which it is in the area of its stone's colour; 0 if
// it is empty. They start from a set-up position, with each side to move in turn.
std::vector<double> survival(int size, std::string_view position, int playouts);

}  // namespace polygames::go
