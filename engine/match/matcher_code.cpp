// The part of `Matcher` that runs a `PatternCode`.

#include <utility>

#include "engine/graph/op_meaning.h"
#include "engine/match/constants.h"
#include "engine/match/matcher.h"
#include "regraft/graph.h"
#include "regraft/op_info.h"

namespace regraft {

bool Matcher::run(PatternCode& code, std::size_t position, Next next) {
  const std::size_t trail = bindings_.mark();
  const std::size_t matched = matched_.size();
  if (step_from(code, position, next)) return true;
  bindings_.undo(trail);
  matched_.resize(matched);
  return false;
}

bool Matcher::step_from(PatternCode& code, std::size_t position, Next next) {
  using enum PatternCode::Opcode;
  for (;;) {
    const PatternCode::Instruction& instruction = code.instructions[position++];
    const Pattern& pattern = *instruction.pattern;
    PatternCode::Subject& subject = code.registers[instruction.subject];
    switch (instruction.opcode) {
      case Op: {
        bool commutes = false;
        if (!enter_op(code, instruction, commutes)) return false;
        if (!commutes) break;
        if (run(code, position, next)) return true;
        std::swap(code.registers[instruction.next], code.registers[instruction.next + 1]);
        break;
      }
      case Present:
        if (!subject.value) return false;
        break;
      case Bind:
        if (!unify(pattern.slot, subject.value)) return false;
        break;
      case BindNode:
        if (!unify(pattern.slot, subject.value ? graph_.producer(subject.value) : subject.node)) {
          return false;
        }
        break;
      case Literal:
        if (!matches_literal(graph_, pattern, subject.value)) return false;
        break;
      case Attribute:
        if (!match_attribute(pattern, subject.node)) return false;
        break;
      case Keywords:
      case Walk: return hand_over(code, position - 1, next);
      case Fork:
        if (run(code, position, next)) return true;
        position = instruction.next;
        break;
      case IfAbsent:
        if (!subject.value) position = instruction.next;
        break;
      case Jump: position = instruction.next; break;
      case Accept: return next();
    }
  }
}

inline bool Matcher::enter_op(PatternCode& code, const PatternCode::Instruction& instruction,
                              bool& commutes) {
  const Pattern& pattern = *instruction.pattern;
  evaluator_.charge(1 + instruction.operand_count, pattern.span);
  PatternCode::Subject& subject = code.registers[instruction.subject];
  if (instruction.subject != PatternCode::kRoot) {
    if (!subject.value || graph_.position(subject.value) != 0) return false;
    subject.node = graph_.producer(subject.value);
  }
  const NodeId node = subject.node;
  if ((graph_.op(node) != pattern.name && !pattern.name.empty()) || graph_.is_hidden(node)) {
    return false;
  }
  const OpInfo* const op = graph_.op_info(graph_.op(node));
  if (op == nullptr && !pattern.name.empty() && is_meaning_in_doubt(graph_, pattern.name)) {
    doubted_op_ = pattern.name;
    return false;
  }
  const IdRange<UseId> operands = graph_.operands(node);
  if (operands.size() > instruction.operand_count &&
      present_operands(node) > instruction.operand_count) {
    return false;
  }
  PatternCode::Subject* const registers = code.registers.data() + instruction.next;
  for (std::size_t i = 0; i < instruction.operand_count; ++i) {
    registers[i] = {.value = i < operands.size() ? graph_.value(operands[i]) : ValueId()};
  }
  commutes = op != nullptr && op->commutative && present_operands(node) == 2 &&
             is_worth_swapping(node, op);
  matched_.push_back(node);
  return true;
}

bool Matcher::match_attribute(const Pattern& keyword, NodeId node) {
  const Pattern& part = keyword.parts[0];
  const Datum value = graph_.attribute(node, keyword.name);
  return part.kind == Pattern::Kind::Bind ? !value.is_none() && unify(part.slot, value)
                                          : matches_literal(graph_, part, value);
}

bool Matcher::hand_over(PatternCode& code, std::size_t position, Next next) {
  const PatternCode::Instruction& instruction = code.instructions[position];
  const Pattern& pattern = *instruction.pattern;
  const auto [value, node] = code.registers[instruction.subject];
  const auto rest = [&] { return run(code, position + 1, next); };
  if (instruction.opcode == PatternCode::Opcode::Keywords) {
    const auto keywords = std::span(pattern.parts).subspan(operand_patterns(pattern).size());
    return match_keywords(keywords, 0, node, rest);
  }
  // A place is read only to explain a miss, and then no code is run.
  return match(pattern, instruction.subject == PatternCode::kRoot ? Datum(node) : Datum(value),
               {.node = code.registers[PatternCode::kRoot].node}, rest);
}

}  // namespace regraft
