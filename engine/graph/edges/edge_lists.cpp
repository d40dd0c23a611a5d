#include "regraft/edge_lists.h"

#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "engine/data/lazy_list.h"
#include "engine/graph/edges/use_tallies.h"
#include "engine/graph/graph_internals.h"
#include "regraft/error.h"

namespace regraft {
namespace {

using Kind = Datum::Kind;

/// A list of up to this many is made at once.
constexpr std::size_t kLongestEager = 32;

/// A lazy list whose source is the graph as it now is.
class EdgeList : public LazyList {
 protected:
  explicit EdgeList(const Graph& graph) : graph_(graph), revision_(graph.revision()) {}

  const Graph& graph() const {
    if (graph_.revision() == revision_) return graph_;
    throw Error("a list of edges was kept unread until after an edit");
  }

 private:
  const Graph& graph_;
  std::uint64_t revision_;
};

bool is_among(IdRange<ValueId> values, ValueId value) {
  return value && value.index() - values[0].index() < values.size();
}

/// The value that `item` equals, if any.
ValueId value_like(const Graph& graph, const Datum& item) {
  if (item.is(Kind::Node)) return graph.output(item.as_node());
  return item.is(Kind::Value) ? item.as_value() : ValueId();
}

/// A run of a node's operands, the edges into them, or its outputs.
struct Ports {
  enum class Side : std::uint8_t { Operands, Edges, Outputs };

  Datum at(const Graph& graph, std::size_t index) const {
    if (side == Side::Outputs) return graph.output(node, first + index);
    const UseId use = graph.operands(node)[first + index];
    return side == Side::Edges ? Datum(use) : Datum(graph.value(use));
  }

  List all(const Graph& graph) const {
    List list;
    list.reserve(size);
    for (std::size_t i = 0; i < size; ++i) list.push_back(at(graph, i));
    return list;
  }

  bool has(const Graph& graph, UseId use) const {
    return graph.user(use) == node && graph.position(use) - first < size;
  }

  Side side;
  NodeId node;
  std::size_t first;
  std::size_t size;
};

class PortList final : public EdgeList {
 public:
  PortList(const Graph& graph, Ports ports) : EdgeList(graph), ports_(ports) {}

 private:
  std::size_t count() const override { return ports_.size; }
  Datum element(std::size_t index) const override { return ports_.at(graph(), index); }
  List make() const override { return ports_.all(graph()); }

  std::optional<bool> has(const Datum& item) const override {
    if (ports_.side == Ports::Side::Edges) {
      return item.is(Kind::Use) ? std::optional(ports_.has(graph(), item.as_use())) : std::nullopt;
    }
    const ValueId value = value_like(graph(), item);
    if (!value) return std::nullopt;
    if (ports_.side == Ports::Side::Outputs) return graph().producer(value) == ports_.node;
    // Walks the operands and the value's uses in step, so the shorter list bounds the cost.
    auto use = graph().uses(value).begin();
    for (std::size_t i = 0; i < ports_.size && *use; ++i, ++use) {
      if (ports_.has(graph(), *use) || graph().operand(ports_.node, ports_.first + i) == value) {
        return true;
      }
    }
    return false;
  }

  Ports ports_;
};

// A draft's operands can change, and its ids be given to another, within one revision.
Datum port_list(const Graph& graph, Ports ports) {
  if (ports.size <= kLongestEager || !graph.is_live(ports.node)) return ports.all(graph);
  return Datum::lazy(std::make_shared<const PortList>(graph, ports));
}

/// The uses of some values, or their users, each where it first reads one of them.
struct Readers {
  /// A look at so few operands is far cheaper than an entry in a set.
  static constexpr std::size_t kFewOperands = 8;

  bool is_first_operand(const Graph& graph, UseId use) const {
    for (std::size_t i = 0; i < graph.position(use); ++i) {
      if (is_among(values, graph.operand(graph.user(use), i))) return false;
    }
    return true;
  }

  /// Adds what `use` stands for, if anything. `is_first_use` is asked only about a wide user.
  void add(const Graph& graph, UseId use, const auto& is_first_use, List& list) const {
    const NodeId user = graph.user(use);
    if (graph.is_implicit_result(user)) return;
    if (!are_nodes) {
      list.emplace_back(use);
    } else if (graph.operands(user).size() > kFewOperands ? is_first_use(user)
                                                          : is_first_operand(graph, use)) {
      list.emplace_back(user);
    }
  }

  List first(const Graph& graph, std::size_t most) const {
    std::unordered_set<NodeId> seen;
    const auto is_first_use = [&](NodeId user) { return seen.insert(user).second; };
    List list;
    for (const ValueId value : values) {
      for (const UseId use : graph.uses(value)) {
        if (list.size() == most) return list;
        add(graph, use, is_first_use, list);
      }
    }
    return list;
  }

  /// From the end backwards.
  List last(const Graph& graph, std::size_t most) const {
    const GraphInternals internals(graph);
    std::unordered_map<NodeId, std::size_t> seen;
    const auto is_first_use = [&](NodeId user) {
      return ++seen[user] == tally(graph).uses_by_user.at(user);
    };
    List list;
    for (std::size_t i = values.size(); i-- > 0;) {
      const UseId front = graph.uses(values[i]).front();
      for (UseId use = front; use;) {
        if (list.size() == most) return list;
        use = internals.previous(use);
        add(graph, use, is_first_use, list);
        if (use == front) break;
      }
    }
    return list;
  }

  const UseTallies::Tally& tally(const Graph& graph) const {
    return GraphInternals(graph).use_tallies().of(graph, values);
  }

  IdRange<ValueId> values;
  bool are_nodes;
};

class ReaderList final : public EdgeList {
 public:
  ReaderList(const Graph& graph, Readers readers) : EdgeList(graph), readers_(readers) {}

 private:
  std::size_t count() const override {
    const UseTallies::Tally& tally = readers_.tally(graph());
    return readers_.are_nodes ? tally.uses_by_user.size() : tally.uses;
  }
  Datum element(std::size_t index) const override {
    if (index < kLongestEager) return readers_.first(graph(), index + 1).back();
    const std::size_t from_end = count() - index;
    return from_end <= kLongestEager ? readers_.last(graph(), from_end).back() : all()[index];
  }
  List make() const override { return readers_.first(graph(), SIZE_MAX); }

  std::optional<bool> has(const Datum& item) const override {
    const Graph& now = graph();
    if (!readers_.are_nodes) {
      if (!item.is(Kind::Use)) return std::nullopt;
      const NodeId user = now.user(item.as_use());
      return is_among(readers_.values, now.value(item.as_use())) &&
             readers_.tally(now).uses_by_user.contains(user);
    }
    const auto& users = readers_.tally(now).uses_by_user;
    if (item.is(Kind::Node)) return users.contains(item.as_node());
    if (!item.is(Kind::Value)) return std::nullopt;
    return now.position(item.as_value()) == 0 && users.contains(now.producer(item.as_value()));
  }

  Readers readers_;
};

bool has_many_uses(const Graph& graph, IdRange<ValueId> values) {
  std::size_t count = values.size();
  for (const ValueId value : values) {
    if (count > kLongestEager) return true;
    for (auto use = graph.uses(value).begin(); *use && count <= kLongestEager; ++use) ++count;
  }
  return count > kLongestEager;
}

Datum reader_list(const Graph& graph, Readers readers) {
  if (!has_many_uses(graph, readers.values) || !graph.is_live(graph.producer(readers.values[0]))) {
    return readers.first(graph, SIZE_MAX);
  }
  return Datum::lazy(std::make_shared<const ReaderList>(graph, readers));
}

}  // namespace

Datum operand_list(const Graph& graph, NodeId node, std::size_t first, std::size_t count) {
  return port_list(graph, {Ports::Side::Operands, node, first, count});
}

Datum input_edge_list(const Graph& graph, NodeId node) {
  return port_list(graph, {Ports::Side::Edges, node, 0, graph.operands(node).size()});
}

Datum output_list(const Graph& graph, NodeId node) {
  return port_list(graph, {Ports::Side::Outputs, node, 0, graph.outputs(node).size()});
}

Datum use_list(const Graph& graph, ValueId value) {
  return reader_list(graph, {.values = {value.index(), 1}, .are_nodes = false});
}

Datum user_list(const Graph& graph, IdRange<ValueId> values) {
  return reader_list(graph, {.values = values, .are_nodes = true});
}

}  // namespace regraft
