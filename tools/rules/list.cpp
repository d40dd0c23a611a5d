// `list`: what there is to run.
#include <fmt/format.h>

#include <algorithm>

#include "api/access.h"
#include "api/library.h"
#include "regraft/plugin.h"
#include "tools/text.h"
#include "tools/tools.h"

namespace regraft::tools {
namespace {

using detail::Role;

struct Entry {
  std::string name;
  std::string documentation;
};

/// The first sentence, on one line.
std::string summary(std::string documentation) {
  documentation = documentation.substr(0, documentation.find("\n\n"));
  std::ranges::replace(documentation, '\n', ' ');
  const std::size_t stop = documentation.find(". ");
  return stop == std::string::npos ? documentation : documentation.substr(0, stop + 1);
}

void append_section(std::string& text, std::string_view title, const std::vector<Entry>& entries) {
  if (entries.empty()) return;
  constexpr std::size_t kWidestColumn = 36;
  std::size_t width = 0;
  for (const Entry& entry : entries) {
    if (entry.name.size() <= kWidestColumn) width = std::max(width, entry.name.size());
  }
  append(text, "{}{}:\n", text.empty() ? "" : "\n", title);
  for (const Entry& entry : entries) {
    append(text, "  {:{}}  {}", entry.name, width, entry.documentation);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
}

/// The files that do something when run. Op tables lie a folder deeper.
std::vector<Entry> shipped_sets() {
  std::vector<Entry> entries;
  for (const auto& [path, content] : api::environment().shipped) {
    if (std::ranges::count(path, '/') != 1) continue;
    const std::string name(path.substr(0, path.rfind('.')));
    const api::SharedProgram program = api::load_program({.name = name}, {});
    if (program->rules.empty() && program->passes.empty()) continue;
    entries.push_back({name, summary(program->documentation)});
  }
  return entries;
}

std::vector<Entry> builtins_with(Role role) {
  std::vector<Entry> entries;
  for (const detail::Builtin& builtin : api::builtins().all()) {
    if (builtin.role == role) entries.push_back({builtin.signature, builtin.description});
  }
  std::ranges::sort(entries, {}, &Entry::name);
  return entries;
}

template <class Declarations>
std::vector<Entry> entries_of(const Declarations& declarations) {
  std::vector<Entry> entries;
  entries.reserve(declarations.size());
  for (const auto& declared : declarations) {
    entries.push_back({declared.name, summary(declared.documentation)});
  }
  return entries;
}

}  // namespace

std::string list_library() {
  std::string text;
  append_section(text, "Rule sets", shipped_sets());
  append_section(text, "Functions", builtins_with(Role::Function));
  append_section(text, "Actions, for `do`", builtins_with(Role::Action));
  append_section(text, "Passes, for `pass`", builtins_with(Role::Pass));
  append_section(text, "Analyses, for `regraft analyze`", builtins_with(Role::Analysis));
  return text;
}

std::string list_rules(const std::string& rules) {
  const api::SharedProgram program = api::load_program({.name = rules}, {.thorough = true});
  std::string text =
      fmt::format("{}: dialect {}, {}, {}\n", rules, program->dialect,
                  counted(program->rules.size(), "rule"), counted(program->tests.size(), "test"));
  if (!program->documentation.empty()) text += "\n" + indented(program->documentation, "");

  std::vector<Entry> params = entries_of(program->params);
  for (std::size_t i = 0; i < params.size(); ++i) {
    append(params[i].name, " = {}", repr(nullptr, program->params[i].value));
  }
  append_section(text, "Params", params);
  append_section(text, "Rules", entries_of(program->rules));
  append_section(text, "Passes", entries_of(program->passes));
  return text;
}

}  // namespace regraft::tools
