// `analyze`: the result of an analysis, as JSON.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/access.h"
#include "api/library.h"
#include "api/plain_data.h"
#include "engine/graph/graph_editor.h"
#include "engine/run/runner.h"
#include "regraft/plugin.h"
#include "tools/tools.h"

namespace regraft::tools {
namespace {

const detail::Builtin& find_analysis(std::string_view name) {
  std::vector<std::string_view> names;
  for (const detail::Builtin& builtin : api::builtins().all()) {
    if (builtin.role != detail::Role::Analysis) continue;
    if (builtin.name == name) return builtin;
    names.push_back(builtin.name);
  }
  throw Error(
      fmt::format("unknown analysis '{}'; the analyses are {}", name, fmt::join(names, ", ")));
}

}  // namespace

std::string analyze(Model& model, std::string_view analysis, const Rules& rules) {
  const detail::Builtin& builtin = find_analysis(analysis);
  Graph& graph = api::Access::graph(model);
  std::vector<Param> params;
  for (const api::SharedProgram& program : api::programs_for(model, rules)) {
    params.insert(params.end(), program->params.begin(), program->params.end());
    GraphEditor(graph).set_op_table(program->ops);
  }
  return to_json(api::plain(graph, regraft::analyze(builtin, params, graph)));
}

}  // namespace regraft::tools
