#include "builtin/onnx/growth.h"

#include <algorithm>

namespace regraft::builtin::onnx {
namespace {

/// About what a node and its names take in a file.
constexpr std::size_t kNodeBytes = 128;
/// Up to this many bytes of constants in all, size is of no concern.
constexpr std::size_t kSmallModelBytes = std::size_t{32} << 10U;
/// If every node were folded at its full allowance, the constants would grow by one part in this.
constexpr std::size_t kGrowthDivisor = 4;
/// A constant with more uses than this is taken to stay.
constexpr std::size_t kMaxSharers = 64;
/// A postponed value is computed anew for each user that folds, so it has to be cheap.
constexpr std::size_t kMaxWork = std::size_t{1} << 20U;
/// The least that a node adds to the work, which bounds the length of a chain.
constexpr std::size_t kNodeWork = kMaxWork / 256;

/// The bytes that a constant takes in the file, or 0 if they are not known.
std::size_t stored_bytes(const Graph& graph, ValueId value) {
  static const Symbol sparse_value("sparse_value");
  const auto tensor = graph.constant(value);
  if (!tensor || find(graph.attributes(graph.producer(value)), sparse_value) != nullptr) return 0;
  return tensor->byte_size();
}

}  // namespace

GrowthPolicy::GrowthPolicy(Session& session, std::size_t nodes)
    : graph_(session.graph()), stock_(session.run_state<Stock>()) {
  stock_.age += nodes;
  if (stock_.age >= graph_.node_count()) stock_ = {};
}

void GrowthPolicy::take_stock() {
  stock_ = {};
  // Neither Constant nodes nor functions count as ops: a second run may find them gone.
  std::size_t ops = 1;
  for (std::vector<RegionId> pending = {graph_.main_region()}; !pending.empty();) {
    const RegionId region = pending.back();
    pending.pop_back();
    for (const NodeId node : graph_.nodes(region)) {
      if (!graph_.operands(node).empty()) {
        ++ops;
      } else if (graph_.output(node)) {
        stock_.constant_bytes += stored_bytes(graph_, graph_.output(node));
      }
      for (const Call& call : graph_.calls(node)) {
        if (graph_.owner(call.region) == node) pending.push_back(call.region);
      }
    }
  }
  stock_.allowance = kNodeBytes + stock_.constant_bytes / (kGrowthDivisor * ops);
}

bool GrowthPolicy::allows(NodeId node, std::size_t bytes) {
  if (bytes <= kNodeBytes) return true;
  if (stock_.allowance == 0) take_stock();
  return bytes <= stock_.allowance || stock_.constant_bytes + bytes <= kSmallModelBytes ||
         bytes <= stock_.allowance + bytes_freed(node);
}

void GrowthPolicy::postpone(NodeId node, std::size_t bytes) {
  std::size_t work = std::max(bytes, kNodeWork);
  for (const UseId use : graph_.operands(node)) {
    const auto operand = postponed_.find(graph_.value(use));
    if (operand != postponed_.end()) work += operand->second.work;
  }
  if (work > kMaxWork) return;
  postponed_.emplace(graph_.output(node), Recipe{stock_.allowance + bytes_freed(node), work});
}

std::size_t GrowthPolicy::bytes_freed(NodeId node) const {
  std::size_t freed = 0;
  for (const UseId operand : graph_.operands(node)) {
    const ValueId value = graph_.value(operand);
    if (!value) continue;
    // Three Slices of one weight free it together, so each is credited with a third.
    std::size_t sharers = 0;
    const bool will_go = std::ranges::all_of(graph_.uses(value), [&](UseId use) {
      const NodeId user = graph_.user(use);
      return ++sharers <= kMaxSharers && (user == node || reads_only_constants(user));
    });
    if (!will_go) continue;
    const auto recipe = postponed_.find(value);
    freed += (recipe == postponed_.end() ? stored_bytes(graph_, value) : recipe->second.credit) /
             sharers;
  }
  return freed;
}

bool GrowthPolicy::reads_only_constants(NodeId node) const {
  return !graph_.is_result(node) && std::ranges::all_of(graph_.operands(node), [&](UseId use) {
    const ValueId value = graph_.value(use);
    return !value || graph_.constant(value) || is_postponed(value);
  });
}

}  // namespace regraft::builtin::onnx
