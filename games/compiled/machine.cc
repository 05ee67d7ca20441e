#include "games/compiled/machine.h"

#include <algorithm>
#include <new>

#include "games/compiled/operations.h"

namespace polygames::compiled {

Arena::~Arena() {
  clear();
  ::operator delete(last_);
}

void Arena::clear() {
  constexpr size_t kMostKept = size_t{4} << 20;
  while (last_ != nullptr && (last_->before != nullptr || last_->bytes > kMostKept)) {
    Block*& doomed = last_->before != nullptr ? last_->before : last_;
    Block* before = doomed->before;
    ::operator delete(doomed);
    doomed = before;
  }
  bytes_ = last_ != nullptr ? last_->bytes : 0;
  next_ = last_ != nullptr ? reinterpret_cast<char*>(last_ + 1) : nullptr;
  end_ = next_ + bytes_;
}

void Arena::grow(size_t bytes) {
  constexpr size_t kLeast = 512, kMostStep = size_t{16} << 20;
  bytes = std::max(bytes + 8, std::clamp(bytes_, kLeast, kMostStep));
  last_ = new (::operator new(sizeof(Block) + bytes)) Block{last_, bytes};
  next_ = reinterpret_cast<char*>(last_ + 1);
  end_ = next_ + bytes;
  bytes_ += bytes;
  grown();
}

void Machine::grown() {
  constexpr size_t kMostBytes = size_t{256} << 20;
  if (bytes() > kMostBytes) fail("a call takes over 256 MB");
}

Value Machine::raise(Type type) {
  if (failed()) return kNone;
  fail("an exception is raised");
  raised = type;
  return kNone;
}

Value Machine::fail(const char* why) {
  if (failed()) return kNone;
  reason = why;
  fault_site = site;
  raised = kNoType;
  fuel_at_fault_ = fuel;
  fuel = -1;
  return kNone;
}

void Machine::refuse(int32_t own_site) {
  if (!failed()) refused_site = own_site;
  fail("a function is not compiled");
}

bool Machine::recover(Value classes) {
  if (raised == kNoType) return false;
  fuel = fuel_at_fault_;
  if (!is_subclass(*this, raised, classes)) {
    fuel = -1;
    return false;
  }
  raised = kNoType;
  reason = nullptr;
  return true;
}

}  // namespace polygames::compiled
