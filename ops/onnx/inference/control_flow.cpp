// Ops that hold subgraphs, the inputs of those subgraphs, and calls of functions.
#include <algorithm>

#include "ops/onnx/dims/dim_names.h"
#include "ops/onnx/inference/inference.h"
#include "ops/onnx/inference/site.h"
#include "ops/onnx/opsets.h"

namespace regraft::onnx {
namespace {

/// Each trial of a loop's body but the last loses a dim of the state. Few loops need a third.
constexpr int kMaxTrials = 4;

/// A dim that is named after a value in a body may have another size each time that the body runs.
Type without_local_names(Type type) { return without_dims(type, is_named_after_value); }

/// The type of a body's results from all iterations, stacked along a new axis.
Type stacked(Type result, std::int64_t axis, Dim count) {
  if (!result.has_rank()) return result;
  const Type type = without_local_names(result);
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

bool runs_at_least_once(const Site& loop) {
  return (!loop.has(0) || Extent(0).is_below(loop.scalar(0))) &&
         (!loop.has(1) || loop.scalar(1).is(1));
}

/// After no iteration, onnxruntime shapes an empty result by what the body states, with 0 for each
/// dim that it cannot tell.
Type slice_of_possibly_empty(Type inferred, Type stated) {
  if (!stated.has_rank()) return without_shape(inferred);
  return without_dims(common_type(inferred, stated), [](Dim dim) { return dim.is_named(); });
}

void loop(Site& site) {
  forget_implied_types(site);
  const bool may_be_empty = !runs_at_least_once(site);
  for (std::size_t i = 0; i < site.output_count(); ++i) {
    Type result = site.body_result("body", i + 1);
    if (i + kLoopControls < site.operand_count()) {
      // With no iteration, the initial value comes out.
      site.set_type(i, common_type(site.named_type(i + kLoopControls), result));
      continue;
    }
    if (may_be_empty) {
      const RegionId body = site.attribute("body")->as_region();
      result = slice_of_possibly_empty(
          result, site.typing().model().stated_result(site.graph(), body, i + 1));
    }
    site.set_type(i, stacked(result, 0, {}));
  }
}

/// How many of a Scan's operands are state, and so not scanned.
std::size_t state_count(const TypedNode& scan) {
  // Opset 8 had a batch axis and another first operand.
  give_up_unless(scan.opset() > 8);
  const std::int64_t scanned = scan.integer("num_scan_inputs");
  require(scanned > 0 && scanned <= std::ssize(scan.graph().operands(scan.node())));
  return scan.operand_count() - scanned;
}

std::int64_t scan_axis(const TypedNode& scan, std::string_view attribute, std::size_t position) {
  const Ints axes = scan.integers(attribute);
  return position < axes.size() ? axes[position] : 0;
}

void scan(Site& site) {
  forget_implied_types(site);
  const std::size_t states = state_count(site);
  Extent length;
  for (std::size_t i = states; i < site.operand_count(); ++i) {
    if (!site.has_rank(i)) continue;
    const std::int64_t axis = scan_axis(site, "scan_input_axes", i - states);
    length = require_equal(length, site.shape(i)[to_position(axis, site.rank(i))]);
  }
  const Dim count = length.dim();
  for (std::size_t i = 0; i < site.output_count(); ++i) {
    const Type result = site.body_result("body", i);
    site.set_type(i, i < states
                         ? common_type(site.named_type(i), result)
                         : stacked(result, scan_axis(site, "scan_output_axes", i - states), count));
  }
}

void sequence_map(Site& site) {
  forget_implied_types(site);
  for (std::size_t i = 0; i < site.output_count(); ++i) {
    const Type element = without_local_names(site.body_result("body", i));
    site.set_type(i, Type::container(Symbol("sequence"), {&element, 1}));
  }
}

/// Widens the types of the first iteration until the body keeps them. The body's first results feed
/// the parameters in `states`, which lie within `parameters`.
void settle(const Typing& typing, RegionId body, std::span<const Type> parameters,
            std::span<Type> states) {
  const auto has_shape = [](Type type) { return type != without_shape(type); };
  for (int trial = 0; trial < kMaxTrials && std::ranges::any_of(states, has_shape); ++trial) {
    const auto results = Trial::results(typing, body, parameters);
    if (!results) break;
    bool is_settled = true;
    for (std::size_t i = 0; i < states.size(); ++i) {
      const Type common = common_type(states[i], i < results->size() ? (*results)[i] : Type());
      const Type widened = with_elements_of(common, without_shape(states[i]));
      is_settled &= widened == states[i];
      states[i] = widened;
    }
    if (is_settled) return;
  }
  std::ranges::transform(states, states.begin(), without_shape);
}

/// onnxruntime makes the counter and the first condition in the shape that the body states.
Type loop_control(DType dtype, Type stated) {
  const bool is_single = stated.has_rank() && stated.dims().size() <= 1 &&
                         std::ranges::all_of(stated.dims(), [](Dim dim) { return dim == 1; });
  return is_single ? Type::tensor(dtype, stated.dims()) : Type::unranked(dtype);
}

std::vector<Type> loop_parameters(const TypedNode& loop, RegionId body) {
  const ModelFacts& model = loop.typing().model();
  std::vector<Type> types = {loop_control(DType::I64, model.stated_input(loop.graph(), body, 0)),
                             loop_control(DType::Bool, model.stated_input(loop.graph(), body, 1))};
  if (provably_different(types[1], loop.type(1))) types[1] = without_shape(types[1]);
  for (std::size_t i = kLoopControls; i < loop.operand_count(); ++i) {
    types.push_back(loop.named_type(i));
  }
  settle(loop.typing(), body, types, std::span(types).subspan(1));
  return types;
}

std::vector<Type> scan_parameters(const TypedNode& scan, RegionId body) {
  const std::size_t states = state_count(scan);
  std::vector<Type> types(scan.operand_count());
  for (std::size_t i = 0; i < types.size(); ++i) {
    types[i] = scan.named_type(i);
    if (i < states || !types[i].has_rank()) continue;
    std::vector<Dim> dims(types[i].dims().begin(), types[i].dims().end());
    const std::int64_t axis = scan_axis(scan, "scan_input_axes", i - states);
    dims.erase(dims.begin() + to_position(axis, dims.size()));
    types[i] = Type::tensor(types[i].dtype(), dims);
  }
  settle(scan.typing(), body, types, std::span(types).first(states));
  return types;
}

std::vector<Type> sequence_map_parameters(const TypedNode& map) {
  std::vector<Type> types(map.operand_count());
  for (std::size_t i = 0; i < types.size(); ++i) {
    const Type given = map.type(i);
    types[i] = given.elements().empty() ? given : given.elements().front();
  }
  return types;
}

std::vector<Type> parameters_of(const TypedNode& owner, RegionId body) try {
  if (!owner.is_standard()) return {};
  const std::string_view op = owner.graph().op(owner.node()).str();
  if (op == "Loop") return loop_parameters(owner, body);
  if (op == "Scan") return scan_parameters(owner, body);
  if (op == "SequenceMap") return sequence_map_parameters(owner);
  return {};
} catch (const Error&) {
  return {};
}

constexpr InferenceRule kControlFlowRules[] = {
    {"If", branch},
    {"Loop", loop},
    {"Scan", scan},
    {"SequenceMap", sequence_map},
};

}  // namespace

std::span<const InferenceRule> control_flow_rules() { return kControlFlowRules; }

std::vector<Type> infer_parameters(const Typing& typing, RegionId region) {
  const Graph& graph = typing.graph();
  std::vector<Type> types = parameters_of({typing, graph.owner(region)}, region);
  types.resize(graph.parameters(region).size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    types[i] =
        with_elements_of(types[i], without_shape(typing.model().stated_input(graph, region, i)));
  }
  return types;
}

void infer_call(Site& site, RegionId function) {
  // The body's nodes would take an omitted argument for one that is present.
  std::vector<Type> arguments(site.graph().parameters(function).size());
  std::vector<Dim> given;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!site.has(i)) return;
    arguments[i] = site.named_type(i);
    given.insert(given.end(), arguments[i].dims().begin(), arguments[i].dims().end());
  }
  const auto results = Trial::results(site.typing(), function, arguments);
  if (!results) return;
  const auto is_local = [&](Dim dim) {
    return is_named_after_value(dim) && std::ranges::count(given, dim) == 0;
  };
  for (std::size_t i = 0; i < results->size(); ++i) {
    site.set_type(i, without_dims((*results)[i], is_local));
  }
}

}  // namespace regraft::onnx
