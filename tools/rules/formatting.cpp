// `fmt`: rule files in the one layout.
#include <fmt/core.h>

#include <iostream>

#include "dsl/layout/layout.h"
#include "dsl/rule_file.h"
#include "tools/tools.h"

namespace regraft::tools {

bool format_rules(const std::string& path, bool only_check) {
  if (dsl::is_yaml_name(path)) {
    throw Error(fmt::format("{} is YAML, and only the DSL has a layout of its own", path));
  }
  const bool is_stream = path == "-";
  const std::string name = is_stream ? "<stdin>" : path;
  const std::string before =
      is_stream ? dsl::read_rule_text(std::cin, name) : dsl::read_rule_file(path);
  const std::string after = dsl::laid_out({name, dsl::cleaned(before)});
  if (!only_check && (is_stream || after != before)) TextFile(path).commit(after);
  return after == before;
}

}  // namespace regraft::tools
