#include "formats/tf/model.h"

#include <fmt/core.h>

#include <algorithm>

#include <array>

#include "engine/graph/graph_internals.h"
#include "formats/tf/dialect.h"

namespace regraft::tf {

std::string_view message_name(Container container) {
  constexpr std::array kNames = {"GraphDef", "MetaGraphDef", "SavedModel"};
  return kNames[static_cast<std::size_t>(container)];
}

void check_message_size(std::size_t size) {
  if (size > INT32_MAX) {
    throw Error(fmt::format("{} bytes are past protobuf's limit of 2 GiB", size));
  }
}

const Body& Model::body(const Graph& graph, RegionId region) const {
  static const Body kNew{.is_function = true, .producer = UINT64_MAX};
  const RegionId origin = GraphInternals(graph).origin(region);
  return origin ? bodies[origin.index()] : kNew;
}

bool Model::is_fed(const Graph& graph, NodeId node) const {
  if (fed.empty()) return false;
  if (!GraphInternals(graph).is_new(node) || !graph.output(node)) return fed.contains(node);
  for (const UseId use : graph.uses(graph.output(node))) {
    const Fetch* const fetch = graph.is_result(graph.user(use)) ? fetch_at(graph, use) : nullptr;
    if (fetch != nullptr && fed.contains(fetch->node) && !graph.is_live(fetch->node)) return true;
  }
  return false;
}

const Fetch* Model::fetch_at(const Graph& graph, UseId result) const {
  const Body& body = this->body(graph, graph.region(graph.user(result)));
  const auto after =
      std::ranges::upper_bound(body.fetches, graph.position(result), {}, &Fetch::first_result);
  return body.is_function || after == body.fetches.begin() ? nullptr : &*std::prev(after);
}

const OpInfo* Model::signature(const Graph& graph, Symbol op) const {
  if (const auto found = functions.find(op); found != functions.end()) return &found->second;
  const OpInfo* const listed = graph.op_info(op);
  if (listed != nullptr && listed->has_signature) return listed;
  const auto found = described_ops.find(op);
  return found != described_ops.end() ? &found->second : nullptr;
}

Symbol Model::attribute_kind(const Graph& graph, Symbol op, Symbol attribute) const {
  static const Symbol kOutputShapes("_output_shapes");
  if (attribute == kOutputShapes) return Symbol("shapes");
  const OpInfo* info = signature(graph, op);
  if (info == nullptr) info = graph.op_info(op);
  const AttributeInfo* const declared = info != nullptr ? info->find_attribute(attribute) : nullptr;
  return declared != nullptr ? declared->kind : Symbol();
}

const Model& model_of(const Graph& graph) {
  return static_cast<const TfDialect&>(GraphInternals(graph).dialect()).model();
}

}  // namespace regraft::tf
