#pragma once

#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/hlo/syntax/instruction.h"
#include "formats/io/input.h"
#include "regraft/ids.h"

namespace regraft::hlo {

/// The text of a computation. Its parts and its instructions' sources follow each other without a
/// gap, each with the white space and comments before it.
struct Computation {
  /// To the end of the name. Empty for one that the file lacks, which has no text but perhaps its
  /// tail, and for a computation that is written inside an attribute.
  std::string_view head;
  /// Empty in the short form.
  std::string_view signature;
  /// To the opening brace and the comments on its line.
  std::string_view opening;
  /// From after the last instruction to the closing brace and its attributes.
  std::string_view tail;
  NodeId root;
  bool has_root_keyword = false;
  /// Whether its name is written with `%`.
  bool has_percent = false;
  bool has_lost_parameter = false;
  bool is_inline = false;
};

/// An instruction whose text holds other instructions, as its operands, or computations.
struct Nest {
  NodeId outer;
  /// At any depth.
  std::vector<NodeId> operands;
  std::vector<RegionId> computations;
};

/// What the graph does not hold of a module's text. It is empty for a graph that a test builds.
struct Module {
  Scanner scan(std::string_view part) const { return {input->name(), text, part}; }
  /// One that a rule has built has no text.
  const Computation& computation(RegionId region) const {
    static const Computation kNew;
    return region.index() < computations.size() ? computations[region.index()] : kNew;
  }

  std::shared_ptr<const Input> input;
  std::string_view text;
  /// The header and the stack-frame tables.
  std::string_view prologue;
  std::vector<AttributeText> settings;
  /// By the index of their regions.
  std::vector<Computation> computations;
  std::string_view epilogue;
  /// Those inside an inline computation come before the one that holds it.
  std::vector<Nest> nests;
  /// By the place of their opening braces.
  std::unordered_map<const char*, RegionId> inline_computations;
  /// Whether the text is one instruction, whose operands stand for parameters.
  bool is_lone_instruction = false;
};

}  // namespace regraft::hlo
