// Carries out a `PrecisionPlan`. Nodes stay, under their names; only their operands are redirected.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "builtin/onnx/conversions.h"
#include "builtin/onnx/passes.h"
#include "builtin/onnx/precision_plan.h"
#include "regraft/conversion.h"
#include "regraft/tensor_math.h"

namespace regraft::builtin::onnx {
namespace {

/// What was finite stays so, and within `limit`.
Tensor halved(const Tensor& tensor, double limit) {
  return Tensor::deferred(DType::F16, tensor.shape(), [tensor, limit] {
    std::vector<double> elements = tensor.doubles();
    for (double& element : elements) {
      if (std::isfinite(element)) element = std::clamp(element, -limit, limit);
    }
    return Tensor::from_doubles(DType::F16, tensor.shape(), elements);
  });
}

ValueId build_cast(Rewriter& rewriter, ValueId value, DType dtype) {
  return rewriter.graph().output(rewriter.build(
      {.op = Symbol("Cast"), .operands = {value}, .attributes = {{Symbol("to"), dtype}}}));
}

ValueId build_clip(Rewriter& rewriter, ValueId value, double limit) {
  constexpr int kFirstWithOperands = 11;
  NodeSpec spec{.op = Symbol("Clip"), .operands = {value}};
  for (const auto& [name, bound] : {std::pair("min", -limit), std::pair("max", limit)}) {
    if (rewriter.graph().opset() < kFirstWithOperands) {
      spec.attributes.push_back({Symbol(name), bound});
    } else {
      spec.operands.push_back(rewriter.constant(make_tensor(bound, DType::F32)));
    }
  }
  return rewriter.graph().output(rewriter.build(std::move(spec)));
}

/// The value's uses that need it in another type than its node will give.
struct Conversion {
  ValueId value;
  Demand demand = Demand::Half;
  std::vector<UseId> uses;
  bool is_remade = false;
  /// For a Cast: whether what it reads is f16 already.
  bool undoes_cast = false;
};

ValueId build_converted(Rewriter& rewriter, const Conversion& conversion) {
  const Graph& graph = rewriter.graph();
  const ValueId value = conversion.value;
  const NodeId node = graph.producer(value);
  const bool is_mask = conversion.demand == Demand::Mask;
  const double limit = is_mask ? kLargestSafe : kLargestHalf;
  if (conversion.demand == Demand::Single) return build_cast(rewriter, value, DType::F32);
  if (!conversion.is_remade) {
    return build_cast(rewriter, is_mask ? build_clip(rewriter, value, limit) : value, DType::F16);
  }
  if (conversion.undoes_cast) return graph.operand(node, 0);
  if (const auto tensor = graph.constant(value)) {
    const ValueId twin = rewriter.constant(halved(*tensor, limit));
    rewriter.set_name(graph.producer(twin), graph.label(node));
    return twin;
  }
  if (graph.op(node).str() == "Cast")
    return build_cast(rewriter, graph.operand(node, 0), DType::F16);
  const Symbol name("value");
  const Datum filler = graph.attribute(node, name);
  const Tensor single = filler.is_none() ? make_tensor(List{0}, DType::F32) : filler.as_tensor();
  return graph.output(rewriter.build({.op = graph.op(node),
                                      .operands = {graph.operand(node, 0)},
                                      .attributes = {{name, halved(single, limit)}}}));
}

void add_conversions(const Graph& graph, const PrecisionPlan& plan, ValueId value,
                     std::vector<Conversion>& conversions) {
  const auto uses_with = [&](std::initializer_list<Demand> demands) {
    std::vector<UseId> uses;
    std::ranges::copy_if(graph.uses(value), std::back_inserter(uses), [&](UseId use) {
      return std::ranges::count(demands, plan.demand(use)) != 0;
    });
    return uses;
  };
  if (plan.is_half[value.index()]) {
    conversions.push_back({value, Demand::Single, uses_with({Demand::Single, Demand::Exact})});
    return;
  }
  const NodeId node = graph.producer(value);
  const bool is_remade = can_be_remade(graph, value);
  const bool undoes_cast = is_remade && graph.op(node).str() == "Cast" &&
                           graph.type(graph.operand(node, 0)).dtype() == DType::F16;
  conversions.push_back({value, Demand::Mask, uses_with({Demand::Mask}), is_remade, undoes_cast});
  std::vector<UseId> uses = uses_with({Demand::Half});
  // A weight need not stay in f32 for the sake of its shape.
  if (is_remade && !uses.empty()) uses = uses_with({Demand::Half, Demand::Any});
  conversions.push_back({value, Demand::Half, std::move(uses), is_remade, undoes_cast});
}

void refuse_unknown(const Graph& graph, const std::vector<std::string>& kept) {
  for (const std::string& name : kept) {
    bool is_known = graph.op_info(Symbol(name)) != nullptr;
    for_each_op(graph, [&](NodeId node) {
      is_known = is_known || graph.op(node).str() == name || graph.label(node) == name;
    });
    if (!is_known)
      throw Error(fmt::format("cannot keep '{}' in f32: no op or node has that name", name));
  }
}

}  // namespace

void halve_precision(Pass& pass, const std::vector<std::string>& kept) {
  const Graph& graph = pass.graph();
  refuse_unknown(graph, kept);
  const PrecisionPlan plan(graph, kept);
  std::vector<Conversion> conversions;
  std::vector<std::pair<ValueId, Type>> types;
  for (const ValueId value : plan.values) {
    add_conversions(graph, plan, value, conversions);
    if (!plan.is_half[value.index()]) continue;
    const Type type = graph.type(value);
    types.emplace_back(value, type.has_rank() ? Type::tensor(DType::F16, type.dims())
                                              : Type::unranked(DType::F16));
  }
  std::erase_if(conversions, [](const Conversion& conversion) { return conversion.uses.empty(); });

  retype(pass, types, [&] {
    for (const Conversion& conversion : conversions) {
      const bool is_done = pass.apply(graph.producer(conversion.value), [&](Rewriter& rewriter) {
        const ValueId converted = build_converted(rewriter, conversion);
        for (const UseId use : conversion.uses) rewriter.replace(use, converted);
      });
      if (is_done) continue;
      throw Error(
          fmt::format("cannot convert '{}'; --trace tells why", graph.label(conversion.value)));
    }
  });
}

}  // namespace regraft::builtin::onnx
