// The ops that a rule file can name: its dialect's, and those that it declares or imports.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/op_table.h"
#include "tools/lsp/analysis.h"
#include "tools/lsp/name.h"

namespace regraft::tools::lsp {

class Ops {
 public:
  explicit Ops(const Analysis& analysis);

  /// Bare, since describing an op means parsing it.
  std::vector<Name> names() const;
  /// Its newest version, in the syntax of a declaration.
  Name describe(std::string_view op) const;
  /// Those of every version, the newest first.
  std::vector<Name> attributes(std::string_view op) const;

 private:
  std::span<const OpInfo> versions(std::string_view op) const;
  Origin shipped_origin(std::string_view op) const;

  std::string dialect_;
  std::vector<std::shared_ptr<const OpTable>> tables_;
  std::vector<const dsl::Declaration*> declared_;
};

}  // namespace regraft::tools::lsp
