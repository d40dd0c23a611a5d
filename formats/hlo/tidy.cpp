#include "formats/hlo/tidy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "engine/analysis/lineage.h"
#include "engine/graph/graph_editor.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/remover.h"
#include "formats/hlo/dialect.h"
#include "formats/hlo/syntax/attributes.h"

namespace regraft::hlo {
namespace {

/// `{{0}: (2, {}), ...}` after the operand at `position` has gone.
std::string without_operand(const std::string& aliasing, std::int64_t position) {
  std::vector<std::string> entries;
  for (const auto& [output, operand, index] : read_aliases(aliasing)) {
    if (operand == position) continue;
    entries.push_back(
        fmt::format("{}: ({}, {})", output, operand > position ? operand - 1 : operand, index));
  }
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

class Tidier {
 public:
  Tidier(Graph& graph, Module& module)
      : graph_(graph), internals_(graph), editor_(graph), remover_(graph), module_(module) {}

  void run() {
    describe_new_computations();
    for (pending_ = graph_.regions(); !pending_.empty();) unshare(take_pending());
    for (pending_ = graph_.regions(); !pending_.empty();) prune(take_pending());
  }

 private:
  /// Each is spelt as its caller's is, and runs on the same thread.
  void describe_new_computations() {
    const std::size_t first_new = module_.computations.size();
    module_.computations.resize(graph_.region_limit());
    std::vector<std::size_t> chain;
    std::vector<bool> is_done(graph_.region_limit());
    for (std::size_t index = first_new; index < graph_.region_limit(); ++index) {
      std::size_t model = index;
      for (; model >= first_new && !is_done[model]; model = caller_of(RegionId(model)).index()) {
        is_done[chain.emplace_back(model)] = true;
      }
      const Computation like = module_.computations[model];
      const bool has_thread = like.tail.find("execution_thread") != std::string_view::npos;
      for (; !chain.empty(); chain.pop_back()) {
        module_.computations[chain.back()] = {.tail = has_thread ? like.tail : "",
                                              .has_percent = like.has_percent};
      }
    }
  }

  RegionId caller_of(RegionId region) const {
    const std::vector<Call> callers = graph_.callers(region);
    return callers.empty() ? graph_.main_region() : graph_.region(callers.front().node);
  }

  RegionId take_pending() {
    const RegionId region = pending_.back();
    pending_.pop_back();
    return region;
  }

  bool is_fusion(NodeId node) const { return graph_.op(node) == fusion_; }
  bool is_touched(NodeId node) const {
    return internals_.is_new(node) || internals_.is_edited(node);
  }

  void set_attribute(NodeId node, Symbol name, Datum value) {
    Attributes attributes = graph_.attributes(node);
    assign(attributes, name, std::move(value));
    editor_.set_attributes(node, std::move(attributes));
    editor_.mark_edited(node);
  }

  /// The oldest caller keeps the computation.
  void unshare(RegionId region) {
    std::vector<Call> callers = graph_.callers(region);
    if (std::ranges::none_of(callers, [this](const Call& call) { return is_touched(call.node); })) {
      return;
    }
    std::stable_partition(callers.begin(), callers.end(),
                          [this](const Call& c) { return !is_fusion(c.node); });
    for (const Call& call : std::span(callers).subspan(1)) {
      if (!is_fusion(call.node)) continue;
      const RegionId own = copy(region);
      set_attribute(call.node, call.attribute, own);
      editor_.set_calls(call.node, {{call.node, call.attribute, own}});
      editor_.register_calls(call.node);
    }
  }

  RegionId copy(RegionId original) {
    std::string name;
    do {
      name = fmt::format("{}.clone.{}", graph_.name(original), ++copies_);
    } while (graph_.find_function(name));
    const RegionId region = editor_.add_region(editor_.store(name));
    editor_.declare_function(region);
    editor_.mark_changed(region);
    const Computation& text = module_.computations[original.index()];
    module_.computations.push_back({.tail = text.tail, .has_percent = text.has_percent});

    std::unordered_map<NodeId, NodeId> twins;
    const auto twin_of = [&](ValueId value) {
      return graph_.output(twins.at(graph_.producer(value)));
    };
    for (const NodeId node : graph_.nodes(original).to_vector()) {
      std::vector<ValueId> operands;
      for (const UseId use : graph_.operands(node)) operands.push_back(twin_of(graph_.value(use)));
      const NodeId twin =
          append(region, graph_.op(node), operands, graph_.type(graph_.output(node)));
      twins[node] = twin;
      editor_.set_attributes(twin, graph_.attributes(node));
      for (const ControlId edge : graph_.control_inputs(node).to_vector()) {
        editor_.add_control(twins.at(graph_.source(edge)), twin);
      }
      for (const Call& call : graph_.calls(node)) {
        editor_.add_call(twin, call.attribute, call.region);
        pending_.push_back(call.region);
      }
    }
    for (const NodeId parameter : graph_.parameters(original)) {
      editor_.add_parameter(twins.at(parameter));
    }
    const ValueId root = twin_of(graph_.operand(graph_.result(original), 0));
    editor_.set_results(region, {&root, 1});
    return region;
  }

  void prune(RegionId region) {
    const std::vector<Call> callers = graph_.callers(region);
    if (callers.size() != 1 || !is_fusion(callers[0].node)) return;
    const NodeId fusion = callers[0].node;
    if (!internals_.is_changed(region) && !is_touched(fusion)) return;
    for (const NodeId node : graph_.nodes(region)) remover_.release(node);
    collect();
    copy_bare_result(region);

    const std::span<const NodeId> parameters = graph_.parameters(region);
    if (parameters.size() != graph_.operands(fusion).size()) return;
    for (std::size_t i = parameters.size(); i-- > 0;) {
      if (remover_.is_unused(graph_.parameters(region)[i])) drop_parameter(fusion, region, i);
    }
    const Symbol number(kParameterNumber);
    for (std::size_t i = 0; const NodeId parameter : graph_.parameters(region)) {
      if (graph_.attribute(parameter, number) != Datum(i)) set_attribute(parameter, number, i);
      ++i;
    }
    collect();
  }

  /// XLA aborts on a fusion that has nothing but a parameter.
  void copy_bare_result(RegionId region) {
    const UseId result = graph_.operands(graph_.result(region))[0];
    const ValueId value = graph_.value(result);
    if (!graph_.is_parameter(graph_.producer(value))) return;
    editor_.set_operand(result,
                        graph_.output(append(region, Symbol("Copy"), {value}, graph_.type(value))));
    editor_.mark_changed(region);
  }

  NodeId append(RegionId region, Symbol op, const std::vector<ValueId>& operands, Type type) {
    const NodeId node =
        editor_.add_draft(region, {.op = op}, std::vector<ValueId>(operands.size()), {});
    editor_.set_live(node, true);
    editor_.link(node, NodeId());
    editor_.declare_type(graph_.output(node), type);
    for (const UseId use : graph_.operands(node)) {
      editor_.set_operand(use, operands[graph_.position(use)]);
    }
    return node;
  }

  void drop_parameter(NodeId fusion, RegionId region, std::size_t position) {
    const NodeId parameter = graph_.parameters(region)[position];
    editor_.remove_parameter(parameter);
    remover_.remove(parameter);
    module_.computations[region.index()].has_lost_parameter = true;

    const NodeId source = graph_.producer(graph_.operand(fusion, position));
    editor_.remove_operand(graph_.operands(fusion)[position]);
    remover_.release(source);
    pending_.push_back(graph_.region(fusion));
    const auto is_source = [&](ControlId edge) { return graph_.source(edge) == source; };
    const auto edges = graph_.control_inputs(fusion);
    if (lineage_.matters(source) && std::none_of(edges.begin(), edges.end(), is_source)) {
      editor_.add_control(source, fusion);
    }
    const Symbol aliasing("output_to_operand_aliasing");
    if (const Datum text = graph_.attribute(fusion, aliasing); text.is(Datum::Kind::String)) {
      set_attribute(fusion, aliasing, without_operand(text.as_string(), position));
    }
  }

  void collect() {
    std::vector<NodeId> survivors;
    remover_.collect(survivors);
  }

  const Graph& graph_;
  GraphInternals internals_;
  GraphEditor editor_;
  Remover remover_;
  Lineage lineage_{graph_};
  Module& module_;
  Symbol fusion_{"Fusion"};
  std::vector<RegionId> pending_;
  std::size_t copies_ = 0;
};

}  // namespace

void tidy_computations(Graph& graph, Module& module) {
  if (module.input) Tidier(graph, module).run();
}

}  // namespace regraft::hlo
