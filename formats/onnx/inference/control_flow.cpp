// Ops that hold subgraphs, and the inputs of those subgraphs.
#include <algorithm>

#include "formats/onnx/inference/site.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

/// The operands of a Loop before those that it carries: the trip count and the condition.
constexpr std::size_t kLoopControls = 2;

/// The type with `keep` applied to each of its tensors.
Type map_tensors(Type type, Type (*keep)(Type)) {
  if (type.is_unknown()) return type;
  if (type.is_tensor()) return keep(type);
  std::vector<Type> elements(type.elements().size());
  std::ranges::transform(type.elements(), elements.begin(),
                         [&](Type element) { return map_tensors(element, keep); });
  return Type::container(type.container_name(), elements);
}

Type without_shape(Type type) {
  return map_tensors(type, [](Type tensor) { return Type::unranked(tensor.dtype()); });
}

/// A name given in a body may stand for another size in each iteration.
Type without_names(Type type) {
  return map_tensors(type, [](Type tensor) {
    if (!tensor.has_rank()) return tensor;
    std::vector<Dim> dims(tensor.dims().begin(), tensor.dims().end());
    std::ranges::replace_if(dims, &Dim::is_named, Dim());
    return Type::tensor(tensor.dtype(), dims);
  });
}

/// The type of a body's results from all iterations, stacked along a new axis.
Type stacked(Type result, std::int64_t axis, Dim count) {
  if (!result.has_rank()) return result;
  const Type type = without_names(result);
  std::vector<Dim> dims(type.dims().begin(), type.dims().end());
  dims.insert(dims.begin() + to_position(axis, dims.size() + 1), count);
  return Type::tensor(type.dtype(), dims);
}

/// The ports of these ops share one type variable but not one type.
void forget_implied_types(Site& site) {
  for (std::size_t i = 0; i < site.output_count(); ++i) site.set_type(i, {});
}

void branch(Site& site) {
  forget_implied_types(site);
  for (std::size_t i = 0; i < site.output_count(); ++i) {
    site.set_type(
        i, common_type(site.body_result("then_branch", i), site.body_result("else_branch", i)));
  }
}

void loop(Site& site) {
  forget_implied_types(site);
  for (std::size_t i = 0; i < site.output_count(); ++i) {
    const Type result = site.body_result("body", i + 1);
    if (i + kLoopControls < site.operand_count()) {
      // With no iteration, the initial value comes out.
      site.set_type(i, common_type(site.type(i + kLoopControls), without_names(result)));
    } else {
      site.set_type(i, stacked(result, 0, {}));
    }
  }
}

/// How many of a Scan's operands are state, and so not scanned.
std::size_t state_count(const NodeView& scan) {
  const std::int64_t scanned = scan.integer("num_scan_inputs");
  // Opset 8 had a batch axis and another first operand.
  require(scan.opset() > 8 && scanned > 0 &&
          scanned <= std::ssize(scan.graph().operands(scan.node())));
  return scan.operand_count() - scanned;
}

std::int64_t scan_axis(const NodeView& scan, std::string_view attribute, std::size_t position) {
  const Ints axes = scan.integers(attribute);
  return position < axes.size() ? axes[position] : 0;
}

void scan(Site& site) {
  forget_implied_types(site);
  const std::size_t states = state_count(site);
  Dim count;
  if (site.has_rank(states)) {
    const std::int64_t axis = scan_axis(site, "scan_input_axes", 0);
    count = site.shape(states)[to_position(axis, site.rank(states))].dim();
  }
  for (std::size_t i = 0; i < site.output_count(); ++i) {
    site.set_type(i, i < states ? site.type(i)
                                : stacked(site.body_result("body", i),
                                          scan_axis(site, "scan_output_axes", i - states), count));
  }
}

void sequence_map(Site& site) {
  forget_implied_types(site);
  for (std::size_t i = 0; i < site.output_count(); ++i) {
    const Type element = without_names(site.body_result("body", i));
    site.set_type(i, Type::container(Symbol("sequence"), {&element, 1}));
  }
}

Type scan_parameter(const NodeView& scan, std::size_t position) {
  const Type type = scan.type(position);
  const std::size_t states = state_count(scan);
  if (position < states || !type.has_rank()) return type;
  std::vector<Dim> dims(type.dims().begin(), type.dims().end());
  const std::int64_t axis = scan_axis(scan, "scan_input_axes", position - states);
  dims.erase(dims.begin() + to_position(axis, dims.size()));
  return Type::tensor(type.dtype(), dims);
}

Type parameter_of(const NodeView& owner, std::size_t position) {
  const std::string_view op = owner.graph().op(owner.node()).str();
  const Type given = owner.type(position);
  if (op == "Loop") {
    if (position >= kLoopControls) return without_shape(given);
    return Type::unranked(position == 0 ? DType::I64 : DType::Bool);
  }
  if (op == "Scan") return scan_parameter(owner, position);
  if (op == "SequenceMap") return given.elements().empty() ? given : given.elements().front();
  return {};
}

constexpr InferenceRule kRules[] = {
    {"If", branch},
    {"Loop", loop},
    {"Scan", scan},
    {"SequenceMap", sequence_map},
};

}  // namespace

std::span<const InferenceRule> control_flow_rules() { return kRules; }

Type infer_parameter(const Graph& graph, NodeId parameter) {
  const RegionId region = graph.region(parameter);
  if (!graph.owner(region)) return {};
  const std::span<const NodeId> parameters = graph.parameters(region);
  try {
    return parameter_of({graph, graph.owner(region)},
                        std::ranges::find(parameters, parameter) - parameters.begin());
  } catch (const Error&) {
    return {};
  }
}

}  // namespace regraft::onnx
