#include "tools/refute/sampling_table.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "api/library.h"
#include "engine/eval/evaluator.h"
#include "engine/support/scoped.h"

namespace regraft::refute {

SamplingTable::SamplingTable(std::string_view dialect)
    : dialect_(dialect), builtins_(api::shipped_builtins()) {
  add_random_functions();
  decltype(dsl::Environment::shipped) files;
  // A later fact replaces an earlier one, so the dialect's go after those that all share.
  for (const std::string& folder : {std::string("any/ops/"), dialect_ + "/ops/"}) {
    for (const auto& file : api::environment().shipped) {
      if (file.first.starts_with(folder)) files.push_back(file);
    }
  }
  ops_ = dsl::load_op_table(files, builtins_);
  defaults_ = &ops_->versions(Symbol("AnyOp")).front();
}

Datum SamplingTable::setting(std::string_view name) const {
  const Fact* const fact = defaults_->find_fact(Symbol(name));
  if (fact == nullptr) return {};
  return evaluate_constant(fact->function->body, fact->function->slot_count);
}

const List& SamplingTable::ops_tagged(const std::string& tag) {
  if (!families_) {
    auto& families = families_.emplace();
    std::vector<std::string_view> names = ops_->names();
    std::ranges::sort(names);
    for (const std::string_view name : names) {
      const Fact* const fact = ops_->versions(Symbol(name)).back().find_fact(Symbol("tags"));
      if (fact == nullptr) continue;
      const Datum tags = evaluate_constant(fact->function->body, fact->function->slot_count);
      for (const Datum& one : tags.as_list()) families[one.as_string()].emplace_back(name);
    }
  }
  return (*families_)[tag];
}

Datum SamplingTable::evaluate(const Fact& fact, List arguments, Session& session,
                              Palette& palette) {
  const Scoped drawing(palette_, &palette);
  arguments.resize(fact.function->parameter_count);
  return Evaluator({.session = &session}).call(*fact.function, arguments);
}

// Each takes the session, or a call with constant arguments would count as a constant.
void SamplingTable::add_random_functions() {
  builtins_.function("pick(options)", "One of a list, whose first is the simplest.",
                     [this](Session&, const List& all) { return palette_->chooser().pick(all); });
  builtins_.function(
      "chance(odds)", "True one time in so many.",
      [this](Session&, std::int64_t odds) { return palette_->chooser().chance(odds); });
  builtins_.function("shuffled(items)", "A list in any order.", [this](Session&, List items) {
    for (std::size_t i = 0; i + 1 < items.size(); ++i) {
      std::swap(items[i], items[i + palette_->chooser().below(items.size() - i)]);
    }
    return items;
  });
  builtins_.function("a_dim()", "A size.", [this](Session&) { return palette_->dim(); });
  builtins_.function("a_shape(rank)", "Some sizes, or so many.",
                     [this](Session&, std::optional<std::int64_t> rank) {
                       return Datum::list_of(palette_->shape(rank));
                     });
  builtins_.function("a_dtype()", "An element type.",
                     [this](Session&) { return palette_->dtype(); });
  builtins_.function("a_tensor(type)", "Elements for a type.",
                     [this](Session&, Type type) { return palette_->tensor(type); });
  builtins_.function("rule_numbers()", "The numbers that the rule mentions.",
                     [this](Session&) { return Datum::list_of(palette_->words().numbers); });
  builtins_.function("rule_strings()", "The strings that the rule mentions.",
                     [this](Session&) { return Datum::list_of(palette_->words().strings); });
  builtins_.function(
      "computation(op, types, attrs)", "A function that is one op on its parameters.",
      [](const std::string& op, const List& types, const std::optional<Attributes>& attributes) {
        return Datum(FunctionRef{op,
                                 {{Symbol("parameters"), types},
                                  {Symbol("attributes"), attributes.value_or(Attributes())}}});
      });
}

}  // namespace regraft::refute
