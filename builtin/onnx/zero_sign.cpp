#include "builtin/onnx/zero_sign.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <vector>

#include "engine/graph_internals.h"

namespace regraft::builtin::onnx {
namespace {

/// Bounds the uses that one question visits, and the elements that it reads of a constant.
constexpr std::size_t kMaxWork = 4096;

/// What an op does with the sign of a zero in one operand. Op tables state it as `zero_sign`.
enum class Effect : std::uint8_t { Hides, Passes, Shows };

template <class Predicate>
bool is_constant_with(const Graph& graph, ValueId value, Predicate predicate) {
  const auto tensor = value ? graph.constant(value) : std::nullopt;
  return tensor && tensor->is_numeric() && tensor->size() <= kMaxWork &&
         std::ranges::all_of(tensor->doubles(), predicate);
}

Effect effect_of(const Graph& graph, UseId use) {
  static const Symbol zero_sign("zero_sign");
  static const Symbol add("Add");
  const NodeId user = graph.user(use);
  if (GraphInternals(graph).op_info(graph.op(user)) == nullptr) return Effect::Shows;
  // Only -0.0 + -0.0 is -0.0.
  if (graph.op(user) == add && graph.position(use) < 2 &&
      is_constant_with(graph, graph.operand(user, 1 - graph.position(use)),
                       [](double x) { return x != 0 || !std::signbit(x); })) {
    return Effect::Hides;
  }
  Datum stated = graph.fact(user, zero_sign);
  if (stated.is(Datum::Kind::List)) {
    const List by_operand = stated.as_list();
    stated = graph.position(use) < by_operand.size() ? by_operand[graph.position(use)] : Datum();
  }
  if (stated.is_none() || stated == Datum("passes")) return Effect::Passes;
  return stated == Datum("hides") ? Effect::Hides : Effect::Shows;
}

class Search {
 public:
  explicit Search(const Graph& graph) : graph_(graph) {}

  bool shows(ValueId start) {
    reach(start);
    for (std::size_t work = 0; !pending_.empty();) {
      const ValueId value = pending_.back();
      pending_.pop_back();
      for (const UseId use : graph_.uses(value)) {
        if (++work > kMaxWork || !follow(use)) return true;
      }
    }
    return false;
  }

 private:
  /// False if the sign may show at this use.
  bool follow(UseId use) {
    const NodeId user = graph_.user(use);
    if (graph_.is_result(user)) {
      const RegionId region = graph_.region(user);
      if (graph_.owner(region)) reach_all_of(graph_.owner(region));
      return graph_.owner(region) || region == graph_.main_region();
    }
    const Effect effect = effect_of(graph_, use);
    if (effect == Effect::Passes) reach_all_of(user);
    return effect != Effect::Shows;
  }

  /// The node's outputs, and what its bodies take.
  void reach_all_of(NodeId node) {
    for (const ValueId output : graph_.outputs(node)) reach(output);
    for (const Call& call : graph_.calls(node)) {
      for (const NodeId parameter : graph_.parameters(call.region)) reach(graph_.output(parameter));
    }
  }

  void reach(ValueId value) {
    const DType dtype = graph_.type(value).dtype();
    if (is_integer(dtype) || dtype == DType::Bool) return;
    if (seen_.insert(value).second) pending_.push_back(value);
  }

  const Graph& graph_;
  std::vector<ValueId> pending_;
  std::unordered_set<ValueId> seen_;
};

}  // namespace

bool shows_zero_sign(const Graph& graph, ValueId value) { return Search(graph).shows(value); }

}  // namespace regraft::builtin::onnx
