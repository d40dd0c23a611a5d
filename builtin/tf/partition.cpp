// What the rules of tf/partition ask about a graph.

#include <fmt/core.h>

#include <unordered_set>

#include "builtin/tf/control_flow.h"
#include "builtin/tf/control_loops.h"
#include "builtin/tf/devices.h"
#include "builtin/tf/tf.h"
#include "regraft/buffers.h"

namespace regraft::builtin {
namespace {

/// The names under which a graph's `_Send`s and `_Recv`s meet.
class TransferNames {
 public:
  explicit TransferNames(Session& session) {
    const Graph& graph = session.graph();
    const Symbol attribute("tensor_name");
    for (const RegionId region : top_level_graphs(graph)) {
      for (const NodeId node : graph.nodes(region)) {
        const std::string_view op = graph.op(node).str();
        if (!op.ends_with("Send") && !op.ends_with("Recv")) continue;
        const Datum name = graph.attribute(node, attribute);
        if (name.is(Datum::Kind::String)) taken_.insert(name.as_string());
      }
    }
  }

  /// Edges never share an id, so the names given here need no recording.
  std::string fresh(const Graph& graph, const Datum& edge) const {
    std::string name = edge.is(Datum::Kind::Control)
                           ? fmt::format("control_{}_{}", edge.as_control().index(),
                                         graph.name(graph.source(edge.as_control())))
                           : fmt::format("edge_{}_{}", edge.as_use().index(),
                                         graph.name(graph.producer(graph.value(edge.as_use()))));
    while (taken_.contains(name)) name += '_';
    return name;
  }

 private:
  std::unordered_set<std::string> taken_;
};

}  // namespace

void register_partition(Registry& registry) {
  registry.function(
      "complete_device(node)",
      "A TensorFlow node's device, with its job, replica, task, type and index.",
      [](const Graph& graph, NodeId node) { return Devices().of(graph, node).str(); });
  registry.function("is_reference(value)", "Whether a value is a mutable TensorFlow reference.",
                    is_reference);
  registry.function("transfer_name(edge)", "A tensor_name for an edge that no other transfer has.",
                    [](const Graph& graph, Cached<TransferNames> names, const Datum& edge) {
                      return names->fresh(graph, edge);
                    });
  registry.pass("add_control_loops()",
                "Gives a control loop to each device that must follow a TensorFlow loop.",
                add_control_loops);
  registry.function(
      "control_loop(node, device)",
      "The Merge that runs on a device in each iteration of a node's loop; else None.",
      [](Cached<ControlLoops> loops, NodeId node, const std::string& device) {
        return loops->merge(loops->frames().of(node), Symbol(device));
      });
}

}  // namespace regraft::builtin
