// What every part of lowering needs.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/diagnostics.h"
#include "dsl/loader.h"
#include "dsl/module.h"

namespace regraft {
class Registry;
}

namespace regraft::dsl {

/// What the files of one load share.
struct Workspace {
  const Registry* builtins = nullptr;
  /// As in `Environment`.
  const Registry* shipped_builtins = nullptr;
  Diagnostics diagnostics;
  /// Null while ops are being declared, when none are checked.
  std::shared_ptr<const OpTable> ops;
  /// Whether `ops` holds a dialect's table, and not only what the files declare.
  bool has_dialect = false;
  /// Every dialect's table. A file for any dialect may name an op of each.
  std::function<std::vector<std::shared_ptr<const OpTable>>()> all_tables;
  /// Whether every function has its body, so that a constant may call one.
  bool has_functions = false;
  /// As in `Options`.
  bool strict = false;
  std::span<const std::string> skipped;
  Steps steps;
  /// How many parts named patterns and passes have expanded to.
  std::size_t expansion = 0;
};

/// Lowering within one file.
class Context {
 public:
  Context(Workspace& workspace, const Module& module) : workspace_(&workspace), module_(&module) {}

  Workspace& workspace() const { return *workspace_; }
  const Module& module() const { return *module_; }
  Diagnostics& diagnostics() const { return workspace_->diagnostics; }
  /// Those that this file calls by name.
  const Registry& builtins() const;
  /// Those that the language's own syntax stands for.
  const Registry& shipped_builtins() const;
  /// The context in which a definition's body is read.
  Context at(const Definition& definition) const { return {*workspace_, *definition.home}; }

  const Definition* find(Space space, const Syntax& name) const {
    return module_->find(space, name, diagnostics());
  }

  void error(const Syntax& where, std::string_view message) const {
    diagnostics().error(where.span, message);
  }

  /// Reports "unknown `noun` 'name'" with the nearest candidate, unless an earlier error explains
  /// it.
  void unknown(const Syntax& name, std::string_view noun,
               const std::function<std::vector<std::string_view>()>& candidates) const;

  /// Counts one part of an expansion at this depth. False, after an error, if it is one too many:
  /// a few lines can expand exponentially.
  bool may_expand(const Syntax& where, std::size_t depth) const;

 private:
  Workspace* workspace_;
  const Module* module_;
};

}  // namespace regraft::dsl
