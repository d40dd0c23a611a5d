#include "builtin/buffers/aliases.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "builtin/core/core.h"
#include "regraft/error.h"
#include "regraft/operators.h"

namespace regraft::builtin {
namespace {

using Kind = Datum::Kind;
/// The position of an output or an operand, and then a path into its tuples.
using Place = std::vector<std::int64_t>;

/// `None` has no entries, and anything but a list is the only one.
List entries_of(const Datum& datum) {
  if (datum.is_none()) return {};
  return datum.is(Kind::List) ? datum.as_list() : List{datum};
}

Place to_place(const Datum& datum) { return Datum(entries_of(datum)).as_ints(); }

/// Reads HLO's `{{1}: (2, {0}), ...}` as the `refs` fact would give it: `[[[0, 1], [2, 0]], ...]`.
List parse_operand_aliasing(std::string_view text) {
  List refs;
  List output{0};
  List operand;
  bool in_operand = false;
  while (!text.empty()) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error == std::errc()) (in_operand ? operand : output).emplace_back(number);
    if (text.front() == '(') in_operand = true;
    if (text.front() == ')') {
      refs.emplace_back(List{std::exchange(output, List{0}), std::exchange(operand, {})});
      in_operand = false;
    }
    text.remove_prefix(std::max<std::size_t>(end - text.begin(), 1));
  }
  return refs;
}

class NodeReader {
 public:
  NodeReader(const Graph& graph, NodeId node, LeafFinder& leaves, Aliases& aliases)
      : graph_(graph), node_(node), leaves_(leaves), aliases_(aliases) {}

  void read() {
    static const Symbol kRefs("refs");
    static const Symbol kOperandAliasing("output_to_operand_aliasing");
    for (const Datum& ref : entries_of(graph_.fact(node_, kRefs))) read_ref(ref.as_list());
    if (const Datum* const text = find(graph_.attributes(node_), kOperandAliasing)) {
      for (const Datum& ref : parse_operand_aliasing(text->as_string())) read_ref(ref.as_list());
    }
    read_named_refs();
    const List subgraphs = subgraph_entries();
    for (const Datum& entry : subgraphs) read_subgraph(entry.as_list(), subgraphs.size() > 1);
  }

 private:
  Alias pair(const Leaves& first, const Leaves& second) const {
    if (first.count != second.count) {
      throw Error(fmt::format("{} has {} leaves where its counterpart {} has {}",
                              graph_.label(first.value), first.count, graph_.label(second.value),
                              second.count));
    }
    return {first, second};
  }

  void read_ref(const List& ref) {
    if (ref.size() != 2) throw Error("a ref must be [output, operand]");
    const Place output = to_place(ref[0]);
    const Place operand = to_place(ref[1]);
    if (output.empty() || operand.empty()) throw Error("a ref has no source index");
    const ValueId target = graph_.output(node_, output[0]);
    const ValueId source = graph_.operand(node_, operand[0]);
    if (!target) throw Error(fmt::format("its missing output {} is a ref", output[0]));
    if (!source) throw Error(fmt::format("an output is a ref of its missing input {}", operand[0]));
    aliases_.refs.push_back(pair(leaves_.find(target, std::span(output).subspan(1)),
                                 leaves_.find(source, std::span(operand).subspan(1))));
  }

  void read_named_refs() {
    static const Symbol kSource("_ref_from_node");
    static const Symbol kSourceIndex("_ref_from_index");
    const Datum* const named = find(graph_.attributes(node_), kSource);
    if (named == nullptr) return;
    const List sources = entries_of(*named);
    const List indices = entries_of(graph_.attribute(node_, kSourceIndex));
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const std::string& source = sources[i].as_string();
      if (source.empty()) continue;
      if (i >= indices.size()) {
        throw Error(fmt::format("the ref to '{}' has no source index (_ref_from_index)", source));
      }
      if (!graph_.output(node_, i)) throw Error(fmt::format("its missing output {} is a ref", i));
      aliases_.named_refs.push_back({graph_.output(node_, i), source, indices[i].as_int()});
    }
  }

  /// The `subgraphs` fact. An op that is a function's name has the identity mapping.
  List subgraph_entries() const {
    static const Symbol kSubgraphs("subgraphs");
    static const Symbol kOp("op");
    const auto positions = [](std::size_t count) {
      List all(count);
      for (std::size_t i = 0; i < count; ++i) all[i] = i;
      return all;
    };
    for (const Call& call : graph_.calls(node_)) {
      if (call.attribute != kOp) continue;
      return {Datum(List{"", call.region, positions(graph_.operands(node_).size()),
                         positions(graph_.outputs(node_).size())})};
    }
    return entries_of(graph_.fact(node_, kSubgraphs));
  }

  void read_subgraph(const List& entry, bool has_siblings) {
    if (entry.size() != 4 && entry.size() != 5) {
      throw Error("a subgraph must be [role, graph, inputs, outputs], with or without carried");
    }
    const std::string role = str(&graph_, entry[0]);
    if (entry[1].is_none()) throw Error(fmt::format("its subgraph '{}' is missing", role));
    CallSite site{node_, has_siblings ? role : "", region_of(graph_, entry[1])};
    bind_parameters(site, entry[2].as_list());
    bind_results(site, entry[3].as_list());
    if (entry.size() == 5) bind_carried(site, entry[4].as_list());
    aliases_.call_sites.push_back(std::move(site));
  }

  /// Where `mapping` sends position `i`, among `count`; empty if it lists that one as unbound.
  std::optional<std::size_t> counterpart(const CallSite& site, std::string_view what,
                                         const List& mapping, std::size_t i,
                                         std::size_t count) const {
    if (i < mapping.size() && mapping[i].is_none()) return std::nullopt;
    if (i < mapping.size() && static_cast<std::size_t>(mapping[i].as_int()) < count) {
      return mapping[i].as_int();
    }
    const std::string_view name = site.role.empty() ? graph_.name(site.region) : site.role;
    throw Error(fmt::format("{} {} of its subgraph '{}' has no counterpart", what, i, name));
  }

  /// An omitted operand has no buffer.
  void bind(CallSite& site, ValueId first, ValueId second) {
    if (first && second) site.boundary.push_back(pair(leaves_.find(first), leaves_.find(second)));
  }

  void bind_parameters(CallSite& site, const List& inputs) {
    const std::span<const NodeId> parameters = graph_.parameters(site.region);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (const auto at =
              counterpart(site, "parameter", inputs, i, graph_.operands(node_).size())) {
        bind(site, graph_.output(parameters[i]), graph_.operand(node_, *at));
      }
    }
  }

  void bind_results(CallSite& site, const List& outputs) {
    const NodeId result = graph_.result(site.region);
    for (std::size_t i = 0; i < graph_.operands(result).size(); ++i) {
      if (const auto at = counterpart(site, "result", outputs, i, graph_.outputs(node_).size())) {
        bind(site, graph_.operand(result, i), graph_.output(node_, *at));
      }
    }
  }

  void bind_carried(CallSite& site, const List& pairs) {
    const std::span<const NodeId> parameters = graph_.parameters(site.region);
    for (const Datum& carried : pairs) {
      const Place ends = carried.as_ints();
      if (ends.size() != 2) throw Error("a carried value must be [result, parameter]");
      const ValueId result = graph_.operand(graph_.result(site.region), ends[0]);
      if (!result || static_cast<std::size_t>(ends[1]) >= parameters.size()) {
        throw Error(
            fmt::format("its body has no result {} to carry to parameter {}", ends[0], ends[1]));
      }
      bind(site, result, graph_.output(parameters[ends[1]]));
    }
  }

  const Graph& graph_;
  NodeId node_;
  LeafFinder& leaves_;
  Aliases& aliases_;
};

}  // namespace

void collect_aliases(const Graph& graph, NodeId node, LeafFinder& leaves, Aliases& aliases) {
  if (graph.is_hidden(node)) return;
  try {
    NodeReader(graph, node, leaves, aliases).read();
  } catch (const Error& error) {
    throw Error(fmt::format("node '{}': {}", graph.label(node), error.what()));
  }
}

}  // namespace regraft::builtin
