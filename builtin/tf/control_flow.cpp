#include "builtin/tf/control_flow.h"

#include "regraft/error.h"

namespace regraft::builtin {

FlowOp flow_op(const Graph& graph, NodeId node) {
  static const std::vector<FlowOp> kBySymbol = [] {
    std::vector<FlowOp> table;
    const auto add = [&](FlowOp op, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) {
        const std::size_t id = Symbol(name).id();
        table.resize(std::max(table.size(), id + 1));
        table[id] = op;
      }
    };
    add(FlowOp::Enter, {"Enter", "RefEnter"});
    add(FlowOp::Exit, {"Exit", "RefExit"});
    add(FlowOp::Merge, {"Merge", "RefMerge", "_XlaMerge"});
    add(FlowOp::Switch, {"Switch", "RefSwitch", "_SwitchN"});
    add(FlowOp::NextIteration, {"NextIteration", "RefNextIteration"});
    add(FlowOp::LoopCond, {"LoopCond"});
    return table;
  }();
  const std::size_t id = graph.op(node).id();
  return id < kBySymbol.size() ? kBySymbol[id] : FlowOp::None;
}

std::vector<RegionId> top_level_graphs(const Graph& graph) {
  if (graph.dialect_name() != "tf") throw Error("this needs a TensorFlow graph");
  std::vector<RegionId> regions = graph.regions();
  std::erase_if(regions, [&](RegionId region) { return !graph.name(region).empty(); });
  return regions;
}

ValueId IdentitySkipper::skip(const Graph& graph, ValueId value) {
  static const Symbol kIdentity("Identity");
  std::vector<ValueId> chain;
  while (value && graph.op(graph.producer(value)) == kIdentity) {
    if (const auto known = sources_.find(value); known != sources_.end()) {
      value = known->second;
      break;
    }
    chain.push_back(value);
    value = graph.operand(graph.producer(value), 0);
  }
  for (const ValueId link : chain) sources_[link] = value;
  return value;
}

}  // namespace regraft::builtin
