#include "cpp/bindings/bindings.h"
#include "games/core/errors.h"

PYBIND11_MODULE(_core, module) {
  using namespace polygames::bindings;
  module.doc() = "The C++ side of pypolygames. Internal: see _core.pyi.";
  py::register_exception<polygames::UserError>(module, "UserError", PyExc_ValueError);
  bind_encoders(module);
  bind_games(module);
  bind_python_game(module);
  bind_compiled_game(module);
  bind_copier(module);
  bind_models(module);
  bind_training(module);
  bind_play(module);
  bind_assembler(module);
}
