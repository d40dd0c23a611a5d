#include "engine/match/pattern_code.h"

#include <algorithm>

#include "engine/match/matcher.h"

namespace regraft {
namespace {

using Opcode = PatternCode::Opcode;
using Register = PatternCode::Register;

std::size_t count_parts(const Pattern& pattern) {
  std::size_t count = 1;
  for (const Pattern& part : pattern.parts) count += count_parts(part);
  return count;
}

bool is_simple_keyword(const Pattern& keyword) {
  if (keyword.kind != Pattern::Kind::Keyword || keyword.property != Property::None) return false;
  const Pattern::Kind kind = keyword.parts[0].kind;
  return kind == Pattern::Kind::Bind || kind == Pattern::Kind::Equal || kind == Pattern::Kind::Near;
}

/// Whether the pattern is made of ops at its top, so that its subject can be a node.
bool takes_node(const Pattern& pattern) {
  return pattern.kind == Pattern::Kind::As || pattern.kind == Pattern::Kind::Alternatives
             ? std::ranges::all_of(pattern.parts, takes_node)
             : pattern.kind == Pattern::Kind::Op;
}

class PatternCompiler {
 public:
  explicit PatternCompiler(PatternCode& code) : code_(code) {}

  void compile(const Pattern& pattern, Register subject) {
    switch (pattern.kind) {
      case Pattern::Kind::Any: emit(Opcode::Present, subject, pattern); break;
      case Pattern::Kind::Bind:
        emit(Opcode::Present, subject, pattern);
        emit(Opcode::Bind, subject, pattern);
        break;
      case Pattern::Kind::As:
        compile(pattern.parts[0], subject);
        emit(names_node(pattern.parts[0]) ? Opcode::BindNode : Opcode::Bind, subject, pattern);
        break;
      case Pattern::Kind::Equal:
      case Pattern::Kind::Near: emit(Opcode::Literal, subject, pattern); break;
      case Pattern::Kind::Optional: compile_optional(pattern.parts[0], subject); break;
      case Pattern::Kind::Alternatives: compile_alternatives(pattern, subject); break;
      case Pattern::Kind::Op: compile_op(pattern, subject); break;
      default: emit(Opcode::Walk, subject, pattern);
    }
  }

  /// Gives the instruction's position.
  std::size_t emit(Opcode opcode, Register subject, const Pattern& pattern) {
    code_.instructions.push_back({.opcode = opcode, .subject = subject, .pattern = &pattern});
    return code_.instructions.size() - 1;
  }

 private:
  /// Makes the instruction at `position` go to the one that is emitted next.
  void land(std::size_t position) {
    code_.instructions[position].next = static_cast<std::uint16_t>(code_.instructions.size());
  }

  void compile_op(const Pattern& op, Register subject) {
    const std::span<const Pattern> operands = operand_patterns(op);
    if (std::ranges::count(operands, Pattern::Kind::Run, &Pattern::kind) > 0) {
      emit(Opcode::Walk, subject, op);
      return;
    }
    auto operand_register = static_cast<Register>(code_.registers.size());
    code_.registers.resize(operand_register + operands.size());
    PatternCode::Instruction& test = code_.instructions[emit(Opcode::Op, subject, op)];
    test.next = operand_register;
    test.operand_count = static_cast<std::uint16_t>(operands.size());
    for (const Pattern& operand : operands) compile(operand, operand_register++);

    const std::span<const Pattern> keywords = std::span(op.parts).subspan(operands.size());
    if (std::ranges::all_of(keywords, is_simple_keyword)) {
      for (const Pattern& keyword : keywords) emit(Opcode::Attribute, subject, keyword);
    } else {
      emit(Opcode::Keywords, subject, op);
    }
  }

  // Only the name of the absent thing itself is tied to `None`; names within it stay free.
  void compile_optional(const Pattern& part, Register subject) {
    const std::size_t absent = emit(Opcode::IfAbsent, subject, part);
    compile(part, subject);
    const std::size_t end = emit(Opcode::Jump, subject, part);
    land(absent);
    if (part.kind == Pattern::Kind::Bind || part.kind == Pattern::Kind::As) {
      emit(Opcode::Bind, subject, part);
    }
    land(end);
  }

  void compile_alternatives(const Pattern& pattern, Register subject) {
    if (pattern.parts.empty()) {
      emit(Opcode::Walk, subject, pattern);
      return;
    }
    std::vector<std::size_t> ends;
    for (const Pattern& part : std::span(pattern.parts).first(pattern.parts.size() - 1)) {
      const std::size_t fork = emit(Opcode::Fork, subject, part);
      compile(part, subject);
      ends.push_back(emit(Opcode::Jump, subject, part));
      land(fork);
    }
    compile(pattern.parts.back(), subject);
    for (const std::size_t end : ends) land(end);
  }

  PatternCode& code_;
};

}  // namespace

PatternCode::PatternCode(const Pattern& pattern) : registers(1) {
  // The walk enforces the limit on a pattern's parts, so it gets those that come anywhere near.
  if (!takes_node(pattern) || count_parts(pattern) > limits::kDepth / 4) return;
  PatternCompiler compiler(*this);
  compiler.compile(pattern, kRoot);
  compiler.emit(Opcode::Accept, kRoot, pattern);
}

}  // namespace regraft
