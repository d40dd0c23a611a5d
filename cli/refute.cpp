#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "cli/commands.h"

namespace regraft::cli {

Status refute(char** arguments) {
  // The Python package comes back to this very program for its graphs.
  setenv("REGRAFT_PROGRAM", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);
  return run_in_python("refute", arguments);
}

Status serve_trials(const Arguments& arguments) {
  tools::serve_trials(
      arguments.rule_sets,
      {arguments.settings, arguments.model, arguments.rule, arguments.models, arguments.skipped},
      std::cin, std::cout);
  return kSuccess;
}

}  // namespace regraft::cli
