#include "builtin/onnx/zero_sign.h"

#include <cmath>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace regraft::builtin::onnx {
namespace {

/// Bounds the uses that one question visits.
constexpr std::size_t kMostUsesFollowed = 1024;

/// What an op does with the sign of a zero in one operand. Op tables state it as `zero_sign`.
enum class Effect : std::uint8_t { Hides, Passes, Shows };

/// Whether the use's node has two operands, and the other is a constant whose elements all pass.
bool is_beside(const Graph& graph, UseId use, bool (*passes)(double)) {
  const NodeId user = graph.user(use);
  if (graph.operands(user).size() != 2) return false;
  const ValueId other = graph.operand(user, 1 - graph.position(use));
  const auto tensor = other ? graph.constant(other) : std::nullopt;
  if (!tensor || !tensor->is_numeric()) return false;
  for (std::size_t i = 0; i < tensor->size(); ++i) {
    if (!passes(tensor->double_at(i))) return false;
  }
  return true;
}

/// Only -0.0 + -0.0 is -0.0. Which zero wins a Min or a Max is up to the runtime.
bool is_hidden_by_constant(const Graph& graph, UseId use) {
  const std::string_view op = graph.op(graph.user(use)).str();
  if (op == "Add")
    return is_beside(graph, use, [](double x) { return x != 0 || !std::signbit(x); });
  if (op == "Max") return is_beside(graph, use, [](double x) { return x >= 0; });
  return op == "Min" && is_beside(graph, use, [](double x) { return x <= 0; });
}

Effect effect_of(const Graph& graph, UseId use) {
  static const Symbol zero_sign("zero_sign");
  const NodeId user = graph.user(use);
  if (graph.op_info(graph.op(user)) == nullptr) return Effect::Shows;
  if (is_hidden_by_constant(graph, use)) return Effect::Hides;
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
        if (++work > kMostUsesFollowed || !follow(use)) return true;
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
