// What builtins are handed. Each class adds to the one before: a `Session` reads, a `Context` also
// builds nodes, and a `Rewriter` also edits.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <typeindex>
#include <unordered_map>
#include <vector>

#include "regraft/error.h"
#include "regraft/graph.h"

namespace regraft {

/// A node to build.
struct NodeSpec {
  Symbol op;
  /// An absent id is an omitted operand.
  std::vector<ValueId> operands;
  /// An attribute given as `None` is left out, even one that the root would hand down.
  Attributes attributes;
  /// One per output; an unknown one is inferred. If empty, the op decides how many there are.
  std::vector<Type> types;
  /// By default, the root's.
  std::optional<Symbol> device;
  /// A suggestion: writers make it valid and unique.
  std::string name;
  /// Whether a node with no inputs gets a control input that puts it in the root's loop.
  bool anchored = true;
};

/// How a copy of a graph is to differ from it.
struct InlineOptions {
  /// What the copy reads in place of these values of the graph, and at these edges.
  std::unordered_map<ValueId, ValueId> values;
  std::unordered_map<UseId, ValueId> uses;
  /// Values of the graph to give in place of its results. Only what they need is copied.
  std::optional<std::vector<ValueId>> results;
};

/// Nodes as a graph of their own.
struct Outline {
  RegionId graph;
  /// The values that its parameters, and its results, stand for.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

/// Builds a new graph's nodes from its parameters, and gives its results.
using GraphBody = std::function<std::vector<ValueId>(std::span<const ValueId>)>;

class Session;
class SessionState;

namespace detail {
/// Identifies a cached analysis, and makes it.
struct AnalysisKey {
  std::type_index type;
  std::shared_ptr<const void> (*compute)(Session&);
};

template <class Analysis>
AnalysisKey analysis_key() {
  return {typeid(Analysis), [](Session& session) -> std::shared_ptr<const void> {
            return std::make_shared<const Analysis>(session);
          }};
}
}  // namespace detail

/// One run of a rule set over a graph.
class Session {
 public:
  explicit Session(SessionState& state);

  const Graph& graph() const { return *graph_; }
  /// A `param` of the running rule set; `None` if it has no such param.
  Datum param(std::string_view name) const;
  /// Tells the user of something odd. Repeats of one message are dropped.
  void warn(std::string message);

  /// `Analysis(session)`, computed on first use and kept until the graph changes, or within `once`
  /// until the pass ends. The reference lasts as long.
  template <class Analysis>
  const Analysis& analysis() {
    return *static_cast<const Analysis*>(cached(detail::analysis_key<Analysis>()));
  }

  /// The run's one `State`, which is default-constructed on first use. Edits leave it alone, and a
  /// skipped application does not undo changes to it.
  template <class State>
  State& run_state() {
    std::shared_ptr<void>& held = state_of_type(typeid(State));
    if (!held) held = std::make_shared<State>();
    return *static_cast<State*>(held.get());
  }

 protected:
  SessionState& state() const { return *state_; }

 private:
  const void* cached(const detail::AnalysisKey& key);
  std::shared_ptr<void>& state_of_type(std::type_index type);

  SessionState* state_;
  const Graph* graph_;
};

/// One application in progress. New nodes can be inspected at once, but the rest of the graph does
/// not show them, or any edit, until the application commits. Throw `Skip` to abandon it.
class Context : public Session {
 public:
  using Session::Session;
  virtual ~Context() = default;

  /// New nodes stand where the root stands, and take its device and provenance.
  virtual NodeId root() const = 0;
  /// The nodes that op patterns have matched so far, the roots among them.
  virtual std::span<const NodeId> matched() const = 0;
  /// Those of `matched()` that are neither roots nor constants.
  virtual std::vector<NodeId> inner_nodes() const = 0;

  /// The node stays only if it has side effects or an edit reaches it.
  virtual NodeId build(NodeSpec spec) = 0;
  virtual ValueId constant(const Tensor& tensor) = 0;
  /// Builds a copy of a region's nodes that reads `arguments`, and gives its results.
  std::vector<ValueId> inline_region(RegionId region, std::span<const ValueId> arguments) {
    return inline_changed(region, arguments, {});
  }
  virtual std::vector<ValueId> inline_changed(RegionId region, std::span<const ValueId> arguments,
                                              const InlineOptions& options) = 0;

  /// A new graph, for an attribute or for `call`. The nodes that are built while `body` runs go
  /// into it. It stays only if a node that stays names it. An empty `name` is made up.
  virtual RegionId build_graph(std::span<const Type> parameters, const GraphBody& body,
                               std::string_view name) = 0;
  /// A new graph with copies of `nodes` and `copied`. If the application then names it on a new
  /// node and replaces all its `outputs`, the `nodes` go and their control edges move to that node.
  virtual Outline outline(std::span<const NodeId> nodes, std::span<const NodeId> copied,
                          std::string_view name) = 0;
  /// Builds a node whose op is the function.
  virtual NodeId call(RegionId function, std::vector<ValueId> arguments, Attributes attributes) = 0;
};

/// The edits of one application, which commit together or not at all.
class Rewriter : public Context {
 public:
  using Context::Context;

  /// Replaces the root's outputs and removes it. An unused output needs no value.
  virtual void rewrite(std::span<const ValueId> values) = 0;
  /// As above with the outputs of `node`, which may have none.
  virtual void rewrite(NodeId node) = 0;
  /// Redirects the uses that `old_value` had before this application.
  virtual void replace(ValueId old_value, ValueId new_value) = 0;
  virtual void replace(UseId use, ValueId new_value) = 0;
  virtual void replace(ControlId edge, NodeId new_source) = 0;
  /// `None` removes the attribute.
  virtual void set_attribute(NodeId node, Symbol name, Datum value) = 0;
  virtual void set_device(NodeId node, Symbol device) = 0;
  virtual void set_name(NodeId node, std::string name) = 0;
  virtual void order(NodeId before, NodeId after) = 0;
  /// Removes a node whose outputs nothing uses any more, with its control edges.
  virtual void erase(NodeId node) = 0;
  /// Keeps a new node that nothing else reaches.
  virtual void keep(NodeId node) = 0;
};

/// What a builtin pass is handed: the graph, and any number of applications.
class Pass : public Session {
 public:
  using Session::Session;
  virtual ~Pass() = default;

  /// Runs `edit` as one application at `root`. False if it was skipped or changed nothing.
  virtual bool apply(NodeId root, const std::function<void(Rewriter&)>& edit) = 0;
  /// The nodes to work on now, operands first. For a pass that treats each node by itself: a
  /// fixpoint that is slow to settle will then also run it on a few nodes at a time.
  virtual std::vector<NodeId> nodes();
  /// Removes the computations and functions that nothing calls. False if there are none.
  virtual bool remove_uncalled_functions() = 0;
};

}  // namespace regraft
