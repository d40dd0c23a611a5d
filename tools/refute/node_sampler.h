#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tools/refute/generator.h"

namespace regraft::refute {

/// Chooses the operands and attributes of one op pattern, as the op's sampling facts say.
class NodeSampler {
 public:
  /// `wanted` is the type that the result had best have.
  NodeSampler(Generator& generator, const Pattern& pattern, Type wanted);

  Sketch::Node sample();

 private:
  /// What the pattern says of one operand.
  struct Place {
    const Pattern* part = nullptr;
    /// Its value, if it is in a run that is bound.
    std::optional<Sketch::Value> given;
  };

  Symbol choose_op();
  const OpInfo& find_info();
  void read_keywords();

  // Operands.
  void lay_out(std::size_t last_run_length);
  void lay_out_for(std::size_t operand_count);
  void sample_port(std::size_t port);
  void sample_first_of_many();
  void sample_operand(std::size_t port, std::size_t position, const Datum& sample);
  Type default_first() const;
  Wish wish_for(const Port& port, const Datum& sample);
  void collect_operands(Sketch::Node& node);

  // Attributes.
  void sample_attribute(std::size_t index);
  void sample_plain_attributes();
  bool is_derived(Symbol attribute) const;
  const Pattern* keyword(Symbol attribute) const;

  void sample_results(Sketch::Node& node);

  // Facts.
  const Fact* own_fact(std::string_view name) const;
  /// `sample_NAME` of the op, or else of `AnyOp`. None if neither has it.
  std::optional<Datum> ask(std::string_view name);
  std::vector<DType> allowed(Symbol variable) const;
  void turn_to(Symbol role, std::size_t index = 0) { chooser_.turn_to({&pattern_, role, index}); }

  Generator& generator_;
  Chooser& chooser_;
  const Pattern& pattern_;
  Symbol op_;
  /// For an op that no table knows.
  OpInfo undeclared_;
  const OpInfo& info_;
  /// The index of the variadic port, or the number of ports.
  std::size_t variadic_;

  /// As `Fact` lays them out.
  List arguments_;
  std::vector<std::size_t> run_lengths_;
  std::vector<Place> places_;
  /// By port.
  std::vector<Generator::Values> operands_;
  std::vector<bool> is_port_done_;
  std::vector<bool> is_attribute_done_;
  Attributes attributes_;
  std::unordered_map<Symbol, DType> variables_;
  std::size_t output_count_ = 0;
};

}  // namespace regraft::refute
