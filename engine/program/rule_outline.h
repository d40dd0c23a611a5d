#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "regraft/symbol.h"

namespace regraft {

struct Rule;

/// What a node must have for one alternative of a rule's pattern to match there.
struct RuleKey {
  /// The node's op, then the op of one of its operands, and so on. The rest are empty.
  std::array<Symbol, 4> ops;
  /// What a constant operand of the last of those must equal, or else its `attribute`.
  std::optional<double> number;
  Symbol attribute;

  friend bool operator==(const RuleKey&, const RuleKey&) = default;
};

/// All that a run needs of a rule until it meets a node at which the rule could match.
struct RuleOutline {
  std::string name;
  /// Empty if it could match anywhere.
  std::vector<RuleKey> keys;
  /// The most op patterns that it nests.
  std::size_t depth = 0;
  /// Safe to call from several threads.
  std::function<const Rule&()> rule;
};

}  // namespace regraft
