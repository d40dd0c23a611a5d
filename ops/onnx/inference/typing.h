// Where inference reads types: from the graph, or from a walk that works them out afresh.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "ops/onnx/dims/extent.h"
#include "ops/onnx/inference/model_facts.h"
#include "regraft/graph.h"

namespace regraft::onnx {

class Trial;

/// The types that the graph holds.
class Typing {
 public:
  Typing(const Graph& graph, const ModelFacts& model) : graph_(graph), model_(model) {}
  Typing(const Typing&) = delete;
  Typing& operator=(const Typing&) = delete;
  virtual ~Typing() = default;

  const Graph& graph() const { return graph_; }
  const ModelFacts& model() const { return model_; }
  virtual Type of(ValueId value) const { return graph_.type(value); }
  virtual const Trial* as_trial() const { return nullptr; }

 private:
  const Graph& graph_;
  const ModelFacts& model_;
};

using OutputTypes = boost::container::small_vector<Type, 4>;

struct Inferred {
  OutputTypes types;
  /// Whether the op does not take such operands. The outputs then have no shapes.
  bool is_invalid = false;
};

/// Infers all the types in a region and in those nested in it, and leaves the graph's alone.
class Walk : public Typing {
 protected:
  using Typing::Typing;

  /// The types that the graph holds for the inputs of the main graph or a function.
  std::vector<Type> held_parameters(RegionId region) const;
  /// False if the walk was cut short.
  bool walk(RegionId region, std::span<const Type> parameters);

  virtual void record(ValueId value, Type type) = 0;
  /// Called after the node's regions are walked. Absent to cut the walk short.
  virtual std::optional<Inferred> infer(NodeId node) = 0;
};

/// What the types in a loop's body or a function would be, if its parameters had certain types.
class Trial final : public Walk {
 public:
  /// Absent if that takes too long to tell.
  static std::optional<std::vector<Type>> results(const Typing& outer, RegionId region,
                                                  std::span<const Type> parameters);

  Type of(ValueId value) const override;
  const Trial* as_trial() const override { return this; }

 private:
  Trial(const Typing& outer, std::size_t& steps_left, int depth)
      : Walk(outer.graph(), outer.model()), outer_(outer), steps_left_(steps_left), depth_(depth) {}

  void record(ValueId value, Type type) override { types_[value] = type; }
  std::optional<Inferred> infer(NodeId node) override;

  const Typing& outer_;
  /// Shared with the trials that this one sets off, whose number could grow exponentially.
  std::size_t& steps_left_;
  int depth_;
  std::unordered_map<ValueId, Type> types_;
};

}  // namespace regraft::onnx
