// Buffer symbols as users meet them: `regraft analyze buffer-symbols`, and the functions of rules.
#include <fmt/core.h>

#include <algorithm>

#include "builtin/buffers/buffer_symbols.h"
#include "regraft/buffers.h"
#include "regraft/limits.h"

namespace regraft::builtin {
namespace {

using CopyId = CallTree::CopyId;

/// Names every endpoint, and files it under its symbol.
class ClassLister {
 public:
  ClassLister(const Graph& graph, const BufferSymbols& symbols)
      : graph_(graph), symbols_(symbols), tree_(symbols.tree()), classes_(symbols.count()) {}

  List list() && {
    // Copies come depth first, so each path extends a prefix of the one before it.
    std::vector<std::size_t> path_sizes(tree_.copies().size());
    for (const CopyId copy : tree_.copies()) {
      if (const CallSite* const site = tree_[copy].site) {
        path_.resize(path_sizes[tree_[copy].parent.index()]);
        path_ += graph_.label(site->node) + '/';
        if (!site->role.empty()) path_ += site->role + '/';
      }
      path_sizes[copy.index()] = path_.size();
      const RegionId region = tree_[copy].region;
      for (const NodeId node : graph_.nodes(region)) add_node(copy, node, graph_.label(node));
      if (!graph_.has_implicit_outputs(region)) {
        add_node(copy, graph_.result(region), "return");
      }
    }
    return {std::make_move_iterator(classes_.begin()), std::make_move_iterator(classes_.end())};
  }

 private:
  void add_node(CopyId copy, NodeId node, std::string_view name) {
    std::size_t index = 0;
    for (const UseId use : graph_.operands(node)) add(copy, graph_.value(use), name, "in", index);
    index = 0;
    for (const ValueId value : graph_.outputs(node)) add(copy, value, name, "out", index);
  }

  /// What is omitted has no endpoint, but keeps its index.
  void add(CopyId copy, ValueId value, std::string_view node, std::string_view side,
           std::size_t& index) {
    if (!tree_.has_slots(value)) {
      ++index;
      return;
    }
    for (const BufferSymbols::BufferSymbol symbol : symbols_.of(copy, value)) {
      std::string endpoint = fmt::format("{}{}.{}{}", path_, node, side, index++);
      bytes_ += endpoint.capacity() + sizeof(std::string) + sizeof(Datum);
      if (bytes_ > limits::kReportBytes) {
        throw Error(fmt::format("node '{}': the list of endpoints is past the limit of {} bytes",
                                node, limits::kReportBytes));
      }
      classes_[symbol].emplace_back(std::move(endpoint));
    }
  }

  const Graph& graph_;
  const BufferSymbols& symbols_;
  const CallTree& tree_;
  std::vector<List> classes_;
  std::string path_;
  std::size_t bytes_ = 0;
};

Datum report(const Graph& graph, Cached<BufferSymbols> symbols) {
  return Attributes{{Symbol("classes"), ClassLister(graph, *symbols).list()}};
}

/// None for a value that the analysis has not seen.
std::span<const CopyId> copies_with(const CallTree& tree, ValueId value) {
  return tree.has_slots(value) ? tree.copies_of(tree.region(value)) : std::span<const CopyId>();
}

Datum symbols_per_call(const Graph& graph, Cached<BufferSymbols> symbols, ValueId value) {
  List all;
  for (const CopyId copy : copies_with(symbols->tree(), value)) {
    const auto leaves = symbols->of(copy, value);
    all.push_back(graph.type(value).is_tuple() ? Datum::list_of(leaves) : Datum(leaves.front()));
  }
  return all;
}

Datum symbol(const Graph& graph, Cached<BufferSymbols> symbols, ValueId value) {
  const Datum per_call = symbols_per_call(graph, symbols, value);
  const List& all = per_call.as_list();
  const bool agree = !all.empty() && std::ranges::count(all, all.front()) == std::ssize(all);
  return agree ? all.front() : Datum::unknown();
}

bool encloses(const Graph& graph, RegionId outer, RegionId inner) {
  while (inner != outer && graph.owner(inner)) inner = graph.region(graph.owner(inner));
  return inner == outer;
}

Datum same_buffer(const Graph& graph, Cached<BufferSymbols> symbols, ValueId a, ValueId b) {
  const CallTree& tree = symbols->tree();
  if (!tree.has_slots(a) || !tree.has_slots(b)) return a == b ? Datum(true) : Datum::unknown();
  if (encloses(graph, tree.region(a), tree.region(b))) std::swap(a, b);
  const std::span<const CopyId> copies = copies_with(tree, a);
  if (encloses(graph, tree.region(b), tree.region(a))) {
    // Each call of a's graph sees one b, so they are compared call by call.
    const std::size_t shared = std::ranges::count_if(copies, [&](CopyId copy) {
      return std::ranges::equal(symbols->of(copy, a), symbols->of(copy, b));
    });
    return shared == 0 || shared == copies.size() ? Datum(shared != 0) : Datum::unknown();
  }
  const Datum first = symbol(graph, symbols, a);
  const Datum second = symbol(graph, symbols, b);
  return first.is_unknown() || second.is_unknown() ? Datum::unknown() : Datum(first == second);
}

}  // namespace

void register_buffer_symbols(Registry& registry) {
  registry.analysis("buffer-symbols", "The classes of endpoints that share a buffer.", report);
  registry.function("symbol(v)", "The number of a value's buffer; for a tuple, one per leaf.",
                    symbol);
  registry.function("symbols(v)", "A value's symbol at each call of its graph.", symbols_per_call);
  registry.function("same_buffer(a, b)", "Whether two values share a buffer.", same_buffer);
  registry.function(
      "takes_buffer(edge)",
      "Whether an edge's consumer writes into that operand, or hands its buffer on.",
      [](const Graph& graph, UseId use) { return overwrites(graph, use) || may_view(graph, use); });
}

}  // namespace regraft::builtin
