#pragma once

#include <vector>

#include "builtin/buffers/call_tree.h"
#include "regraft/plugin.h"

namespace regraft::builtin {

/// Which outputs are one buffer, by union-find over the slots of a call tree. An input is always
/// with the output that feeds it, so it needs no slot of its own.
class BufferSymbols {
 public:
  using BufferSymbol = std::uint32_t;

  explicit BufferSymbols(Session& session);

  const CallTree& tree() const { return tree_; }
  /// Symbols are numbered from 0, in the order of their first slots.
  std::size_t count() const { return count_; }
  /// One per leaf of a value that has slots, as seen from `copy`.
  std::span<const BufferSymbol> of(CallTree::CopyId copy, ValueId value) const {
    return std::span(symbols_).subspan(tree_.slot(copy, value), tree_.leaf_count(value));
  }

 private:
  CallTree tree_;
  /// By slot.
  std::vector<BufferSymbol> symbols_;
  std::size_t count_ = 0;
};

void register_buffer_symbols(Registry& registry);

}  // namespace regraft::builtin
