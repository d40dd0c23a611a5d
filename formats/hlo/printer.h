#pragma once

#include <string>

#include "formats/hlo/names.h"
#include "formats/hlo/syntax/instruction.h"

namespace regraft::hlo {

/// Prints what cannot be copied from the file, as XLA would print it.
class Printer {
 public:
  /// `percent` says whether names are written with `%`.
  Printer(const Graph& graph, const Names& names, bool percent, std::string& out)
      : graph_(graph), names_(names), percent_(percent), out_(out) {}

  /// `original` is null for a new node.
  void instruction(NodeId node, bool is_root, const InstructionText* original);
  /// A root that gathers the region's results, for a region that has other than one.
  void result_tuple(RegionId region, std::string_view name);
  void signature(RegionId region);

 private:
  void name(std::string_view text);
  void operands(NodeId node);
  void value(const Attribute& attribute);
  void control_predecessors(NodeId node);

  const Graph& graph_;
  const Names& names_;
  bool percent_;
  std::string& out_;
};

}  // namespace regraft::hlo
