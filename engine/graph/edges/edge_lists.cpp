#include "regraft/edge_lists.h"

#include <memory>
#include <unordered_set>
#include <utility>

#include "engine/data/lazy_list.h"
#include "engine/graph/edges/use_tallies.h"
#include "engine/graph/graph_internals.h"
#include "regraft/error.h"

namespace regraft {
namespace {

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

/// `at(graph, i)` is element `i`.
template <class At>
List list_by_position(const Graph& graph, std::size_t size, const At& at) {
  List list;
  list.reserve(size);
  for (std::size_t i = 0; i < size; ++i) list.emplace_back(at(graph, i));
  return list;
}

template <class At>
class PortList final : public EdgeList {
 public:
  PortList(const Graph& graph, std::size_t size, At at) : EdgeList(graph), size_(size), at_(at) {}

 private:
  std::size_t count() const override { return size_; }
  Datum element(std::size_t index) const override { return at_(graph(), index); }
  List make() const override { return list_by_position(graph(), size_, at_); }

  std::size_t size_;
  At at_;
};

// A draft's operands can change, and its ids be given to another, within one revision.
template <class At>
Datum port_list(const Graph& graph, NodeId node, std::size_t size, At at) {
  if (size <= kLongestEager || !graph.is_live(node)) return list_by_position(graph, size, at);
  return Datum::lazy(std::make_shared<const PortList<At>>(graph, size, at));
}

/// The first uses of some values, up to `most`.
List first_uses(const Graph& graph, IdRange<ValueId> values, std::size_t most) {
  List edges;
  for (const ValueId value : values) {
    for (const UseId use : graph.uses(value)) {
      if (edges.size() == most) return edges;
      if (!graph.is_implicit_result(graph.user(use))) edges.emplace_back(use);
    }
  }
  return edges;
}

List first_users(const Graph& graph, IdRange<ValueId> values, std::size_t most) {
  std::unordered_set<NodeId> seen;
  // A look at a few operands is far cheaper than an entry in the set.
  const auto is_first_read = [&](UseId use, NodeId user) {
    constexpr std::size_t kFew = 8;
    if (graph.operands(user).size() > kFew) return seen.insert(user).second;
    for (std::size_t i = 0; i < graph.position(use); ++i) {
      const ValueId earlier = graph.operand(user, i);
      if (earlier && earlier.index() >= values[0].index() &&
          earlier.index() < values[0].index() + values.size()) {
        return false;
      }
    }
    return true;
  };
  List nodes;
  for (const ValueId value : values) {
    for (const UseId use : graph.uses(value)) {
      if (nodes.size() == most) return nodes;
      const NodeId user = graph.user(use);
      if (!graph.is_implicit_result(user) && is_first_read(use, user)) nodes.emplace_back(user);
    }
  }
  return nodes;
}

/// The uses of some values, or their users.
class ReaderList final : public EdgeList {
 public:
  using First = List (*)(const Graph&, IdRange<ValueId>, std::size_t);

  ReaderList(const Graph& graph, IdRange<ValueId> values, First first)
      : EdgeList(graph), values_(values), first_(first) {}

 private:
  std::size_t count() const override {
    const UseTallies::Tally& tally = GraphInternals(graph()).use_tallies().of(graph(), values_);
    return first_ == first_uses ? tally.uses : tally.uses_by_user.size();
  }
  Datum element(std::size_t index) const override {
    return index < kLongestEager ? first_(graph(), values_, index + 1).back() : all()[index];
  }
  List make() const override { return first_(graph(), values_, SIZE_MAX); }

  IdRange<ValueId> values_;
  First first_;
};

bool has_many_uses(const Graph& graph, IdRange<ValueId> values) {
  std::size_t count = values.size();
  for (const ValueId value : values) {
    if (count > kLongestEager) return true;
    for (auto use = graph.uses(value).begin(); *use && count <= kLongestEager; ++use) ++count;
  }
  return count > kLongestEager;
}

Datum reader_list(const Graph& graph, IdRange<ValueId> values, ReaderList::First first) {
  if (!has_many_uses(graph, values) || !graph.is_live(graph.producer(values[0]))) {
    return first(graph, values, SIZE_MAX);
  }
  return Datum::lazy(std::make_shared<const ReaderList>(graph, values, first));
}

}  // namespace

Datum operand_list(const Graph& graph, NodeId node, std::size_t first, std::size_t count) {
  return port_list(graph, node, count,
                   [=](const Graph& now, std::size_t i) { return now.operand(node, first + i); });
}

Datum input_edge_list(const Graph& graph, NodeId node) {
  return port_list(graph, node, graph.operands(node).size(),
                   [=](const Graph& now, std::size_t i) { return now.operands(node)[i]; });
}

Datum output_list(const Graph& graph, NodeId node) {
  return port_list(graph, node, graph.outputs(node).size(),
                   [=](const Graph& now, std::size_t i) { return now.output(node, i); });
}

Datum use_list(const Graph& graph, ValueId value) {
  return reader_list(graph, {value.index(), 1}, first_uses);
}

Datum user_list(const Graph& graph, IdRange<ValueId> values) {
  return reader_list(graph, values, first_users);
}

}  // namespace regraft
