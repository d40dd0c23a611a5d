// How a node's operands and outputs fall into the ports of its op's signature.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <span>

#include "engine/graph/op_table.h"

namespace regraft {

/// The port of each of a node's operands; null for those that the signature has no room for.
class OperandPorts {
 public:
  OperandPorts(const OpInfo& op, std::size_t count, const Attributes& attributes)
      : ports_(op.operands), count_(count) {
    if (std::ranges::any_of(ports_, &Port::variadic)) spread(attributes);
  }

  std::size_t size() const { return count_; }
  const Port* operator[](std::size_t position) const {
    if (!spread_.empty()) return spread_[position];
    return position < ports_.size() ? &ports_[position] : nullptr;
  }

 private:
  void spread(const Attributes& attributes);

  std::span<const Port> ports_;
  std::size_t count_;
  /// One for each operand, if a port is variadic.
  boost::container::small_vector<const Port*, 4> spread_;
};

inline OperandPorts operand_ports(const OpInfo& op, std::size_t count,
                                  const Attributes& attributes) {
  return {op, count, attributes};
}

/// How many outputs a node has if nothing asks for the optional ones.
std::size_t default_output_count(const OpInfo& op, const Attributes& attributes);

}  // namespace regraft
