#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace polygames {

// What a position looks like: enough for one renderer to draw any game.
//
// Coordinates are in cells, x to the right and y downwards. On a hexagonal board y counts rows,
// and each row is offset from the next by half a cell.
struct Board {
  enum class Shape : uint8_t {
    kSquare,   // pieces stand in squares
    kHexagon,  // pieces stand in hexagons
    kPoint,    // pieces stand on points, joined by `lines`
  };

  // What the last move completes to win the game, so that pages can mark it.
  enum class Goal : uint8_t {
    kOther,
    kLine,   // a straight line of stones on squares
    kChain,  // a connected group on hexagons
  };

  struct Cell {
    std::string name;  // as in move names
    float x = 0;
    float y = 0;
    int owner = -1;        // the player whose piece stands here, or -1
    std::string piece{};   // a short label; empty for a plain stone
    std::string symbol{};  // one character that pictures may show in place of stone and label
    bool covered = false;  // not yet opened: its `piece` is only what can be deduced, and so a hint
    float size = 1;        // less for one that lies between others, as a wall's place does
  };

  struct Line {
    float x1, y1, x2, y2;
    int owner = -1;  // the player whose goal it marks, or whose wall or link it is; or -1
  };

  Shape shape = Shape::kSquare;
  std::vector<Cell> cells{};
  std::vector<Line> lines{};
  std::vector<std::string> notes{};  // what the cells do not show: hands, dice, the score
  bool white_first = false;          // the colour of player 0, which is otherwise black
  bool checkered = false;
  std::vector<Line> segments{};  // in play, as pieces are: walls and links between cells
  std::string svg{};             // a whole picture, which pages show in place of tiles and pieces
  Goal won_by = Goal::kOther;
  std::string score{};  // in a sentence, where the result does not tell it; pages show it large
  std::vector<double> points{};  // each player's, if the rules keep a score
  std::string ending{};          // read once the game is over: why, as in "by checkmate"

  const char* shape_name() const {
    return shape == Shape::kSquare ? "square" : shape == Shape::kHexagon ? "hexagon" : "point";
  }
};

}  // namespace polygames
