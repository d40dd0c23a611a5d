// A trial's graph as plain data, with the sizes that it will run at.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/apply/application.h"
#include "engine/commit/committer.h"
#include "engine/program/session_state.h"
#include "formats/format.h"

namespace regraft::refute {

struct Sketch {
  struct Value {
    std::size_t node = 0;
    std::size_t output = 0;

    friend bool operator==(const Value&, const Value&) = default;
  };

  struct Node {
    enum class Kind : std::uint8_t { Input, Constant, Op };

    Kind kind = Kind::Op;
    Symbol op;
    std::vector<std::optional<Value>> operands;
    /// A `FunctionRef` among them stands for a computation; see `computation` in the sampling
    /// table.
    Attributes attributes;
    /// What the graph says of the outputs. As in `NodeSpec`, they may be unknown or left out.
    std::vector<Type> stated;
    /// What the outputs will be when it runs, as far as that is known.
    std::vector<Type> actual;
    /// A constant's elements, or those that an input must be fed.
    std::optional<Tensor> data;
    /// An input's.
    std::string name;
  };

  Type type(Value value) const { return nodes[value.node].actual.at(value.output); }

  std::optional<int> opset;
  /// Definitions before uses.
  std::vector<Node> nodes;
  std::vector<Value> outputs;
};

/// Turns the nodes of a sketch into those of a graph. Each step throws `Skip` or `Error` if the
/// dialect refuses it.
class Assembly {
 public:
  Assembly(const Format& format, const Program& program, std::optional<int> opset);

  const Graph& graph() const { return *graph_; }
  Session& session() { return application_; }

  /// The types of a further node's outputs, given that inputs have their actual types and data.
  std::vector<Type> infer(const Sketch::Node& node);
  /// The whole graph as its file will state it. Nothing may have been inferred.
  const Graph& complete(const Sketch& sketch);

 private:
  NodeId build(const Sketch::Node& node);
  NodeId build_input(const std::string& name, Type type);
  RegionId computation(const Datum& function);
  void commit();

  std::unique_ptr<Graph> graph_;
  SessionState state_;
  Application application_;
  /// By the sketch's nodes.
  std::vector<NodeId> nodes_;
  std::size_t input_count_ = 0;
  std::vector<std::pair<Datum, RegionId>> computations_;
};

}  // namespace regraft::refute
