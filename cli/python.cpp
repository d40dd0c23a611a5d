#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "cli/commands.h"

namespace regraft::cli {
namespace {

/// `python -m regraft`, but with status 2 where Python's 1 would pass for "the models differ". A
/// folder named regraft in the working directory must not stand in for the package.
constexpr const char* kModuleRunner = R"(
import importlib.util, runpy, sys
sys.path = [folder for folder in sys.path if folder]
if not (importlib.util.find_spec("regraft") and importlib.util.find_spec("regraft.__main__")):
    print(f"regraft: this needs Regraft's Python package, which {sys.executable} lacks;"
          " install it with pip, or set REGRAFT_PYTHON to a Python that has it", file=sys.stderr)
    sys.exit(2)
runpy.run_module("regraft", run_name="__main__", alter_sys=True)
)";

}  // namespace

Status run_in_python(const char* name, char** arguments) {
  const char* chosen = std::getenv("REGRAFT_PYTHON");
  const char* python = chosen != nullptr && *chosen != '\0' ? chosen : "python3";
  std::vector<const char*> command = {python, "-c", kModuleRunner, name};
  for (; *arguments != nullptr; ++arguments) command.push_back(*arguments);
  command.push_back(nullptr);

  execvp(python, const_cast<char* const*>(command.data()));
  throw Error(fmt::format("this needs Python and Regraft's Python package; cannot run {}: {}",
                          python, std::generic_category().message(errno)));
}

}  // namespace regraft::cli
