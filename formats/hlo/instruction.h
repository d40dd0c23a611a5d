#pragma once

#include <string_view>
#include <vector>

#include "formats/hlo/scanner.h"
#include "regraft/type.h"

namespace regraft::hlo {

inline constexpr std::string_view kControlPredecessors = "control-predecessors";

class ShapeCache;

struct AttributeText {
  std::string_view key;
  std::string_view value;
};

struct OperandText {
  std::string_view name;
  /// Unknown unless the operand is written with its shape.
  Type type;
};

/// An instruction cut into its parts, none of which is looked up or decoded.
struct InstructionText {
  /// Reads the next instruction in place of this one, whose storage it reuses.
  void read(Scanner& scanner, ShapeCache* shapes = nullptr);

  /// From `ROOT` or the name to the end of the last attribute.
  std::string_view text;
  bool is_root = false;
  std::string_view name;
  Type type;
  std::string_view shape;
  std::string_view opcode;
  std::vector<OperandText> operands;
  /// What a parameter or a constant has between its parentheses.
  std::string_view payload;
  std::vector<AttributeText> attributes;
};

/// Appends the `, key=value` pairs of a module's header or of a computation.
void read_settings(Scanner& scanner, std::vector<AttributeText>& attributes);

/// Reads the value of an instruction's attribute, which may hold spaces and even a comma.
std::string_view read_value(Scanner& scanner, std::string_view key);

/// Reads `name` or `{name, ...}`.
std::vector<std::string_view> read_names(Scanner scanner);

}  // namespace regraft::hlo
