// A sweep forwards finds what each value may hold, and which nodes need range. A sweep backwards
// settles the nodes that could go either way by what their users want.
#include "builtin/onnx/precision_plan.h"

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>
#include <map>

#include "builtin/onnx/magnitudes.h"
#include "builtin/onnx/passages.h"
#include "builtin/onnx/ports.h"
#include "builtin/onnx/ranges.h"
#include "ops/onnx/opsets.h"

namespace regraft::builtin::onnx {
namespace {

/// Below this, too few of f16's bits are left.
constexpr double kSmallestSafe = 0x1p-20;

class Planner {
 public:
  Planner(const Graph& graph, std::span<const std::string> kept, PrecisionPlan& plan)
      : graph_(graph),
        kept_(kept),
        plan_(plan),
        facts_(graph.value_limit()),
        magnitudes_(graph.value_limit(), 1),
        choices_(graph.node_limit(), Choice::Single) {
    plan.is_half.resize(graph.value_limit());
  }

  void plan() {
    survey(graph_.main_region());
    settle(graph_.main_region());
    list_values(graph_.main_region());
  }

 private:
  struct Facts {
    Range range = Range::Index;
    /// Whether it is f16 whatever its users want.
    bool is_half = false;
    /// Whether it is an input of the model, or elements of one.
    bool is_input = false;
    /// Whether it can be had in f16 without a Cast.
    bool is_free = false;
    /// Whether it is a constant whose elements would all lose precision, or become zero.
    bool is_tiny = false;
    bool is_weight = false;
    /// Whether it comes of a wide value times a matrix, and has not met an f16 one since.
    bool was_wide = false;
  };
  enum class Choice : std::uint8_t { Single, Half, HalfIfAnyUserIs, HalfIfAllUsersAre };

  bool is_single(ValueId value) const {
    return value && graph_.type(value).is_tensor() && graph_.type(value).dtype() == DType::F32;
  }
  Facts& facts(ValueId value) { return facts_[value.index()]; }

  void demand(UseId use, Demand wanted) {
    if (use.index() >= plan_.demands.size()) plan_.demands.resize(2 * std::size_t{use.index()} + 1);
    plan_.demands[use.index()] = wanted;
  }

  void survey(RegionId region) {
    for (const NodeId node : graph_.nodes(region)) {
      const ValueId first = graph_.output(node);
      if (graph_.is_parameter(node)) {
        if (region == graph_.main_region()) facts(first) = {.range = Range::Data, .is_input = true};
      } else if (const auto tensor = first ? graph_.constant(first) : std::nullopt) {
        survey_constant(first, *tensor);
      } else if (!graph_.calls(node).empty()) {
        survey_subgraphs(node);
      } else {
        survey_op(node);
      }
    }
  }

  void survey_constant(ValueId value, const Tensor& tensor) {
    const DType dtype = tensor.dtype();
    if (facts(value).is_free || (dtype != DType::F32 && dtype != DType::I32 && dtype != DType::I64))
      return;
    magnitudes_[value.index()] = magnitude_of(tensor);
    if (is_single(value)) facts(value) = constant_facts(tensor, magnitudes_[value.index()]);
  }

  static Facts constant_facts(const Tensor& tensor, double largest) {
    constexpr double kSmallestNormal = 0x1p-14;
    const bool is_weight = std::ranges::count_if(tensor.shape(), [](auto n) { return n > 1; }) > 1;
    const Range usual = is_weight ? Range::Data : Range::Index;
    return {.range = largest > kLargestSafe ? Range::Huge : usual,
            .is_free = true,
            .is_tiny = largest > 0 && largest < kSmallestNormal,
            .is_weight = is_weight};
  }

  // Ranges only grow, so a loop's body is surveyed a few times at most.
  void survey_subgraphs(NodeId node) {
    const std::vector<Passage> passages = passages_of(graph_, node);
    const auto flow = [&] {
      bool changed = false;
      for (const Passage& passage : passages) changed |= join(passage);
      return changed;
    };
    flow();
    do {
      for (const Call& call : graph_.calls(node)) {
        if (!graph_.owner(call.region)) continue;
        for (const NodeId parameter : graph_.parameters(call.region)) {
          if (passages.empty()) facts(graph_.output(parameter)).range = Range::Data;
        }
        survey(call.region);
      }
    } while (flow() && !graph_.operands(node).empty() && graph_.op(node) != regraft::onnx::kIfOp);
    for (const ValueId output : graph_.outputs(node)) {
      if (passages.empty()) facts(output).range = Range::Data;
    }
  }

  /// Whether more has become known of its values.
  bool join(const Passage& passage) {
    const auto carries_single = [&](UseId use) { return is_single(graph_.value(use)); };
    if (passage.values.empty() || !std::ranges::all_of(passage.sources, carries_single) ||
        !std::ranges::all_of(passage.values, [&](ValueId value) { return is_single(value); })) {
      return false;
    }
    const Facts before = facts(passage.values.front());
    const double former = magnitudes_[passage.values.front().index()];
    Facts after = before;
    double magnitude = former;
    for (const UseId use : passage.sources) {
      const Facts& source = facts(graph_.value(use));
      magnitude = std::max(magnitude, magnitudes_[graph_.value(use).index()]);
      after.range = std::max(after.range, source.is_tiny ? Range::Wide : source.range);
      after.is_half |= source.is_half || source.is_weight;
    }
    // What grows with each iteration, however slowly, must be seen to in a few surveys.
    constexpr double kLeastGrowth = 8;
    if (magnitude > former) magnitude = std::max(magnitude, kLeastGrowth * former);
    if (magnitude > kLargestSafe) after.range = Range::Huge;
    if (after.range > Range::Data) magnitude = former;
    after.is_half &= after.range <= Range::Data;
    for (const ValueId value : passage.values) {
      magnitudes_[value.index()] = magnitude;
      facts(value) = after;
      plan_.is_half[value.index()] = after.is_half;
    }
    for (const UseId use : passage.sources)
      demand(use, after.is_half ? Demand::Half : Demand::Single);
    return after.range != before.range || after.is_half != before.is_half || magnitude > former;
  }

  /// Whether the signature lets that operand be f16.
  bool can_halve(UseId use) const {
    const OpInfo* const op = graph_.op_info(graph_.op(graph_.user(use)));
    if (!is_single(graph_.value(use)) || op == nullptr || is_listed(graph_, use, exact_))
      return false;
    const Port* const port = port_at(op->operands, graph_.position(use));
    return !op->has_signature || (port != nullptr && takes(*op, *port, DType::F16));
  }

  /// Whether the output has the type of operands that can be f16.
  bool follows_operands(ValueId output) const {
    const NodeId node = graph_.producer(output);
    const OpInfo* const op = graph_.op_info(graph_.op(node));
    if (!is_single(output) || op == nullptr) return false;
    if (!op->has_signature) return true;
    const Port* const port = port_at(op->outputs, graph_.position(output));
    return port != nullptr && !port->type_variable.empty() &&
           std::ranges::any_of(graph_.operands(node), [&](UseId use) {
             return can_halve(use) && port_at(op->operands, graph_.position(use))->type_variable ==
                                          port->type_variable;
           });
  }

  bool is_convertible(NodeId node) const {
    const auto is_typed = [&](ValueId value) {
      return !value || graph_.type(value).dtype() != DType::Unknown;
    };
    const ValueId first = graph_.output(node);
    return std::ranges::count(kept_, graph_.op(node).str()) == 0 &&
           std::ranges::count(kept_, graph_.label(node)) == 0 &&
           std::ranges::any_of(graph_.operands(node), [&](UseId use) { return can_halve(use); }) &&
           std::ranges::all_of(graph_.operands(node),
                               [&](UseId use) { return is_typed(graph_.value(use)); }) &&
           std::ranges::all_of(
               graph_.outputs(node),
               [&](ValueId value) { return graph_.uses(value).empty() || is_typed(value); }) &&
           (!is_single(first) || follows_operands(first));
  }

  /// The operand's range as far as it bears on its node.
  Range range_as_operand(UseId use, Role role) {
    const ValueId value = graph_.value(use);
    const Facts& known = facts(value);
    if (known.is_tiny) {
      if (role == Role::Multiplies || role == Role::Divides || known.is_weight) return Range::Huge;
      if (role != Role::Contracts) return Range::Wide;
    }
    const bool is_clamped =
        known.range > Range::Data && (is_listed(graph_, use, masks_) ||
                                      (graph_.constant(value) && is_listed(graph_, use, bounds_)));
    return is_clamped ? Range::Index : known.range;
  }

  void survey_op(NodeId node) {
    const Role role = role_of(graph_, node);
    std::vector<Range> ranges;
    Facts any;
    std::size_t casts = 0;
    for (const UseId use : graph_.operands(node)) {
      if (!is_single(graph_.value(use))) continue;
      const Facts& operand = facts(graph_.value(use));
      if (is_listed(graph_, use, exact_) && graph_.position(use) > 0) continue;
      ranges.push_back(range_as_operand(use, role));
      any.is_half |= operand.is_half || operand.is_weight;
      any.is_input |= operand.is_input;
      any.was_wide |= operand.was_wide;
      casts += operand.is_free ? 0 : 1;
    }
    const Range widest = ranges.empty() ? Range::Index : std::ranges::max(ranges);
    const Range result = weigh(node, role, ranges);
    const bool stays_wide = any.was_wide && !any.is_half;
    const ValueId first = graph_.output(node);
    const bool is_remade = first && can_be_remade(graph_, first);

    const auto gains_nothing = [&] {
      return !any.is_half && role != Role::Moves && (widest == Range::Index || !is_single(first));
    };

    Choice& choice = choices_[node.index()];
    if (role == Role::Single || role == Role::Indifferent ||
        std::max(widest, result) > Range::Data || stays_wide || !is_convertible(node) ||
        gains_nothing()) {
      choice = Choice::Single;
    } else if (any.is_half) {
      choice = Choice::Half;
    } else if (role == Role::Moves) {
      choice = casts <= 1 ? Choice::HalfIfAllUsersAre : Choice::Single;
    } else {
      choice = any.is_input || role == Role::Contracts ? Choice::Half : Choice::HalfIfAnyUserIs;
    }
    for (const ValueId output : graph_.outputs(node)) {
      facts(output) = {.range = result,
                       .is_half = choice == Choice::Half && follows_operands(output),
                       .is_input = any.is_input && role == Role::Moves,
                       .is_free = is_remade || (choice == Choice::HalfIfAllUsersAre && casts == 0),
                       .was_wide = role == Role::Contracts ? widest > Range::Data
                                                           : stays_wide && role != Role::Bounds};
    }
  }

  /// Notes the magnitude of the node's results, and gives their range. `ranges` are those of its
  /// f32 operands.
  Range weigh(NodeId node, Role role, std::span<const Range> ranges) {
    Range range = ranges.empty() ? source_range(node) : result_range(role, ranges);
    double magnitude = result_magnitude(graph_, node, role, magnitudes_);
    if (is_single(graph_.output(node))) {
      // Dividing by a wide value undoes the factors that both have had.
      const bool is_normalised = role != Role::Bounds && std::ranges::any_of(ranges, [](Range one) {
                                   return one > Range::Data;
                                 });
      const bool vanishes = (role == Role::Multiplies || role == Role::Divides) && magnitude > 0 &&
                            magnitude < kSmallestSafe;
      if (range <= Range::Data && !is_normalised && (magnitude > kLargestSafe || vanishes)) {
        // A large integer is mostly a count, by which a sum is about to be divided.
        range = ranges.empty() ? Range::Wide : Range::Huge;
      }
      // A weight's largest element says little of a sum of products, so it does not carry over.
      if (range > Range::Data || is_normalised || role == Role::Contracts) magnitude = 1;
    }
    for (const ValueId output : graph_.outputs(node)) magnitudes_[output.index()] = magnitude;
    return range;
  }

  /// For a node without f32 operands.
  Range source_range(NodeId node) const {
    const Datum filler = graph_.attribute(node, Symbol("value"));
    if (filler.is(Datum::Kind::Tensor) && filler.as_tensor().dtype() == DType::F32) {
      const Facts constant = constant_facts(filler.as_tensor(), magnitude_of(filler.as_tensor()));
      return constant.is_tiny ? Range::Wide : constant.range;
    }
    Range range = Range::Index;
    for (const UseId use : graph_.operands(node)) {
      const ValueId value = graph_.value(use);
      if (!value || is_single(value)) continue;
      const DType dtype = graph_.type(value).dtype();
      if (dtype == DType::Unknown || is_float(dtype)) range = Range::Data;
    }
    return range;
  }

  void settle(RegionId region) {
    const std::vector<NodeId> nodes = graph_.nodes(region).to_vector();
    for (const NodeId node : boost::adaptors::reverse(nodes)) {
      for (const Call& call : graph_.calls(node)) {
        if (graph_.owner(call.region)) settle(call.region);
      }
      if (graph_.calls(node).empty() && !graph_.is_hidden(node)) settle_op(node);
    }
  }

  void settle_op(NodeId node) {
    std::map<Demand, std::size_t> wanted;
    for (const ValueId output : graph_.outputs(node)) {
      if (!is_single(output)) continue;
      for (const UseId use : graph_.uses(output)) ++wanted[plan_.demand(use)];
    }
    wanted.erase(Demand::Any);
    const Role role = role_of(graph_, node);
    const bool gives_exact = wanted.contains(Demand::Exact) && role != Role::Contracts &&
                             (wanted.size() == 1 || role == Role::Bounds) && !reads_weight(node);
    // A Softmax must give its smallest results to a Log, but may take an f16 product.
    const bool is_exact = gives_exact && role != Role::Bounds;
    const Choice choice = gives_exact ? Choice::Single : choices_[node.index()];
    const bool is_half =
        choice == Choice::Half || (wanted.contains(Demand::Half) &&
                                   (choice == Choice::HalfIfAnyUserIs ||
                                    (choice == Choice::HalfIfAllUsersAre && wanted.size() == 1)));
    for (const ValueId output : graph_.outputs(node)) {
      plan_.is_half[output.index()] = is_half && follows_operands(output);
    }
    for (const UseId use : graph_.operands(node)) {
      if (!is_single(graph_.value(use))) continue;
      if (is_exact || is_listed(graph_, use, exact_)) {
        demand(use, Demand::Exact);
      } else if (role == Role::Indifferent) {
        demand(use, Demand::Any);
      } else if (is_half && can_halve(use)) {
        const bool is_large = facts(graph_.value(use)).range > Range::Data;
        demand(use, is_large && is_listed(graph_, use, masks_) ? Demand::Mask : Demand::Half);
      }
    }
  }

  bool reads_weight(NodeId node) {
    return std::ranges::any_of(graph_.operands(node), [&](UseId use) {
      return graph_.value(use) && facts(graph_.value(use)).is_weight;
    });
  }

  void list_values(RegionId region) {
    for (const NodeId node : graph_.nodes(region)) {
      for (const Call& call : graph_.calls(node)) {
        if (graph_.owner(call.region)) list_values(call.region);
      }
      for (const ValueId value : graph_.outputs(node)) {
        if (is_single(value)) plan_.values.push_back(value);
      }
    }
  }

  const Symbol exact_{"exact_operands"};
  const Symbol masks_{"mask_operands"};
  const Symbol bounds_{"bound_operands"};
  const Graph& graph_;
  std::span<const std::string> kept_;
  PrecisionPlan& plan_;
  /// By value.
  std::vector<Facts> facts_;
  std::vector<double> magnitudes_;
  /// By node.
  std::vector<Choice> choices_;
};

}  // namespace

PrecisionPlan::PrecisionPlan(const Graph& graph, std::span<const std::string> kept) {
  Planner(graph, kept, *this).plan();
}

bool can_be_remade(const Graph& graph, ValueId value) {
  const NodeId node = graph.producer(value);
  const std::string_view op = graph.op(node).str();
  if (op == "ConstantOfShape") return true;
  if (op != "Cast")
    return graph.constant(value) && find(graph.attributes(node), Symbol("sparse_value")) == nullptr;
  const ValueId operand = graph.operand(node, 0);
  const DType source = operand ? graph.type(operand).dtype() : DType::Unknown;
  return source == DType::Bool || is_integer(source) || (is_float(source) && source != DType::F32);
}

}  // namespace regraft::builtin::onnx
