// Runs patterns backwards: makes a graph that they match.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/refute/palette.h"
#include "tools/refute/plan.h"
#include "tools/refute/sampling_table.h"
#include "tools/refute/sketch.h"

namespace regraft::refute {

/// What all the trials of a rule are made from.
struct Materials {
  const Program& program;
  const Format& format;
  SamplingTable& table;
  Vocabulary words;
};

/// What an op would like an operand to be. A leaf of the pattern complies; another op only tries.
struct Wish {
  Type type;
  std::optional<Tensor> data;
  /// For a sequence or a tuple, which no input is: the op that makes it of two values of `type`.
  Symbol maker;
};

/// Makes one sketch, operands first. It throws `Skip` or `Error` if the choices make no graph.
class Generator {
 public:
  using Value = Sketch::Value;
  using Values = std::vector<std::optional<Value>>;

  Generator(const Materials& materials, const Plan& plan, Chooser& chooser);

  Sketch generate();
  /// Choices for the same graph that hide some of its inputs' dims, if the dialect allows that.
  static std::optional<Choices> vaguer(Choices choices);
  /// How far it has got.
  std::size_t node_count() const { return sketch_.nodes.size(); }

 private:
  friend class NodeSampler;

  /// What a name of the pattern stands for so far.
  struct Binding {
    /// One, or a run of them.
    std::optional<Values> values;
    std::optional<Datum> datum;
    /// The `P` of a `P as name` anywhere in the plan.
    const Pattern* definition = nullptr;
  };

  static std::optional<int> choose_opset(const Materials& materials, const Plan& plan,
                                         Chooser& chooser);
  void find_definitions(const Pattern& pattern);
  void choose_outputs();
  void hide_dims();

  // Values. An absent one is an omitted operand.
  std::optional<Value> value(const Pattern& pattern, const Wish& wish, bool is_optional);
  std::optional<Value> named_value(const Pattern& pattern, Wish wish, bool is_optional);
  Value leaf(const Topic& topic, const Wish& wish);
  Value constant(const Pattern& pattern, const Wish& wish);
  Value add(Sketch::Node node);
  Value add_input(Type type, std::optional<Tensor> data);

  /// A datum that the pattern matches, and that is as near to `sample` as may be.
  Datum fit(const Pattern& pattern, const Datum& sample);
  Datum fit_list(const Pattern& pattern, const Datum& sample);

  // Examples.
  /// Whether this trial departs from the example in the topic at hand.
  bool departs();
  Type adapted(Type type);
  Tensor adapted(const Tensor& tensor);
  std::int64_t adapted(Dim dim);

  const Materials& materials_;
  const Plan& plan_;
  Chooser& chooser_;
  Palette palette_;
  Sketch sketch_;
  Assembly assembly_;
  std::vector<Binding> bindings_;
  std::size_t input_count_ = 0;

  // The manner of this trial, as odds. Zero is never.
  std::size_t odds_of_option_ = 0;
  std::size_t odds_of_sharing_ = 0;
  std::size_t odds_of_departing_ = 0;
  bool states_shapes_ = false;
  bool changes_type_ = false;
  /// What the example's dims, as they are spelt, have become.
  std::map<std::string, std::int64_t> sizes_;
};

}  // namespace regraft::refute
