// Little-endian byte formats, read with every length checked.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace polygames {

static_assert(std::endian::native == std::endian::little);

class ByteWriter {
 public:
  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  void put(const Value& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  // A count, then the items.
  template <class Sequence>
  void put_all(const Sequence& items) {
    put(static_cast<uint32_t>(items.size()));
    if (items.empty()) return;
    bytes_.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof items[0]);
  }

  // What the bytes are, and which version of that format.
  void put_header(std::string_view magic, uint32_t version) {
    bytes_ += magic;
    put(version);
  }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Throws std::invalid_argument, with `what` it was reading, if the bytes are not as expected.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, const char* what) : bytes_(bytes), what_(what) {}

  bool at_end() const { return bytes_.empty(); }
  size_t bytes_left() const { return bytes_.size(); }

  template <class Value>
  Value get() {
    Value value{};
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  template <class Sequence>
  void get_all(Sequence& items) {
    const size_t count = get<uint32_t>();
    const std::string_view bytes = take(count * sizeof items[0]);
    items.resize(count);
    if (count > 0) std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(items.data()));
  }

  uint32_t get_header(std::string_view magic, uint32_t newest_version) {
    require(take(magic.size()) == magic, "these bytes are something else");
    const auto version = get<uint32_t>();
    require(version >= 1, "it has no version");
    require(version <= newest_version, "it was written by a newer release");
    return version;
  }

  void require(bool holds, const char* problem) const {
    if (!holds) throw std::invalid_argument(std::string("cannot read ") + what_ + ": " + problem);
  }

 private:
  std::string_view take(size_t size) {
    require(size <= bytes_.size(), "it is cut short");
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return taken;
  }

  std::string_view bytes_;
  const char* what_;
};

}  // namespace polygames
