#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "regraft/op_info.h"

namespace regraft {

/// Ops by name; an op of another domain is named "domain::Op". Safe to read from several threads.
class OpTable {
 public:
  /// Gives every version of an op, or none. A table of thousands of ops is loaded op by op, on
  /// first use, because most runs meet a few dozen.
  using Loader = std::function<std::vector<OpInfo>(Symbol)>;

  OpTable(std::vector<std::string_view> names, Loader loader);
  /// An empty table that falls back on `base`, which may be null.
  explicit OpTable(std::shared_ptr<const OpTable> base = nullptr);

  /// Adds a version of an op, which hides that op in the base table. Not for a table in use.
  void declare(OpInfo op);

  /// Oldest first; empty for an unknown op.
  std::span<const OpInfo> versions(Symbol op) const;
  /// The version in force in an operator set, or null.
  const OpInfo* find(Symbol op, int version) const;
  std::vector<std::string_view> names() const;
  /// Whether rules have declared the op, and not only the dialect.
  bool is_declared(Symbol op) const;

 private:
  std::shared_ptr<const OpTable> base_;
  std::vector<std::string_view> names_;
  Loader loader_;
  mutable std::recursive_mutex mutex_;
  mutable std::unordered_map<Symbol, std::vector<OpInfo>> loaded_;
};

}  // namespace regraft
