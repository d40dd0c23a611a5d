#pragma once

#include <string>
#include <vector>

#include "formats/hlo/syntax/scanner.h"
#include "formats/name_index.h"
#include "regraft/type.h"

namespace regraft::hlo {

/// A mutable buffer is written `b(f32[2])`.
inline constexpr std::string_view kBuffer = "b";

/// Whether a shape is next, and not a name.
bool at_shape(Scanner scanner);
/// A layout that is spelt out but is the default one gives the same type as none.
Type read_shape(Scanner& scanner);

/// As `read_shape`, but by one lookup for an array shape that it has met. A module has few.
class ShapeCache {
 public:
  Type read(Scanner& scanner);

 private:
  NameIndex spellings_;
  std::vector<Type> types_;
};

/// Whether XLA takes one for the other: layouts do not count, nor whether a size is a bound.
bool are_compatible(Type a, Type b);

enum class Layouts : bool { Omit, Print };
/// Throws `Error` for a type that HLO cannot spell.
void print_shape(std::string& out, Type type, Layouts layouts = Layouts::Print);
std::string shape_text(Type type, Layouts layouts = Layouts::Print);

}  // namespace regraft::hlo
