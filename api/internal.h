// What the command line needs beyond the public interface. It is not installed, and may change.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "regraft/regraft.h"

namespace regraft::api {

/// As `Model::write`, but refuses to touch the file `report`, if that is not empty.
void write(const Model& model, const std::filesystem::path& path, std::string_view format,
           const std::filesystem::path& report);

/// Throws `Error` if a mapped file of the model has changed.
void verify_input(const Model& model);

/// What `ModelOptions::interface` does, for a model that was just read with this `keep`. If it
/// throws, the model is of no further use.
void edit_interface(Model& model, const InterfaceEdits& edits,
                    const std::vector<std::string>& keep);
/// Those of the main graph, in a format that names values.
std::unordered_set<std::string_view> value_names(const Model& model);

struct RuleSource {
  /// A path or a shipped name; or the clauses of one rule.
  std::string text;
  bool is_clauses = false;
};

/// Rule sets to run in order on a graph of that dialect. Each setting must be a param of one.
Rules load_rules(const std::vector<RuleSource>& sources, const Settings& settings,
                 std::string_view dialect);

struct Findings {
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
};

/// `format`, if given, is that of the graphs for which rules of dialect `any` are checked.
Findings check(const std::string& rules, std::string_view format);

}  // namespace regraft::api
