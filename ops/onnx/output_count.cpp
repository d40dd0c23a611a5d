#include "ops/onnx/output_count.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "ops/onnx/opsets.h"
#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft::onnx {
namespace {

using Kind = Datum::Kind;

std::size_t result_count(const Graph& graph, RegionId region) {
  return graph.operands(graph.result(region)).size();
}

/// How many parts a Split gives, if its attributes or operands tell.
std::optional<std::size_t> part_count(const Graph& graph, const NodeSpec& spec) {
  std::int64_t count = 0;
  for (const auto& [name, value] : spec.attributes) {
    if (name.str() == "num_outputs" && value.is(Kind::Int)) count = value.as_int();
    if (name.str() == "split" && value.is(Kind::List)) count = std::ssize(value.as_list());
  }
  if (spec.operands.size() > 1 && spec.operands[1]) {
    const Type sizes = graph.type(spec.operands[1]);
    if (sizes.is_static() && sizes.dims().size() == 1) count = sizes.dims()[0].size();
  }
  if (count > static_cast<std::int64_t>(limits::kListSize)) {
    throw Error(fmt::format("a Split cannot have more than {} outputs", limits::kListSize));
  }
  return count > 0 ? std::optional<std::size_t>(count) : std::nullopt;
}

/// An attention that is given a cache gives the longer one too.
std::optional<std::size_t> count_with_cache(const NodeSpec& spec) {
  struct Cached {
    std::string_view op;
    std::size_t operand;
    std::size_t outputs;
  };
  static constexpr Cached kOps[] = {{"Attention", 4, 3},
                                    {"com.microsoft::Attention", 4, 2},
                                    {"com.microsoft::GroupQueryAttention", 3, 3},
                                    {"com.microsoft::MultiHeadAttention", 6, 3},
                                    {"com.microsoft::QAttention", 8, 2}};
  static constexpr std::size_t kEarliest = std::ranges::min(kOps, {}, &Cached::operand).operand;
  if (spec.operands.size() <= kEarliest) return std::nullopt;
  for (const auto& [op, operand, outputs] : kOps) {
    if (operand < spec.operands.size() && spec.operands[operand] && spec.op.str() == op) {
      return outputs;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::size_t> output_count(const Graph& graph, const NodeSpec& spec,
                                        std::optional<std::size_t> of_like) {
  static const Symbol split("Split");
  if (spec.op == split) {
    if (const auto parts = part_count(graph, spec)) return parts;
  }
  const bool is_tabled = graph.op_info(spec.op) != nullptr;
  if (const RegionId function = is_tabled ? RegionId() : graph.find_function(spec.op.str())) {
    return result_count(graph, function);
  }
  if (const auto count = count_with_cache(spec)) return std::max(*count, of_like.value_or(0));
  if (of_like) return of_like;
  for (const Attribute& attribute : spec.attributes) {
    if (!is_tabled || !attribute.value.is(Kind::Region)) continue;
    // The first result of a Loop's body is its condition.
    const std::size_t results = result_count(graph, attribute.value.as_region());
    return spec.op == kLoopOp && results > 0 ? results - 1 : results;
  }
  if (spec.op == split) throw Error("Split needs sizes, num_outputs or @type to tell its outputs");
  return std::nullopt;
}

}  // namespace regraft::onnx
