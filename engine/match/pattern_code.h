#pragma once

#include <cstdint>
#include <vector>

#include "engine/program/program.h"

namespace regraft {

/// A pattern as a flat list of tests, in the order in which `Matcher` would walk to them. They work
/// on registers that hold ids, and run in a loop that recurses only where there is a choice.
///
/// It has instructions for what most patterns are made of. Any other part is handed to the walk.
struct PatternCode {
  using Register = std::uint16_t;
  static constexpr Register kRoot = 0;

  enum class Opcode : std::uint8_t {
    Op,        ///< The subject's node fits `pattern`. Its operands go to the registers from `next`.
    Present,   ///< The subject is not absent.
    Bind,      ///< Binds the slot of `pattern` to the subject, or compares them.
    BindNode,  ///< Likewise, to the subject's node.
    Literal,   ///< The subject is a constant that matches `pattern`.
    Attribute,  ///< The keyword `pattern`, whose part is a name or a literal, matches.
    Keywords,   ///< The walk matches all the keywords of the op `pattern`.
    Walk,       ///< The walk matches `pattern`.
    Fork,       ///< Goes on, and if that fails, goes to `next`.
    IfAbsent,   ///< Goes to `next` if the subject is absent.
    Jump,       ///< Goes to `next`.
    Accept,
  };

  struct Instruction {
    Opcode opcode = Opcode::Accept;
    Register subject = kRoot;
    std::uint16_t next = 0;
    /// For `Op`.
    std::uint16_t operand_count = 0;
    const Pattern* pattern = nullptr;
  };

  struct Subject {
    /// Absent for the root, and for an omitted operand.
    ValueId value;
    /// The root, or what `Op` has found.
    NodeId node;
  };

  /// There are no instructions if all of the pattern must be walked.
  explicit PatternCode(const Pattern& pattern);

  std::vector<Instruction> instructions;
  std::vector<Subject> registers;
};

/// Whether `as` on this pattern binds a node, and not a value.
bool names_node(const Pattern& pattern);

}  // namespace regraft
