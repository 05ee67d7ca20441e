// A game whose rules run in Python: see `GameAdapter` in pypolygames/rules/hosted.py.
#pragma once

#include "cpp/bindings/bindings.h"
#include "cpp/bindings/hosted_game.h"
#include "games/core/errors.h"

namespace polygames::bindings {

// Without one, Python would make and free a thread state at every call from an actor's thread.
void keep_thread_state();

// Runs Python from any thread. A user's mistake becomes a C++ one, which can be thrown again.
template <class Call>
auto with_gil(Call call) {
  keep_thread_state();
  const py::gil_scoped_acquire gil;
  try {
    return call();
  } catch (const py::error_already_set& error) {
    if (!error.matches(py::module_::import("pypolygames._core").attr("UserError"))) throw;
    throw UserError(py::str(error.value()));
  }
}

// For what holds Python objects, and may be let go on any thread.
template <class Held>
std::shared_ptr<Held> share(Held* held) {
  return {held, [](Held* doomed) {
            const py::gil_scoped_acquire gil;
            delete doomed;
          }};
}

class PythonHost : public Host {
 public:
  static std::shared_ptr<PythonHost> make(const py::object& adapter);

  // From an Entry, under the GIL.
  virtual std::shared_ptr<HostedPosition> position_from(const py::tuple& entry) const = 0;
};

std::shared_ptr<const Game> make_adapted_game(const py::object& adapter, std::shared_ptr<Host> host,
                                              GameInfo info, Origin origin);

}  // namespace polygames::bindings
