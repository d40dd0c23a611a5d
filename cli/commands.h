// The commands, once their arguments are parsed. Each gives its exit status or throws.
#pragma once

#include <string>
#include <vector>

#include "cli/interface.h"
#include "tools/tools.h"

namespace regraft::cli {

enum Status : int { kSuccess = 0, kNegative = 1, kFailure = 2 };

/// What any command may be given.
struct Arguments {
  /// `-r` and `-e`, in order.
  std::vector<api::RuleSource> rules;
  /// Rule sets given as operands.
  std::vector<std::string> rule_sets;
  Settings settings;
  std::vector<std::string> skipped;
  ModelOptions model;
  InterfaceOptions interface;
  std::string input;
  /// The second graph of `diff`.
  std::string other_input;
  std::string output;

  std::string report;
  bool trace = false;
  bool dry_run = false;

  std::string pattern;
  std::string where;
  bool json = false;

  std::string rule;
  tools::Focus focus;
  std::string emit;
  std::string analysis;
  std::vector<std::string> models;
};

Status apply(const Arguments& arguments);
Status find(const Arguments& arguments);
Status explain(const Arguments& arguments);
Status check(const Arguments& arguments);
Status format(const Arguments& arguments);
Status serve_editor(const Arguments& arguments);
Status test(const Arguments& arguments);
Status show(const Arguments& arguments);
Status diff(const Arguments& arguments);
Status analyze(const Arguments& arguments);
Status list(const Arguments& arguments);
Status serve_trials(const Arguments& arguments);
/// Replaces this process with a command of the Python package. `arguments` ends with a null.
Status run_in_python(const char* name, char** arguments);
Status refute(char** arguments);

/// Reads a model that is never destroyed.
Model& read_model(const std::string& path, const ModelOptions& options,
                  const InterfaceOptions& interface = {});
/// Throws `Error` if the file of a model that was read has changed under it.
void verify_inputs();

}  // namespace regraft::cli
