#include "ops/onnx/dims/empty_dims.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "ops/onnx/inference/inference.h"

namespace regraft::onnx {
namespace {

/// Each dim that is asked about costs a walk of the whole graph.
constexpr std::size_t kMaxProbedDims = 8;

/// Walks the main graph with some dims set to 0, until sizes clash.
class Probe final : public Walk {
 public:
  explicit Probe(const Typing& outer)
      : Walk(outer.graph(), outer.model()), types_(graph().value_limit()) {}

  bool finds_no_clash(const std::vector<Symbol>& names) {
    std::vector<Type> inputs = held_parameters(graph().main_region());
    for (Type& type : inputs) {
      if (!type.has_rank()) continue;
      std::vector<Dim> dims(type.dims().begin(), type.dims().end());
      for (const Symbol name : names) std::ranges::replace(dims, Dim::named(name), Dim(0));
      type = Type::tensor(type.dtype(), dims);
    }
    return walk(graph().main_region(), inputs);
  }

  Type of(ValueId value) const override { return types_[value.index()]; }

 private:
  void record(ValueId value, Type type) override { types_[value.index()] = type; }

  std::optional<Inferred> infer(NodeId node) override {
    // Runtimes are more lenient with empty operands of some other ops, such as Concat.
    static constexpr std::string_view kStrictOps[] = {"Add",     "Div", "MatMul", "Mul",
                                                      "Reshape", "Sub", "Where"};
    Inferred inferred = infer_node(*this, node);
    const bool clashes = inferred.is_invalid && graph().region(node) == graph().main_region() &&
                         std::ranges::count(kStrictOps, graph().op(node).str()) != 0;
    if (clashes) return std::nullopt;
    return inferred;
  }

  std::vector<Type> types_;
};

}  // namespace

bool can_be_empty(const Typing& typing, Extent size) {
  const Symbol name = size.name();
  ModelFacts::Memory& memory = typing.model().memory();
  auto& verdicts = memory.can_be_empty;
  // A graph that has lost a quarter of its nodes may show a clash that its detours hid.
  const std::size_t nodes = typing.graph().node_count();
  if (memory.probed_nodes == 0 || nodes < memory.probed_nodes / 4 * 3) {
    std::erase_if(verdicts, [](const auto& verdict) { return verdict.second; });
    memory.probed_nodes = nodes;
  }
  if (const auto found = verdicts.find(name); found != verdicts.end()) return found->second;
  if (verdicts.size() == kMaxProbedDims) return true;
  std::vector<Symbol> dims = vanishing_dims(size);
  std::erase_if(dims, [&](Symbol dim) { return !typing.model().is_input_dim(dim); });
  if (dims.empty()) return true;
  // The walk may ask again.
  verdicts[name] = true;
  const bool verdict = Probe(typing).finds_no_clash(dims);
  verdicts[name] = verdict;
  return verdict;
}

}  // namespace regraft::onnx
