#include "formats/onnx/interface/cutting.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>

#include "engine/graph/graph_internals.h"
#include "engine/graph/id_set.h"
#include "engine/graph/remover.h"
#include "engine/graph/search.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

using Entry = Signature::Entry;

const Entry* entry_for(const std::vector<Entry>& entries, ValueId value) {
  const auto found = std::ranges::find(entries, value, &Entry::value);
  return found == entries.end() ? nullptr : &*found;
}

class Cutter {
 public:
  explicit Cutter(Signature& signature)
      : signature_(signature), graph_(signature.graph()), editor_(signature.graph()) {}

  void cut(const InterfaceEdits& edits) {
    // Types are taken while the whole graph is there to infer them.
    std::vector<Entry> inputs = entries(edits.inputs, signature_.inputs);
    if (!edits.outputs.empty()) signature_.outputs = entries(edits.outputs, signature_.outputs);
    for (Entry& input : inputs) {
      if (!graph_.is_parameter(graph_.producer(input.value))) feed(input);
      needed_.insert(graph_.producer(input.value));
    }
    for (const Entry& input : signature_.inputs) {
      if (entry_for(inputs, input.value) == nullptr) inputs.push_back(input);
    }
    signature_.inputs = std::move(inputs);
    find_needed();
    remove_the_rest();
    signature_.retype();
  }

 private:
  std::vector<Entry> entries(std::span<const std::string> names,
                             const std::vector<Entry>& present) const {
    std::vector<Entry> chosen;
    for (const std::string& name : names) {
      const ValueId value = signature_.value_named(name);
      const Entry* const entry = entry_for(present, value);
      chosen.push_back(entry != nullptr ? *entry : Entry{value, type_at_cut(value)});
    }
    return chosen;
  }

  Type type_at_cut(ValueId value) const {
    Type type = without_other_names(graph_.type(value), signature_.model().input_dims);
    // Past a custom op, only the file can tell.
    for (const std::vector<Entry>* stated : {&signature_.outputs, &signature_.descriptions}) {
      const Entry* const entry = entry_for(*stated, value);
      if (entry != nullptr && !type.has_rank() && entry->type.has_rank()) type = entry->type;
    }
    if (type.is_unknown() || (type.is_tensor() && type.dtype() == DType::Unknown)) {
      throw Error(fmt::format("cannot cut at '{}': neither inference nor value_info gives its type",
                              graph_.name(value)));
    }
    return type;
  }

  /// Puts a new input of the same name in the value's place.
  void feed(Entry& input) {
    const NodeId first = graph_.nodes(graph_.main_region()).front();
    const NodeId node = editor_.add_node(graph_.main_region(), {.op = kInputOp, .hidden = true});
    editor_.unlink(node);
    editor_.link(node, first);
    editor_.add_parameter(node);
    const ValueId former = std::exchange(input.value, graph_.output(node));
    editor_.set_name(input.value, graph_.name(former));
    while (const UseId use = graph_.uses(former).front()) editor_.set_operand(use, input.value);
    signature_.substitute(former, input.value);
    // Its node may stay for another output.
    signature_.model().shadowing.push_back(former);
  }

  void need(ValueId value) {
    const std::size_t first = needed_.size();
    if (!value || !needed_.insert(graph_.producer(value))) return;
    const auto append_inputs = [&](NodeId node, std::vector<NodeId>& inputs) {
      GraphInternals(graph_).append_predecessors(node, inputs);
    };
    close_over(needed_, scratch_, append_inputs, first);
  }

  bool is_needed(ValueId value) const { return value && needed_.contains(graph_.producer(value)); }

  void find_needed() {
    for (const Entry& output : signature_.outputs) need(output.value);
    for (const ValueId value : signature_.kept) need(value);
    std::erase_if(signature_.annotations, [&](const Signature::Annotation& annotation) {
      return !is_needed(annotation.values.front());
    });
    for (const Signature::Annotation& annotation : signature_.annotations) {
      for (const ValueId value : annotation.values) need(value);
    }
  }

  void remove_the_rest() {
    for (auto* const entries : {&signature_.inputs, &signature_.listed, &signature_.descriptions}) {
      std::erase_if(*entries, [&](const Entry& entry) { return !is_needed(entry.value); });
    }
    const RegionId main = graph_.main_region();
    while (!graph_.parameters(main).empty()) {
      editor_.remove_parameter(graph_.parameters(main).back());
    }
    for (const Entry& input : signature_.inputs) {
      editor_.add_parameter(graph_.producer(input.value));
    }
    for (const UseId use : graph_.operands(graph_.result(main))) editor_.set_operand(use, {});
    Remover remover(signature_.graph());
    const std::vector<NodeId> nodes = graph_.nodes(main).to_vector();
    for (const NodeId node : boost::adaptors::reverse(nodes)) {
      if (!needed_.contains(node)) remover.remove(node);
    }
  }

  Signature& signature_;
  const Graph& graph_;
  GraphEditor editor_;
  IdSet<NodeId> needed_;
  std::vector<NodeId> scratch_;
};

}  // namespace

void cut(Signature& signature, const InterfaceEdits& edits) { Cutter(signature).cut(edits); }

}  // namespace regraft::onnx
