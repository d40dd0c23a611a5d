#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace regraft {

/// A string interned for the life of the process: an op, an attribute's name, a device.
/// Making one costs a hash lookup, so hot code keeps it in a static. Ids depend on the order of
/// interning, which is why symbols have no `<`: output must not depend on them.
class Symbol {
 public:
  /// The empty string.
  constexpr Symbol() = default;
  explicit Symbol(std::string_view text);

  std::string_view str() const;
  bool empty() const { return id_ == 0; }

  /// Small and dense, so it can index a vector.
  std::uint32_t id() const { return id_; }
  static Symbol from_id(std::uint32_t id) {
    Symbol symbol;
    symbol.id_ = id;
    return symbol;
  }

  friend bool operator==(Symbol, Symbol) = default;

 private:
  std::uint32_t id_ = 0;
};

}  // namespace regraft

template <>
struct std::hash<regraft::Symbol> {
  std::size_t operator()(regraft::Symbol symbol) const noexcept { return symbol.id(); }
};
