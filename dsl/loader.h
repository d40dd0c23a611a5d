// Reads rule files, checks them and lowers them to the engine's form.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dsl/diagnostics.h"
#include "engine/program/program.h"

namespace regraft {
class Registry;
}

namespace regraft::dsl {

/// Where the loader finds what a rule file refers to.
struct Environment {
  /// Must outlive every program loaded with it.
  const Registry* builtins = nullptr;
  /// Those that the shipped files call, which no plugin has hidden. Null if they are the same.
  const Registry* shipped_builtins = nullptr;
  /// The shipped files, by their paths under rules/: "hlo/all-to-all.graft".
  std::vector<std::pair<std::string_view, std::string_view>> shipped;
  /// The op table of a dialect; null if there is no such dialect.
  std::function<std::shared_ptr<const OpTable>(std::string_view)> op_table;
};

/// What to load.
struct Source {
  enum class Kind {
    Named,    ///< `name` is a path, or a shipped name such as "onnx/simplify".
    Dsl,      ///< `text` is a whole file.
    Yaml,     ///< `text` is a whole file.
    Text,     ///< `text` is a whole file, in the DSL or in YAML.
    Clauses,  ///< `text` is the clauses of one rule, as for `-e`.
    Pattern,  ///< `text` is a pattern and `condition`, if any, its `where`, as for `find`.
  };

  Kind kind = Kind::Named;
  /// For text, what messages call it.
  std::string name;
  std::string text;
  std::string condition;
};

/// What loading has found on disk, so that loading again gives the same rules wherever the process
/// has moved and whatever has become of the files.
struct Snapshot {
  struct File {
    /// Absolute, with its links resolved.
    std::string identity;
    std::string text;
  };

  /// By the path that was tried. Absent if there was no file.
  std::map<std::string, std::optional<File>> files;
};

struct Options {
  /// The dialect of the graph at hand, if there is one. Text without a `dialect` and files for
  /// `any` take it; a file for another is an error.
  std::string dialect;
  /// From `--set`. A key that is no param here is ignored, since another rule set may have it.
  std::vector<std::pair<std::string, std::string>> settings;
  /// The rules and passes to leave out of every strategy. Other names are ignored likewise.
  std::vector<std::string> skipped;
  /// From a test; these win over `settings`.
  Attributes overrides;
  /// Whether to lower tests and look for warnings, which applying rules does not need.
  bool thorough = false;
  /// Whether to look for likely slips too. Rules that have one may still run, so only a check does.
  bool strict = false;
  /// Stands for the dialect's table if not null: that, and the ops that earlier rules declared.
  std::shared_ptr<const OpTable> ops;
  /// If not null, files are taken from here, and those that it lacks are added.
  std::shared_ptr<Snapshot> snapshot;
};

/// What `Options::skipped` can name, and what it has done.
struct Steps {
  /// Of the rules, the passes, and the builtin passes that those call.
  std::set<std::string> names;
  /// The rules that are skipped, or in a pass that is, and that `main` does not run elsewhere.
  std::set<std::string> silenced;
};

struct Loaded {
  /// Null if there are errors.
  std::shared_ptr<const Program> program;
  /// Each shows its place, its line and a caret. In the order of the text.
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  /// Both, in parts. Only a strict load gives them.
  std::vector<Finding> findings;
  Steps steps;
};

/// The folders of the shipped files that are named after a dialect.
std::vector<std::string_view> dialect_names(const Environment& environment);

Loaded load(const Source& source, const Environment& environment, const Options& options);

/// A table of the `op` declarations in these (name, text) files, each parsed on first use. The
/// texts and the builtins must outlive it.
std::shared_ptr<const OpTable> load_op_table(
    const std::vector<std::pair<std::string_view, std::string_view>>& files,
    const Registry& builtins);

}  // namespace regraft::dsl
