#include "formats/onnx/read/unused_functions.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>

namespace regraft::onnx {
namespace {

/// Its vertices are the indices of regions.
using CallGraph = boost::adjacency_list<>;

struct RecursionFinder : boost::default_dfs_visitor {
  void back_edge(CallGraph::edge_descriptor /*edge*/, const CallGraph& /*calls*/) const {
    *is_found = true;
  }
  bool* is_found;
};

}  // namespace

FunctionUses find_function_uses(const Graph& graph, const Model& model) {
  CallGraph calls(graph.region_limit());
  for (const RegionId function : model.functions) {
    for (const Call& call : graph.callers(function)) {
      const RegionId caller = outermost_region(graph, graph.region(call.node));
      boost::add_edge(caller.index(), function.index(), calls);
    }
  }
  std::vector<boost::default_color_type> colors(graph.region_limit(), boost::white_color);
  const auto is_unseen = [&](RegionId region) {
    return colors[region.index()] == boost::white_color;
  };
  boost::depth_first_visit(calls, graph.main_region().index(), boost::default_dfs_visitor(),
                           colors.data());
  FunctionUses uses;
  for (const RegionId function : model.functions) uses.is_unused.push_back(is_unseen(function));
  const RecursionFinder finder{{}, &uses.has_unused_recursion};
  for (const RegionId function : model.functions) {
    if (is_unseen(function))
      boost::depth_first_visit(calls, function.index(), finder, colors.data());
  }
  return uses;
}

}  // namespace regraft::onnx
