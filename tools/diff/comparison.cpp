// Graphs are compared by colour refinement: a node's colour is a hash of the node and of its
// neighbours' colours, and the same graphs have the same colours. Since operands are ordered, only
// contrived symmetries escape it, and it takes linear time where a search could take exponential.
#include "tools/diff/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/range/adaptor/reversed.hpp>
#include <cmath>
#include <cstdint>
#include <vector>

#include "engine/graph/op_table.h"
#include "regraft/graph.h"
#include "regraft/operators.h"
#include "tools/show/inventory.h"

namespace regraft::tools {
namespace {

/// An ordered hash of its parts, mixed well enough that a sum of such hashes a set.
template <class... Parts>
std::uint64_t mix(Parts... parts) {
  std::uint64_t state = 0x243F6A8885A308D3;
  for (const std::uint64_t part : {static_cast<std::uint64_t>(parts)...}) {
    state = (state ^ part) * 0x9E3779B97F4A7C15;
    state = (state ^ (state >> 32U)) * 0xD6E8FEB86659FD93;
    state ^= state >> 32U;
  }
  return state;
}

std::uint64_t hash_text(std::string_view text) { return std::hash<std::string_view>()(text); }

std::uint64_t hash_entries(const Graph& graph, const Attributes& entries) {
  std::uint64_t sum = 0;
  for (const Attribute& entry : entries) {
    sum += mix(entry.name.id(), fingerprint(graph, entry.value));
  }
  return sum;
}

struct ColouredNode {
  std::uint64_t colour;
  NodeId node;
  /// Definitions come before uses.
  std::size_t rank;
};

class Colouring {
 public:
  explicit Colouring(const Graph& graph) : graph_(graph), colours_(graph.node_limit()) {
    for (const RegionId region : graph.regions()) colour_alone(region);
  }

  /// Mixes into each colour those of all that the node reads.
  void spread_down() {
    const std::vector<std::uint64_t> old = colours_;
    for (const NodeId node : order_) {
      // Within a region the order is topological, so one sweep reaches any depth.
      const auto of = [&](NodeId other) {
        return (is_ordered(other, node) ? colours_ : old)[other.index()];
      };
      std::uint64_t colour = old[node.index()];
      for (const UseId use : graph_.operands(node)) {
        const ValueId value = graph_.value(use);
        if (!value) continue;
        colour += mix(place_of(use), graph_.position(value), of(graph_.producer(value)));
      }
      for (const ControlId edge : graph_.control_inputs(node)) {
        colour += mix(of(graph_.source(edge)));
      }
      std::size_t index = 0;
      for (const Call& call : graph_.calls(node)) {
        const std::size_t nth = index++ - first_call_of(node, call.attribute);
        colour += mix(call.attribute.id(), nth, old[graph_.result(call.region).index()], 0);
      }
      colours_[node.index()] = mix(colour);
    }
  }

  /// Mixes into each colour those of all that read the node.
  void spread_up() {
    const std::vector<std::uint64_t> old = colours_;
    for (const NodeId node : boost::adaptors::reverse(order_)) {
      const auto of = [&](NodeId other) {
        return (is_ordered(node, other) ? colours_ : old)[other.index()];
      };
      std::uint64_t colour = old[node.index()];
      for (const ValueId value : graph_.outputs(node)) {
        for (const UseId use : graph_.uses(value)) {
          colour += mix(place_of(use), graph_.position(value), of(graph_.user(use)));
        }
      }
      for (const ControlId edge : graph_.control_uses(node)) colour += mix(of(graph_.target(edge)));
      colours_[node.index()] = mix(colour, old[graph_.result(graph_.region(node)).index()]);
    }
  }

  std::vector<ColouredNode> sorted() const {
    std::vector<ColouredNode> nodes;
    nodes.reserve(order_.size());
    for (const NodeId node : order_) nodes.push_back({colours_[node.index()], node, nodes.size()});
    std::ranges::stable_sort(nodes, {}, &ColouredNode::colour);
    return nodes;
  }

 private:
  void colour_alone(RegionId region) {
    for (const NodeId node : graph_.nodes(region)) {
      if (const std::optional<Tensor> tensor = plain_constant(node)) {
        // Out of the order, it is only a label on the edges that read it.
        colours_[node.index()] = fingerprint(graph_, *tensor);
        if (graph_.uses(graph_.output(node)).empty()) order_.push_back(node);
        continue;
      }
      colours_[node.index()] =
          graph_.is_hidden(node) ? mix(graph_.is_parameter(node)) : colour_of_op(node);
      order_.push_back(node);
    }
    std::size_t position = 0;
    for (const NodeId node : inputs_of(graph_, region)) {
      colours_[node.index()] = mix(colours_[node.index()], position++);
    }
    colours_[graph_.result(region).index()] = mix(region == graph_.main_region(), 0);
    order_.push_back(graph_.result(region));
  }

  /// A function that the node calls counts by its body, and not by its name.
  std::uint64_t colour_of_op(NodeId node) const {
    const auto is_function = [this](std::string_view name) {
      return bool(graph_.find_function(name));
    };
    const auto unnamed = [&](const Datum& value) {
      if (!value.is(Datum::Kind::Function) || !is_function(value.as_function().name)) return value;
      return Datum(FunctionRef{"", value.as_function().attributes});
    };
    Attributes attributes = telling_attributes(graph_, node);
    if (graph_.calls(node).empty()) {
      return mix(graph_.op(node).id(), graph_.device(node).id(), hash_entries(graph_, attributes));
    }
    for (auto& [name, value] : attributes) {
      List parts = value.is(Datum::Kind::List) ? value.as_list() : List{value};
      std::ranges::transform(parts, parts.begin(), unnamed);
      value = parts;
    }
    return mix(is_function(graph_.op(node).str()) ? 0 : graph_.op(node).id(),
               graph_.device(node).id(), hash_entries(graph_, attributes));
  }

  std::optional<Tensor> plain_constant(NodeId node) const {
    if (graph_.outputs(node).size() != 1 || !graph_.operands(node).empty() ||
        !graph_.control_inputs(node).empty()) {
      return std::nullopt;
    }
    return graph_.constant(graph_.output(node));
  }

  bool is_ordered(NodeId from, NodeId to) const {
    return graph_.region(from) == graph_.region(to) && !graph_.is_back_edge(from, to);
  }

  /// Guessed outputs follow the order of the nodes, which does not count.
  std::size_t place_of(UseId use) const {
    return graph_.is_implicit_result(graph_.user(use)) ? 0 : graph_.position(use);
  }

  std::size_t first_call_of(NodeId node, Symbol attribute) const {
    const std::span<const Call> calls = graph_.calls(node);
    return std::ranges::find(calls, attribute, &Call::attribute) - calls.begin();
  }

  const Graph& graph_;
  std::vector<NodeId> order_;
  std::vector<std::uint64_t> colours_;
};

std::string describe_node(const Graph& graph, NodeId node) {
  if (graph.is_result(node)) return "the outputs";
  if (graph.is_hidden(node)) {
    return fmt::format("the {} {}", graph.is_parameter(node) ? "input" : "constant",
                       graph.label(node));
  }
  return fmt::format("one {}", graph.op(node).str());
}

/// The earliest of `nodes` whose colour `others` have too few of.
NodeId first_unmatched(const std::vector<ColouredNode>& nodes,
                       const std::vector<ColouredNode>& others) {
  std::vector<ColouredNode> unmatched;
  std::ranges::set_difference(nodes, others, std::back_inserter(unmatched), {},
                              &ColouredNode::colour, &ColouredNode::colour);
  return unmatched.empty() ? NodeId() : std::ranges::min(unmatched, {}, &ColouredNode::rank).node;
}

std::optional<std::string> type_difference(const Graph& expected, NodeId wanted,
                                           const Graph& actual, NodeId found) {
  const std::size_t count = std::min(expected.outputs(wanted).size(), actual.outputs(found).size());
  for (std::size_t i = 0; i < count; ++i) {
    const Type wanted_type = expected.type(expected.output(wanted, i));
    const Type found_type = actual.type(actual.output(found, i));
    if (provably_different(wanted_type, found_type)) {
      return fmt::format("{} has type {}, not {}", describe_node(actual, found),
                         to_string(found_type), to_string(wanted_type));
    }
  }
  return std::nullopt;
}

}  // namespace

std::size_t fingerprint(const Graph& graph, const Datum& datum) {
  using Kind = Datum::Kind;
  switch (datum.kind()) {
    case Kind::Float: {
      // Formats keep float attributes in 32 bits, and rules write them in 64.
      const auto number = static_cast<float>(datum.as_float());
      return mix(Kind::Float, std::isnan(number) ? -1 : std::bit_cast<std::uint32_t>(number));
    }
    case Kind::List: {
      std::uint64_t hash = mix(Kind::List);
      for (const Datum& element : datum.as_list()) hash = mix(hash, fingerprint(graph, element));
      return hash;
    }
    case Kind::Dict: return mix(Kind::Dict, hash_entries(graph, datum.as_dict()));
    case Kind::Tensor: {
      const Tensor tensor = datum.as_tensor();
      return mix(Kind::Tensor, tensor.type().id(), hash_text(tensor.bytes()));
    }
    case Kind::Function:
      return mix(Kind::Function, hash_text(datum.as_function().name),
                 hash_entries(graph, datum.as_function().attributes));
    case Kind::Region: return mix(Kind::Region);
    default: return mix(datum.kind(), datum.hash());
  }
}

Attributes telling_attributes(const Graph& graph, NodeId node) {
  Attributes attributes = graph.attributes(node);
  if (const OpInfo* op = graph.op_info(graph.op(node))) {
    std::erase_if(attributes, [&](const Attribute& attribute) {
      const AttributeInfo* declared = op->find_attribute(attribute.name);
      return declared != nullptr && !attribute.value.is(Datum::Kind::Tensor) &&
             equal(&graph, declared->default_value, attribute.value) == Truth::True;
    });
  }
  return attributes;
}

std::optional<std::string> structural_difference(const Graph& expected, const Graph& actual) {
  Colouring wanted(expected);
  Colouring found(actual);
  // A round crosses one border between regions, or one back edge.
  constexpr std::size_t kMostRounds = 64;
  const std::size_t rounds = std::min(expected.regions().size() + 2, kMostRounds);
  std::vector<ColouredNode> wanted_nodes;
  std::vector<ColouredNode> found_nodes;

  // Colours are compared at every step, since the first to differ are the nearest to the cause.
  for (std::size_t step = 0; step <= 2 * rounds; ++step) {
    wanted_nodes = wanted.sorted();
    found_nodes = found.sorted();
    const NodeId surplus = first_unmatched(found_nodes, wanted_nodes);
    const NodeId missing = first_unmatched(wanted_nodes, found_nodes);
    if (step > 0 && surplus) {
      return fmt::format("the edges of {} are not as expected", describe_node(actual, surplus));
    }
    if (surplus && missing && actual.op(surplus) == expected.op(missing)) {
      return fmt::format("the attributes or the device of {} are not as expected",
                         describe_node(actual, surplus));
    }
    if (surplus) return fmt::format("{} was not expected", describe_node(actual, surplus));
    if (missing) return fmt::format("{} is missing", describe_node(expected, missing));
    for (Colouring* colouring : {&wanted, &found}) {
      step % 2 == 0 ? colouring->spread_down() : colouring->spread_up();
    }
  }

  for (std::size_t i = 0; i < wanted_nodes.size(); ++i) {
    auto reason = type_difference(expected, wanted_nodes[i].node, actual, found_nodes[i].node);
    if (reason) return reason;
  }
  return std::nullopt;
}

}  // namespace regraft::tools
