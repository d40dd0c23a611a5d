#pragma once

#include <string_view>
#include <vector>

#include "formats/hlo/syntax/scanner.h"
#include "regraft/type.h"

namespace regraft::hlo {

inline constexpr std::string_view kControlPredecessors = "control-predecessors";

class ShapeCache;

struct AttributeText {
  std::string_view key;
  std::string_view value;
};

struct OperandText {
  /// Empty if the operand is only a shape, or an instruction.
  std::string_view name;
  /// Unknown unless the operand is written with its shape.
  Type type;
  /// The text of an instruction that is nested here.
  std::string_view instruction;
};

/// An instruction cut into its parts, none of which is looked up or decoded.
struct InstructionText {
  /// Reads `name = ...` in place of this instruction, whose storage it reuses.
  void read_definition(Scanner& scanner, ShapeCache* shapes);
  /// As above, but the name may be missing, as that of a nested instruction is.
  void read(Scanner& scanner);

  /// From `ROOT` or the name to the end of the last attribute.
  std::string_view text;
  bool is_root = false;
  std::string_view name;
  /// Unknown, and the shape empty, if it is left to be inferred.
  Type type;
  std::string_view shape;
  std::string_view opcode;
  std::vector<OperandText> operands;
  /// What a parameter or a constant has between its parentheses.
  std::string_view payload;
  std::vector<AttributeText> attributes;

 private:
  void read_operation(Scanner& scanner, ShapeCache* shapes);
};

/// Whether `ROOT` or `name =` is next.
bool at_definition(Scanner scanner);

/// Appends the `, key=value` pairs of a module's header or of a computation.
void read_settings(Scanner& scanner, std::vector<AttributeText>& attributes);

/// Reads the value of an instruction's attribute, which may hold spaces and even a comma.
std::string_view read_value(Scanner& scanner, std::string_view key);

/// Reads `name` or `{name, ...}`. A computation's body, in its braces, may stand for a name.
std::vector<std::string_view> read_references(Scanner scanner);
inline bool is_body(std::string_view reference) { return reference.starts_with('{'); }

}  // namespace regraft::hlo
