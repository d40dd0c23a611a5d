// The facts of rules/*/ops/sampling.graft, which say how to sample each op.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/op_table.h"
#include "regraft/plugin.h"
#include "tools/refute/palette.h"

namespace regraft::refute {

/// A dialect's op table with the sampling facts, and the random functions that those call.
class SamplingTable {
 public:
  explicit SamplingTable(std::string_view dialect);
  SamplingTable(const SamplingTable&) = delete;
  SamplingTable& operator=(const SamplingTable&) = delete;
  ~SamplingTable() = default;

  std::string_view dialect() const { return dialect_; }
  const OpTable& ops() const { return *ops_; }
  /// `AnyOp`, whose facts stand in for those that an op lacks.
  const OpInfo& defaults() const { return *defaults_; }
  /// A fact of `AnyOp` that is about the whole dialect; `None` if there is none.
  Datum setting(std::string_view name) const;
  /// The names of the ops that have this tag.
  const List& ops_tagged(const std::string& tag);

  /// `arguments` are laid out as `Fact` says, with types in the place of nodes and values.
  Datum evaluate(const Fact& fact, List arguments, Session& session, Palette& palette);

 private:
  void add_random_functions();

  std::string dialect_;
  Registry builtins_;
  std::shared_ptr<const OpTable> ops_;
  const OpInfo* defaults_ = nullptr;
  /// By tag. It takes loading every op, so it is made only for a rule that matches any op.
  std::optional<std::map<std::string, List>> families_;
  /// That of the fact which is being evaluated.
  Palette* palette_ = nullptr;
};

}  // namespace regraft::refute
