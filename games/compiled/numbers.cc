#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "games/compiled/internal.h"

namespace polygames::compiled {
namespace {

using WideBits = unsigned __int128;
constexpr WideInt kExactInFloat = WideInt{1} << 53;
constexpr int kWideBits = 127;

Value overflow(Machine& m) { return m.fail("a whole number takes over 127 bits"); }

Value power(Machine& m, WideInt base, WideInt exponent) {
  WideInt result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1 && __builtin_mul_overflow(result, base, &result)) return overflow(m);
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return overflow(m);
  }
  return make_int(m, result);
}

Value shift(Machine& m, Name op, WideInt x, WideInt places) {
  if (places < 0) return m.raise(kValueError);
  const int within = static_cast<int>(places < kWideBits ? places : kWideBits);
  if (op == kRShift) return make_int(m, x >> within);
  const auto shifted = static_cast<WideInt>(static_cast<WideBits>(x) << within);
  const bool is_whole = x == 0 || (places < kWideBits && shifted >> within == x);
  return is_whole ? make_int(m, shifted) : overflow(m);
}

Value divide(Machine& m, Name op, WideInt x, WideInt y) {
  if (y == 0) return m.raise(kZeroDivisionError);
  const bool rounds_down = x % y != 0 && (x < 0) != (y < 0);
  return make_int(m, op == kMod ? x % y + (rounds_down ? y : 0) : x / y - (rounds_down ? 1 : 0));
}

Value of_floats(Machine& m, Name op, double x, double y) {
  if (op == kAdd) return make_float(m, x + y);
  if (op == kSub) return make_float(m, x - y);
  if (op == kMul) return make_float(m, x * y);
  if (op == kPow) {
    if (x == 0 && y < 0) return m.raise(kZeroDivisionError);
    const double result = std::pow(x, y);
    return std::isfinite(result) ? make_float(m, result) : m.fail("a power is out of range");
  }
  if (op > kPow) return m.fail("a float has no bits to shift or combine");
  if (y == 0) return m.raise(kZeroDivisionError);
  if (op == kTrueDiv) return make_float(m, x / y);
  const double rest = std::fmod(x, y);
  const bool rounds_down = rest != 0 && (rest < 0) != (y < 0);
  if (op == kMod) {
    return make_float(m, rounds_down ? rest + y : rest == 0 ? std::copysign(0, y) : rest);
  }
  const double whole = std::round((x - rest) / y) - (rounds_down ? 1 : 0);
  return make_float(m, whole == 0 ? std::copysign(0, x / y) : whole);
}

Value of_ints(Machine& m, Name op, WideInt x, WideInt y) {
  WideInt z = 0;
  switch (op) {
    case kAdd:
      return __builtin_add_overflow(x, y, &z) ? overflow(m) : make_int(m, z);
    case kSub:
      return __builtin_sub_overflow(x, y, &z) ? overflow(m) : make_int(m, z);
    case kMul:
      return __builtin_mul_overflow(x, y, &z) ? overflow(m) : make_int(m, z);
    case kFloorDiv:
    case kMod:
      return divide(m, op, x, y);
    case kLShift:
    case kRShift:
      return shift(m, op, x, y);
    case kAnd:
      return make_int(m, x & y);
    case kOr:
      return make_int(m, x | y);
    case kXor:
      return make_int(m, x ^ y);
    default:
      if (op == kPow && y >= 0) return power(m, x, y);
      if (std::max({x, -x, y, -y}) > kExactInFloat) return m.fail("a quotient would be rounded");
      return of_floats(m, op, static_cast<double>(x), static_cast<double>(y));
  }
}

Value of_numbers(Machine& m, Name op, Value a, Value b) {
  if (const auto x = int_in(a), y = int_in(b); x && y) {
    const Value result = of_ints(m, op, *x, *y);
    const bool is_bool = op >= kAnd && a.type() == kBool && b.type() == kBool;
    return is_bool ? boolean(result.number() != 0) : result;
  }
  const auto x = float_in(a), y = float_in(b);
  return x && y ? of_floats(m, op, *x, *y) : kNothing;
}

double number_for(Machine& m, Value value) {
  if (const auto number = float_in(value)) return *number;
  m.fail("a number was expected");
  return 1;
}

}  // namespace

Value make_int(Machine& m, WideInt number) {
  if (const auto own = static_cast<int64_t>(number); own == number && fits_in(own, 48)) {
    return small(own);
  }
  const auto bits = static_cast<WideBits>(number);
  if (bits == WideBits{1} << kWideBits) return overflow(m);  // so that every one can be negated
  auto* wide = m.make<Wide>(Kind::kWide, kInt);
  wide->low = static_cast<uint64_t>(bits);
  wide->high = static_cast<uint64_t>(bits >> 64);
  return Value::to(wide);
}

Value make_float(Machine& m, double number) {
  if (std::isnan(number)) return m.fail("a float is not a number");
  auto* made = m.make<Float>(Kind::kFloat, kFloat);
  made->number = number;
  return Value::to(made);
}

std::optional<WideInt> int_in(Value value) {
  if (value.is_int()) return value.number();
  const auto* wide = value.as<Wide>();
  if (wide == nullptr) return std::nullopt;
  return static_cast<WideInt>(WideBits{wide->high} << 64 | wide->low);
}

std::optional<double> float_in(Value value) {
  if (value.is_int()) return static_cast<double>(value.number());
  if (const auto* own = value.as<Float>()) return own->number;
  const auto whole = int_in(value);
  return whole ? std::optional(static_cast<double>(*whole)) : std::nullopt;
}

Value arithmetic(Machine& m, Name op, Value a, Value b, bool in_place) {
  Value result = of_numbers(m, op, a, b);
  if (!result.exists() && in_place) result = special(m, op + 2, a, b);
  if (!result.exists()) result = special(m, op, a, b);
  if (!result.exists()) result = special(m, op + 1, b, a);
  return result.exists() ? result : m.fail("an operator does not take those types");
}

Value unary_arithmetic(Machine& m, Name op, Value value) {
  if (const auto x = int_in(value)) return make_int(m, op == kNeg ? -*x : op == kPos ? *x : ~*x);
  if (const auto* own = value.as<Float>(); own != nullptr && op != kInvert) {
    return op == kNeg ? make_float(m, -own->number) : value;
  }
  const Value result = special(m, op, value);
  return result.exists() ? result : m.fail("an operator does not take that type");
}

Value native::to_int(Machine& m, Value number) {
  if (const auto whole = int_in(number)) return make_int(m, *whole);
  const double own = number_for(m, number);
  return std::abs(own) < 0x1p126 ? make_int(m, static_cast<WideInt>(own)) : overflow(m);
}

Value native::to_float(Machine& m, Value number) { return make_float(m, number_for(m, number)); }

Value native::floor(Machine& m, Value number) {
  return to_int(m, int_in(number) ? number : make_float(m, std::floor(number_for(m, number))));
}

Value native::square_root(Machine& m, Value number) {
  const double own = number_for(m, number);
  return own < 0 ? m.raise(kValueError) : make_float(m, std::sqrt(own));
}

Value native::logarithm(Machine& m, Value number) {
  const double own = number_for(m, number);
  return own <= 0 ? m.raise(kValueError) : make_float(m, std::log(own));
}

Value native::count_bits(Machine& m, Value number) {
  const auto whole = int_in(number);
  if (!whole) return m.fail("a whole number was expected");
  const auto bits = static_cast<WideBits>(std::max(*whole, -*whole));
  return small(std::popcount(static_cast<uint64_t>(bits)) +
               std::popcount(static_cast<uint64_t>(bits >> 64)));
}

Value native::float_text(Machine& m, Value number, int64_t precision, const Text& letter) {
  const std::u32string_view kind = letters_of(letter);
  const char* format = kind == U"f" ? "%.*f" : kind == U"e" ? "%.*e" : "%.*g";
  char text[512];
  const int size = std::snprintf(text, sizeof text, format,
                                 static_cast<int>(std::clamp<int64_t>(precision, 0, 100)),
                                 number_for(m, number));
  return make_text(m, std::u32string(text, text + size));
}

Value native::parse_float(Machine& m, const Text& text) {
  const std::string own = utf8_of(text);
  char* end = nullptr;
  const double number = std::strtod(own.c_str(), &end);
  const bool is_plain = !own.empty() && *end == '\0' && own.find_first_of("xX(") == own.npos;
  return is_plain ? make_float(m, number) : m.fail("a text is not a plain number");
}

}  // namespace polygames::compiled
