// What one thread needs to run compiled rules: memory, the game's constants, and any fault.
#pragma once

#include "games/compiled/value.h"

namespace polygames::compiled {

// Nothing in it is freed until all is, so no pointer of a call's can dangle.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  virtual ~Arena();

  template <class T>
  T* allocate(size_t count = 1) {
    const size_t bytes = (count * sizeof(T) + 7) & ~size_t{7};
    if (bytes >= static_cast<size_t>(end_ - next_)) grow(bytes);
    void* place = next_;
    next_ += bytes;
    return static_cast<T*>(place);
  }

  template <class T>
  T* zeroed(size_t count = 1) {
    return static_cast<T*>(__builtin_memset(allocate<T>(count), 0, count * sizeof(T)));
  }

  template <class T>
  T* copy(const T* items, size_t count = 1) {
    T* place = allocate<T>(count);
    for (size_t i = 0; i < count; ++i) place[i] = items[i];
    return place;
  }

  void clear();
  size_t bytes() const { return bytes_; }

 protected:
  // Called when it has grown.
  virtual void grown() {}

 private:
  struct Block {
    Block* before;
    size_t bytes;
  };

  void grow(size_t bytes);

  char* next_ = nullptr;
  char* end_ = nullptr;
  Block* last_ = nullptr;
  size_t bytes_ = 0;
};

// What all threads share of one game.
struct Tables {
  const Value* constants;
  const Class* const* classes;
  const Member* members;  // by class, and then by name
  const Dict* names;      // their numbers
  int name_count;
  int store_size;
};

// A fault unwinds nothing, as WebAssembly cannot. It empties the fuel, so that every loop and call
// ends at once; and since every operation checks its operands, what runs until then is harmless.
class Machine : public Arena, public Tables {
 public:
  static constexpr int kMostItems = 1 << 24;

  bool failed() const { return fuel < 0; }
  // For each turn of a loop.
  bool spend() { return --fuel >= 0; }
  // For each call.
  bool enter() {
    const bool is_too_deep = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < stack_end;
    if (is_too_deep) fail("the calls go too deep");
    return spend();
  }

  // An exception that Python raises too, and which the rules may catch.
  [[gnu::cold]] Value raise(Type type);
  // Anything else. Only the interpreter can tell what happens next.
  [[gnu::cold]] Value fail(const char* why);
  // For a function that could not be compiled. Its `site` tells why.
  [[gnu::cold]] void refuse(int32_t own_site);
  // Whether the fault is an exception of that class; if so it is forgotten.
  bool recover(Value classes);

  template <class T>
  T* make(Kind kind, Type type, int32_t size = 0) {
    T* made = zeroed<T>();
    *static_cast<Object*>(made) = {kind, Life::kMutable, type, size};
    return made;
  }

  const Member& member(Type type, Name name) const { return members[type * name_count + name]; }

  // One of the outcomes, by its place among them.
  virtual int64_t choose(const Sequence& outcomes, const Sequence& weights) = 0;
  // What a cached function has given for a key. It has no value if there was none.
  virtual Value recall(uint64_t key) = 0;
  virtual Value remember(uint64_t key, Value result) = 0;

  int64_t fuel = 0;
  uintptr_t stack_end = 0;
  int32_t identities = 0;
  int32_t site = 0;  // the statement of the author's that is under way
  int32_t fault_site = 0, refused_site = 0;
  Type raised = kNoType;
  const char* reason = nullptr;

 private:
  void grown() override;

  int64_t fuel_at_fault_ = 0;
};

}  // namespace polygames::compiled
